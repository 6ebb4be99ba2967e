/* utilization.c - the `utilization` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/overview/overview.h"
#include "processing/analysis/roofline/device_utilization.h"

const struct view_interface utilization_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP, CEILINGS_GROUP),
    .tables = TABLES({TABLE_utilization, "rows[]", NULL}),
};

void handle_utilization(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    utilization_rows rows = utilization_measure_rows(request->pool, &selection, request_ceiling_inputs(request));
    if (!table_begin(request, "utilization", TABLE_OF(utilization, rows)))
        return;
    write_window(out, &selection);
    if (rows.count == 0)
        write_unavailable(out, &selection, NO_DEVICE_WORK);
    json_close(out, '}');
}
