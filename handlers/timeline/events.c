/* events.c - the `events` view. */
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/timeline/search.h"
#include "processing/model/cursor.h"

struct event_row {
    struct session_event id;
    const char *track, *name, *kind;
    enum activity activity;
    wide_t start_ps, duration_ps;
};

static const struct column columns[] = {
    {"id", CELL_EVENT, offsetof(struct event_row, id)},
    {"track", CELL_TEXT, offsetof(struct event_row, track)},
    {"name", CELL_NAME, offsetof(struct event_row, name)},
    {"start_ns", CELL_TIME, offsetof(struct event_row, start_ps)},
    {"duration_ns", CELL_TIME, offsetof(struct event_row, duration_ps)},
    {"kind", CELL_TEXT, offsetof(struct event_row, kind)},
    {"activity", CELL_ACTIVITY, offsetof(struct event_row, activity)},
};

void handle_events(struct request *request)
{
    static const char *const sorts[] = {"start_ns", "-start_ns", "duration_ns", "-duration_ns", "name", "-name", NULL};
    struct pool *pool = request->pool;
    struct selection selection = request_selection(request);
    struct paging paging = table_paging(request);
    size_t sort = request_choice(request, "sort", sorts);
    struct search search = {request_text(request, "q"), request_time(request, "min_ns", 0),
                            (enum search_order)(sort / 2), sort % 2, paging.limit ? paging.offset + paging.limit : 0};
    track_list tracks = select_tracks(request, &selection, "track", request_integer(request, "derived", 0, 0, 1));
    struct search_result found = search_events(pool, &selection, tracks, &search);

    VEC(struct event_row) rows = {0};
    for (size_t i = paging.offset; i < found.first.count; i++) {
        struct session_event hit = found.first.items[i];
        const struct track *track = hit.event.track;
        struct event event = event_get(hit.event);
        const struct label *label = event.label;
        VEC_PUSH(pool, rows,
                 (struct event_row){hit, track_id(pool, hit.member, track), label->name, kind_name(label->kind),
                                    label->activity, event.start_ps + hit.member->offset_ps, event_duration(event)});
    }
    if (!table_begin_paged(request, "events", TABLE_OF(columns, rows, NULL), found.total))
        return;
    json_add_ns(&request->body, "total_ns", found.total_ps);
    json_close(&request->body, '}');
}
