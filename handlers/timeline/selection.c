/* selection.c - the `selection` view. */
#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/timeline/search.h"

struct selection_row {
    struct name_total sums;
    wide_t mean_ps;
};

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct selection_row, sums.name)},
    {"activity", CELL_ACTIVITY, offsetof(struct selection_row, sums.activity)},
    {"count", CELL_COUNT, offsetof(struct selection_row, sums.count)},
    {"total_ns", CELL_TIME, offsetof(struct selection_row, sums.total_ps)},
    {"self_ns", CELL_TIME, offsetof(struct selection_row, sums.self_ps)},
    {"mean_ns", CELL_TIME, offsetof(struct selection_row, mean_ps)},
    {"longest", CELL_EVENT, offsetof(struct selection_row, sums.longest)},
};

void handle_selection(struct request *request)
{
    struct selection selection = request_selection(request);
    name_totals totals =
        total_by_name(request->pool, &selection, select_tracks(request, &selection, "tracks", false), UINT32_MAX);
    VEC(struct selection_row) rows = {0};
    int64_t event_count = 0;
    VEC_EACH (total, totals) {
        VEC_PUSH(request->pool, rows, (struct selection_row){*total, total->total_ps / total->count});
        event_count += total->count;
    }
    if (!table_begin(request, "selection", TABLE_OF(columns, rows, "-total_ns")))
        return;
    json_add_integer(&request->body, "event_count", event_count);
    write_window(&request->body, &selection);
    json_close(&request->body, '}');
}
