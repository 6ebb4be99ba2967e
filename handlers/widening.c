#include "handlers/widening.h"

void request_widen(const struct request *request, const char *part, const char *message)
{
    struct widenings *widenings = request->widenings;
    if (!widenings)
        return;
    VEC_EACH (known, widenings->all)
        if (text_is(known->part, part) && text_is(known->message, message))
            return;
    VEC_PUSH(widenings->pool, widenings->all, (struct widening){part, text_copy(widenings->pool, str_of(message))});
}

void request_widen_narrowest(const struct request *request, const struct selection *selection, const char *message)
{
    request_widen(request, selection->device ? "device" : selection->tracks ? "tracks" : "hosts", message);
}

void request_write_widenings(struct request *request)
{
    struct buffer *out = &request->body;
    if (!request->widenings->all.count || request->content_type || !out->size || out->data[out->size - 1] != '}')
        return;
    out->size--;
    json_open(out, "widened", '[');
    VEC_EACH (widening, request->widenings->all) {
        json_open(out, NULL, '{');
        json_add_text(out, "part", widening->part);
        json_add_text(out, "message", widening->message);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
}
