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
    case LOOP_MARKER_LOSS_SCALE:
        return text_is(name, "aten::_amp_update_scale_");
    case LOOP_MARKER_MODULE:
        return frame_module_name(name) != NULL;
    case LOOP_MARKER_COMPILED_GRAPH:
        return text_starts(name, "## Call CompiledFxGraph");
    case LOOP_MARKER_NUMBERED:
        return strpbrk(name, "0123456789") &&
               (text_has_any_case(name, "step") || text_has_any_case(name, "iter") || text_has_any_case(name, "batch"));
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

/* Whether a word of the name, after punctuation or at its start, begins with one of the prefixes. */
static bool has_word(const char *name, const char *const *prefixes)
{
    for (const char *at = name; *at; at++)
        if ((at == name || !isalpha((unsigned char)at[-1])) && text_starts_one_of(at, prefixes))
            return true;
    return false;
}

bool name_suggests_interlude(const char *name)
{
    static const char *const words[] = {"eval", "Eval",       "valid", "Valid", "val_",   "test",  "metric", "accuracy",
                                        "save", "checkpoint", "log_",  "ema",   "target", "stats", NULL};
    return has_word(name, words);
}

bool program_suggests_whole_step(const char *name)
{
    static const char *const wholes[] = {"step", "train", "update", "decode", "generate", NULL};
    static const char *const parts[] = {"grad", "micro", "accum", "backward", NULL};
    return has_word(name, wholes) && !has_word(name, parts);
}

static bool has_any_case_one_of(const char *name, const char *const *words)
{
    while (*words && !text_has_any_case(name, *words))
        words++;
    return *words != NULL;
}

enum model_part model_part_of(const char *name)
{
    static const char *const loops[] = {"step", "iter", "batch", "train", "model", "infer", NULL};
    static const char *const layers[] = {"layer", "block", NULL};
    static const char *const sublayers[] = {"attn", "attention", "mlp", "ffn", "moe", "expert", NULL};
    if (has_any_case_one_of(name, loops))
        return MODEL_PART_NONE;
    if (has_any_case_one_of(name, layers))
        return MODEL_PART_LAYER;
    return has_any_case_one_of(name, sublayers) ? MODEL_PART_SUBLAYER : MODEL_PART_NONE;
}

bool program_suggests_update(const char *name)
{
    static const char *const words[] = {"update", "apply", "opt", "adam", "sgd", NULL};
    return has_word(name, words);
}

uint64_t marker_loop_key(const char *name)
{
    uint64_t key = 0;
    for (; *name; name++)
        key = is_digit(*name) ? key : hash_pair(key, (unsigned char)*name);
    return key;
}

bool thread_is_named_main(const char *thread_name)
{
    return text_starts(thread_name, "python") || text_starts(thread_name, "main");
}
