#include "processing/analysis/timeline/event_rows.h"

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/track_listing.h"
#include "processing/model/cursor.h"

static struct event_row row_of_found(struct pool *pool, struct found_event found)
{
    return (struct event_row){.id = found.id,
                              .track = track_id(pool, found.id.member, found.id.event.track),
                              .name = found.name,
                              .kind = kind_name(found.kind),
                              .activity = found.activity,
                              .start_ps = found.start_ps,
                              .duration_ps = found.duration_ps};
}

struct event_row event_row_of(struct pool *pool, struct session_event id)
{
    return row_of_found(pool, found_event_of(id.member, event_get(id.event)));
}

event_rows event_rows_of_search(struct pool *pool, const struct search_result *found, size_t offset)
{
    event_rows rows = {0};
    for (size_t i = offset; i < found->first.count; i++)
        VEC_PUSH(pool, rows, row_of_found(pool, found->first.items[i]));
    return rows;
}

static void *total_host(void *context, struct pool *scratch, const struct selection *one)
{
    (void)context;
    name_totals *totals = NEW(scratch, name_totals);
    *totals = total_by_name(scratch, one, tracks_in_selection(scratch, one, false), ANY_TRAITS);
    return totals;
}

static void merge_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)scratch;
    (void)one;
    VEC_EACH (total, *(name_totals *)part)
        name_merger_add(context, total, ANY_TRAITS);
}

struct selection_table selection_table_build(struct pool *pool, const struct selection *selection)
{
    struct selection_table table = {0};
    struct name_merger merger = {.keeper.pool = pool};
    hosts_visit(pool, selection, &(struct host_visitor){.map = total_host, .add = merge_host, .context = &merger});
    VEC_EACH (total, merger.totals) {
        VEC_PUSH(pool, table.rows,
                 (struct selection_row){*total, kind_name(total->kind), role_name(total->longest.event.track->role),
                                        total->total_ps / total->count});
        table.event_count += total->count;
    }
    return table;
}
