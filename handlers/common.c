#include "handlers/common.h"
#include "processing/aggregate/host_info.h"
#include "processing/model/cursor.h"

void write_window(struct buffer *out, const struct selection *selection)
{
    json_open(out, "window", '{');
    json_add_ns(out, "start_ns", selection->window.start_ps);
    json_add_ns(out, "end_ns", selection->window.end_ps);
    json_close(out, '}');
}

static struct session_diagnostic plain(struct pool *pool, const struct session_host *member, enum diagnostic_code code,
                                       const char *detail)
{
    struct diagnostics *one = NEW(pool, struct diagnostics);
    diagnose_detail(one, code, str_of(detail));
    return (struct session_diagnostic){diagnostic_name(code), diagnostic_message(pool, one, code), member->name, NULL};
}

diagnostic_list list_diagnostics(struct pool *pool, const struct session *session)
{
    diagnostic_list list = {0};
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        if (member->note)
            VEC_PUSH(pool, list, plain(pool, member, DIAG_FILE_SKIPPED, member->note));
        if (!member_is_readable(member)) {
            VEC_PUSH(pool, list, plain(pool, member, DIAG_FILE_SKIPPED, member->failure ? member->failure : ""));
            continue;
        }
        if (member->unaligned)
            VEC_PUSH(pool, list, plain(pool, member, DIAG_CLOCKS_UNALIGNED, ""));
        const struct diagnostics *all = member_info(member)->diagnostics;
        for (unsigned code = 0; code < DIAG_COUNT; code++)
            if (all->by_code[code].count)
                VEC_PUSH(pool, list,
                         (struct session_diagnostic){diagnostic_name(code), diagnostic_message(pool, all, code),
                                                     member->name, &all->by_code[code]});
    }
    return list;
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

void write_event_row(struct buffer *out, const struct session_host *member, struct event_ref event)
{
    struct event read = event_get(event);
    const struct label *label = read.label;
    json_add_text(out, "id", event_id(out->pool, member, event));
    json_add_text(out, "track", track_id(out->pool, member, event.track));
    json_add_text(out, "name", label->name);
    json_add_ns(out, "start_ns", read.start_ps + member->offset_ps);
    json_add_ns(out, "duration_ns", event_duration(read));
    json_add_text(out, "kind", kind_name(label->kind));
    json_add_text(out, "activity", activity_name(label->activity));
}

void write_unavailable(struct buffer *out, const struct selection *selection, const char *why)
{
    bool is_part = selection->has_window;
    json_add_text(out, "unavailable",
                  is_part ? "There is nothing of this kind in the chosen range. Widen it, or clear it to see why."
                          : why);
}

void write_texts(struct buffer *out, const char *key, text_list texts)
{
    json_open(out, key, '[');
    VEC_EACH (text, texts)
        json_add_text(out, NULL, *text);
    json_close(out, ']');
}
