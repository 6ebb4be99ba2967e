/* counters.c - the views `counters` and `counter_curve`. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/curves.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/roofline/counter_totals.h"

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct counter_row, name)},
    {"counter", CELL_NAME, offsetof(struct counter_row, counter)},
    {"track", CELL_TEXT, offsetof(struct counter_row, id)},
    {"host", CELL_TEXT, offsetof(struct counter_row, host)},
    {"process", CELL_TEXT, offsetof(struct counter_row, process)},
    {"count", CELL_COUNT, offsetof(struct counter_row, count)},
    {"total", CELL_NUMBER, offsetof(struct counter_row, total)},
    {"share", CELL_NUMBER, offsetof(struct counter_row, share)},
    {"mean", CELL_NUMBER, offsetof(struct counter_row, mean)},
    {"min", CELL_NUMBER, offsetof(struct counter_row, least)},
    {"max", CELL_NUMBER, offsetof(struct counter_row, greatest)},
    {"last", CELL_NUMBER, offsetof(struct counter_row, last)},
    {"first_ns", CELL_TIME, offsetof(struct counter_row, first_ps)},
    {"last_ns", CELL_TIME, offsetof(struct counter_row, last_ps)},
    {"op", CELL_TEXT, offsetof(struct counter_row, op)},
    {"program_id", CELL_TEXT, offsetof(struct counter_row, program_id)},
    {"event", CELL_EVENT, offsetof(struct counter_row, event)},
    {"description", CELL_TEXT, offsetof(struct counter_row, description)},
};

/* The one named by `track`, or else all. */
static track_list select_counters(const struct request *request, const struct selection *selection)
{
    const char *id = request_text(request, "track");
    if (!id)
        return counters_in_selection(request->pool, selection);
    track_list tracks = select_tracks(request, selection, "track", false);
    if (tracks.count != 1 || tracks.items[0].track->role != ROLE_COUNTER)
        fail(ERR_BAD_REQUEST, "track: \"%.80s\" is not one counter. The counters view lists them", id);
    return tracks;
}

void handle_counters(struct request *request)
{
    static const char *const groups[] = {"counter", "kernel", "sample", NULL};
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    enum counter_group group = (enum counter_group)request_choice(request, "group", groups);
    track_list counters = select_counters(request, &selection);
    struct counter_table table = total_counters(request->pool, &selection, counters, group);
    if (!table_begin(request, "counters", TABLE_OF(columns, table.rows, NULL)))
        return;
    text_list notes = {0};
    if (table.has_even_ranges)
        VEC_PUSH(request->pool, notes,
                 "Kineto did not time these kernels. It spread them evenly over the capture, so their order is real "
                 "and their times are not.");
    write_texts(out, "notes", notes);
    write_window(out, &selection);
    if (table.rows.count == 0)
        write_unavailable(out, &selection,
                          counters.count ? "These counters are sampled over time, not for each kernel." : NO_COUNTERS);
    json_close(out, '}');
}

void handle_counter_curve(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t buckets = request_buckets(request);
    track_list counters = select_counters(request, &selection);
    json_open(out, NULL, '{');
    if (counters.count) {
        const struct session_host *member = counters.items[0].member;
        const struct track *track = counters.items[0].track;
        sample_ranges ranges =
            counter_buckets(request->pool, track, selection_event_window(&selection, member), buckets);
        json_add_text(out, "name", track->name);
        json_add_text(out, "track", track_id(request->pool, member, track));
        write_curve_times(out, track, ranges, member->offset_ps);
        write_curve_values(out, "values", track, ranges);
    } else {
        json_add_text(out, "unavailable", NO_COUNTERS);
    }
    write_window(out, &selection);
    json_close(out, '}');
}
