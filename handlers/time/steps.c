/* steps.c - the `steps` view. */
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/time/step_source.h"
#include "processing/analysis/time/time_breakdown.h"

const struct view_interface steps_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP),
    .tables = TABLES({TABLE_steps, "rows[]", NULL}),
};

void handle_steps(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct step_summary *steps = &time_breakdown_measure(request->pool, &selection)->steps;
    steps_name(request->pool, steps, SIZE_MAX);
    if (!table_begin(request, "steps", TABLE_OF(steps, steps->rows)))
        return;
    json_add_text(out, "source", step_source_name(steps->source));
    json_add_text(out, "basis", steps->basis);
    write_window(out, &selection);
    if (steps->rows.count == 0)
        write_unavailable(out, &selection, steps->basis);
    json_close(out, '}');
}
