#include "handlers/reply_fields.h"

#include "processing/analysis/timeline/session_diagnostics.h"

void write_interval(struct buffer *out, const char *key, struct interval interval)
{
    json_open(out, key, '{');
    json_add_ns(out, "start_ns", interval.start_ps);
    json_add_ns(out, "end_ns", interval.end_ps);
    json_close(out, '}');
}

void write_window(struct buffer *out, const struct selection *selection)
{
    write_interval(out, "window", selection->window);
}

void write_diagnostics(struct buffer *out, const struct session *session)
{
    diagnostic_list list = list_diagnostics(out->pool, session);
    json_open(out, "diagnostics", '[');
    VEC_EACH (diagnostic, list) {
        json_open(out, NULL, '{');
        json_add_text(out, "code", diagnostic->code);
        json_add_integer(out, "count", diagnostic->counts ? (int64_t)diagnostic->counts->count : 1);
        json_add_text(out, "message", diagnostic->message);
        json_add_text(out, "host", diagnostic->host);
        json_open(out, "offsets", '[');
        for (unsigned i = 0; diagnostic->counts && i < diagnostic->counts->offset_count; i++)
            json_add_integer(out, NULL, (int64_t)diagnostic->counts->offsets[i]);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

void write_texts(struct buffer *out, const char *key, text_list texts)
{
    json_open(out, key, '[');
    VEC_EACH (text, texts)
        json_add_text(out, NULL, *text);
    json_close(out, ']');
}

void write_unavailable(struct buffer *out, const struct selection *selection, const char *why)
{
    if (selection->phase) {
        json_add_text(out, "unavailable", "There is nothing of this kind in the chosen phase. Clear it to see why.");
        return;
    }
    bool is_part = selection->has_window;
    json_add_text(out, "unavailable",
                  is_part ? "There is nothing of this kind in the chosen range. Widen it, or clear it to see why."
                          : why);
}
