#include "processing/semantics/host/loop_markers.h"

#include <ctype.h>

#include "processing/base/map.h"
#include "processing/semantics/host/python_frames.h"

bool name_is_loop_marker(const char *name, enum loop_marker marker)
{
    switch (marker) {
    case LOOP_MARKER_LOADER:
        return text_starts(name, "enumerate(DataLoader)");
    case LOOP_MARKER_OPTIMIZER:
        return text_starts(name, "Optimizer.step") || text_is(name, "train_function");
    case LOOP_MARKER_MODULE:
        return frame_module_name(name) != NULL;
    case LOOP_MARKER_COMPILED_GRAPH:
        return text_starts(name, "## Call CompiledFxGraph");
    }
    return false;
}

bool marker_may_be_stub(const char *name)
{
    return text_starts(name, "ProfilerStep#");
}

const char *const step_group_keys[STEP_GROUP_KEY_COUNT] = {"group_id", "step_name"};

/* JAX replaces the punctuation in a function's name when it names the program, so only letters and digits count. */
static uint64_t function_key(const char *name, const char *end)
{
    uint64_t key = 1;
    for (; name < end; name++)
        key = isalnum((unsigned char)*name) ? hash_pair(key, (unsigned char)*name) : key;
    return key | 1;
}

uint64_t program_function_key(const char *program_name)
{
    const char *name = program_name + (text_starts(program_name, "jit_") ? strlen("jit_") : 0),
               *id = strrchr(name, '(');
    return function_key(name, id ? id : name + strlen(name));
}

uint64_t called_function_key(const char *span_name)
{
    static const char prefix[] = "PjitFunction(";
    if (!text_starts(span_name, prefix))
        return 0;
    const char *name = span_name + strlen(prefix);
    name += text_starts(name, "jit(") ? strlen("jit(") : 0; /* a function that was compiled ahead of time */
    return function_key(name, name + strlen(name));
}

bool program_applies_gradients(const char *name, const char *other_name)
{
    static const char *const updates[] = {"update", "apply", "optim", "opt_step", "adam", "sgd", NULL};
    static const char *const of_other_things[] = {"metric", "ema_", "_ema", "target", "stats", "slice", "cache", NULL};
    static const char *const whole_steps[] = {"train_step", "update", NULL};
    return text_has_one_of(name, updates) && !text_has_one_of(name, of_other_things) &&
           !text_has_one_of(other_name, whole_steps);
}

bool thread_is_named_main(const char *thread_name)
{
    return text_starts(thread_name, "python") || text_starts(thread_name, "main");
}
