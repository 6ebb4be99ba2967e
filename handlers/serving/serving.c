/* serving.c - the `serving` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common_parameters.h"
#include "handlers/selection_parameters.h"
#include "handlers/serving/serving_reply.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/serving/phase_work.h"

const struct view_interface serving_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP, CEILINGS_GROUP),
    .tables = TABLES({TABLE_serving, "rows[]", NULL}, {TABLE_serving_sizes, "sizes[]", NULL},
                     {TABLE_serving_totals, "totals", NULL}),
};

void handle_serving(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct reduction *reduction = reduction_new(request->pool, &selection);
    struct iteration_table iterations = reduce_iterations(reduction);
    struct serving_summary summary = serving_summarise(request->pool, &iterations);
    phase_work_measure(reduction, request_ceiling_inputs(request), summary.phases);
    if (!table_begin(request, "serving", TABLE_OF(serving, summary.phases)))
        return;
    json_open(out, "totals", '{');
    table_write_cells(out, TABLE_OF_ROW(serving_totals, &summary.totals));
    json_close(out, '}');
    table_write_rows(out, "sizes", TABLE_OF(serving_sizes, summary.sizes), SIZE_MAX);
    write_iteration_scope(out, &selection, &iterations, summary.phases.count == 0);
    json_close(out, '}');
}
