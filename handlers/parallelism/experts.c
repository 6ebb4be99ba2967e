/* experts.c - the `experts` view. */
#include "processing/analysis/parallelism/experts.h"

#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"

const struct view_interface experts_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP),
    .tables = TABLES({TABLE_experts, "rows[]", NULL}, {TABLE_experts_totals, "", NULL}),
};

void handle_experts(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct expert_report *found = measure_experts(request->pool, fleet_gather(request->pool, &selection));
    if (found->omits_devices)
        request_widen_narrowest(request, &selection,
                                "The selected devices are compared with all the members of their exchanges.");
    if (!table_begin(request, "experts", TABLE_OF(experts, found->rows)))
        return;
    table_write_cells(out, TABLE_OF_ROW(experts_totals, found));
    write_window(out, &selection);
    if (found->rows.count == 0)
        write_unavailable(out, &selection, NO_EXPERTS);
    json_close(out, '}');
}
