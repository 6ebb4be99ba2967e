#include "processing/analysis/timeline/event_rows.h"

#include "processing/analysis/timeline/ids.h"
#include "processing/model/cursor.h"

struct event_row event_row_of(struct pool *pool, struct session_event id)
{
    struct event event = event_get(id.event);
    return (struct event_row){.id = id,
                              .track = track_id(pool, id.member, id.event.track),
                              .name = event.label->name,
                              .kind = kind_name(event.label->kind),
                              .activity = event.label->activity,
                              .start_ps = event.start_ps + id.member->offset_ps,
                              .duration_ps = event_duration(event)};
}

event_rows event_rows_of_search(struct pool *pool, const struct search_result *found, size_t offset)
{
    event_rows rows = {0};
    for (size_t i = offset; i < found->first.count; i++)
        VEC_PUSH(pool, rows, event_row_of(pool, found->first.items[i]));
    return rows;
}

struct selection_table selection_table_build(struct pool *pool, const struct selection *selection, track_list tracks)
{
    struct selection_table table = {0};
    name_totals totals = total_by_name(pool, selection, tracks, ANY_TRAITS);
    VEC_EACH (total, totals) {
        struct event_ref longest = total->longest.event;
        VEC_PUSH(pool, table.rows,
                 (struct selection_row){*total, kind_name(event_get(longest).label->kind),
                                        role_name(longest.track->role), total->total_ps / total->count});
        table.event_count += total->count;
    }
    return table;
}
