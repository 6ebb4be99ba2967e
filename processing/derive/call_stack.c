#include "processing/derive/call_stack.h"

#include "processing/semantics/host/python_frames.h"

struct call *call_within(struct pool *pool, const struct call *caller, const struct label *label)
{
    struct call *call = NEW(pool, struct call);
    if (caller)
        *call = *caller;
    call->caller = caller;
    call->label = label;
    if (frame_module_name(label->name))
        call->module = call;
    if (frame_location(label->name).line.size) {
        call->any_frame = label;
        call->own_frame = frame_is_framework(label->name) ? call->own_frame : label;
    }
    call->in_checkpoint = call->in_checkpoint || frame_is_checkpoint(label->name);
    call->recomputes = call->recomputes || frame_recomputes(label->name);
    return call;
}

const char *call_source(struct pool *pool, const struct call *python)
{
    if (!python || !python->any_frame)
        return "";
    struct frame_location at = frame_location((python->own_frame ? python->own_frame : python->any_frame)->name);
    return text_format(pool, "%.*s:%.*s", (int)at.file.size, at.file.data, (int)at.line.size, at.line.data);
}

const char *call_scope(struct pool *pool, const struct call *python, const struct call *annotation)
{
    enum { MAX_NAMES = 64 };
    const char *names[MAX_NAMES];
    size_t count = 0;
    for (; python && python->module && count < MAX_NAMES; python = python->module->caller)
        names[count++] = frame_module_name(python->module->label->name);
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
