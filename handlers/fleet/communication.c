/* communication.c - the `communication` view. */
#include "processing/analysis/fleet/communication.h"

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"

enum { STEPS_BESIDE_ROWS = 2000 };

static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "`step` makes the steps the rows, all of them, and `axis` the mesh axes or process groups.",
    .choices = CHOICES("collective", "step", "axis"),
};

const struct view_interface communication_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, &group_parameter, CEILINGS_GROUP),
    .tables = TABLES({TABLE_communication, "rows[]", NULL}, {TABLE_communication_steps, "rows[]", "with `group=step`"},
                     {TABLE_communication_axes, "rows[]", "with `group=axis`"}, {TABLE_communication_totals, "", NULL},
                     {TABLE_communication_steps, "steps[]", NULL}, {TABLE_communication_axes, "axes[]", NULL}),
};

void handle_communication(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t group = (size_t)parameter_choice(request, &group_parameter);
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    const struct fleet *fleet = fleet_gather(request->pool, &selection);
    struct communication *found = measure_communication(request->pool, fleet, inputs);
    /* These are in the order of the choices of `group`. */
    struct table tables[] = {TABLE_OF(communication, found->rows), TABLE_OF(communication_steps, found->steps),
                             TABLE_OF(communication_axes, found->axes)};
    if (!table_begin(request, "communication", tables[group]))
        return;
    if (fleet->device_count == 0)
        found->times.total_ps = found->times.hidden_ps = found->times.exposed_ps = TIME_UNKNOWN;
    table_write_cells(out, TABLE_OF_ROW(communication_totals, found));
    json_add_integer(out, "step_count", (int64_t)found->steps.count);
    table_write_rows(out, "steps", TABLE_OF(communication_steps, found->steps), STEPS_BESIDE_ROWS);
    table_write_rows(out, "axes", TABLE_OF(communication_axes, found->axes), found->axes.count);
    write_texts(out, "notes", found->notes);
    write_window(out, &selection);
    if (found->rows.count == 0 && found->times.total_ps <= 0)
        write_unavailable(out, &selection, NO_COLLECTIVES);
    json_close(out, '}');
}
