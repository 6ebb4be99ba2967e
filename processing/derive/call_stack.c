#include "processing/derive/call_stack.h"

#define MODULE_PREFIX "nn.Module: "

/* PyTorch writes a frame as "file.py(12): function". Empty for any other name. */
static struct str line_number_in(const char *frame)
{
    const char *close = strstr(frame, "): "), *open = close;
    while (open && open > frame && is_digit(open[-1]))
        open--;
    return open && open > frame && open[-1] == '(' ? str_between(open, close) : str_of("");
}

static bool is_framework_frame(const char *frame)
{
    return text_starts_one_of(frame,
                              (const char *const[]){"torch/", "<", "nn.Module", "contextlib", "threading", NULL}) ||
           strstr(frame, "/torch/") || strstr(frame, "/torchinductor_");
}

const struct call *call_within(struct pool *pool, const struct call *caller, const struct label *label)
{
    struct call *call = NEW(pool, struct call);
    if (caller)
        *call = *caller;
    call->caller = caller;
    call->label = label;
    if (text_starts(label->name, MODULE_PREFIX))
        call->module = call;
    if (line_number_in(label->name).size) {
        call->any_frame = label;
        call->own_frame = is_framework_frame(label->name) ? call->own_frame : label;
    }
    call->in_checkpoint = call->in_checkpoint || strstr(label->name, "utils/checkpoint.py");
    call->recomputes = call->recomputes || strstr(label->name, "): recompute_fn");
    return call;
}

const char *call_source(struct pool *pool, const struct call *python)
{
    if (!python || !python->any_frame)
        return "";
    const char *frame = (python->own_frame ? python->own_frame : python->any_frame)->name;
    struct str line = line_number_in(frame);
    return text_format(pool, "%.*s:%.*s", (int)(line.data - 1 - frame), frame, (int)line.size, line.data);
}

const char *call_scope(struct pool *pool, const struct call *python, const struct call *annotation)
{
    enum { MAX_NAMES = 64 };
    const char *names[MAX_NAMES];
    size_t count = 0;
    for (; python && python->module && count < MAX_NAMES; python = python->module->caller)
        names[count++] = python->module->label->name + strlen(MODULE_PREFIX);
    for (; annotation && count < MAX_NAMES; annotation = annotation->caller)
        names[count++] = annotation->label->name;
    struct buffer scope = {.pool = pool};
    while (count-- > 0) {
        buffer_add_text(&scope, scope.size ? "/" : "");
        buffer_add_text(&scope, names[count]);
    }
    const char *text = text_copy(pool, buffer_str(&scope));
    pool_release(pool, scope.data);
    return text;
}
