/* utilization_curve.c - the `utilization_curve` view. */
#include <math.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/ceilings/ceiling_output.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/overview/overview.h"
#include "processing/analysis/roofline/device_utilization.h"

const struct view_interface utilization_curve_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, CEILINGS_GROUP, &buckets_parameter),
    .tables = TABLES({TABLE_utilization, "", NULL}),
};

/* Six digits are enough, since the values rest on the assumption that an op works at an even pace. */
static void write_values(struct buffer *out, const char *key, const double *values, size_t count)
{
    if (!values) {
        json_add_null(out, key);
        return;
    }
    json_open(out, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_key(out, NULL);
        if (isfinite(values[i]))
            buffer_add_format(out, "%.6g", values[i]);
        else
            buffer_add_text(out, "null");
    }
    json_close(out, ']');
}

void handle_utilization_curve(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t buckets = (size_t)parameter_integer(request, &buckets_parameter);
    struct utilization_row *row = utilization_first_device(request->pool, &selection, request_ceiling_inputs(request));
    json_open(out, NULL, '{');
    if (row) {
        struct utilization measured = utilization_measure_curves(request->pool, row, buckets);
        table_write_cells(out, TABLE_OF_ROW(utilization, row));
        json_open(out, "curves", '{');
        write_values(out, "busy_share", measured.busy_shares, buckets);
        write_values(out, "costed_busy_share", measured.costed_shares, buckets);
        for (size_t resource = 0; resource < RESOURCE_COUNT; resource++) {
            write_values(out, resource_share_names[resource], measured.shares[resource], buckets);
            write_values(out, resource_rate_names[resource], measured.rates[resource], buckets);
        }
        json_close(out, '}');
        write_ceilings(out, row->ceilings, CEILING_NONE);
    }
    write_window(out, &selection);
    if (!row)
        write_unavailable(out, &selection, NO_DEVICE_WORK);
    json_close(out, '}');
}
