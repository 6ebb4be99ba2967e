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
    .meaning = "`step` makes the steps the rows, all of them.",
    .choices = CHOICES("collective", "step"),
};

const struct view_interface communication_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, &group_parameter, CEILINGS_GROUP),
    .tables = TABLES({TABLE_communication, "rows[]", NULL}, {TABLE_communication_steps, "rows[]", "with `group=step`"},
                     {TABLE_communication_totals, "", NULL}, {TABLE_communication_steps, "steps[]", NULL}),
};

void handle_communication(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    bool by_step = parameter_choice(request, &group_parameter) == 1;
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    const struct fleet *fleet = fleet_gather(request->pool, &selection);
    struct communication *found = measure_communication(request->pool, fleet, inputs);
    if (!table_begin(request, "communication",
                     by_step ? TABLE_OF(communication_steps, found->steps) : TABLE_OF(communication, found->rows)))
        return;
    if (fleet->device_count == 0)
        found->times.total_ps = found->times.hidden_ps = found->times.exposed_ps = TIME_UNKNOWN;
    table_write_cells(out, TABLE_OF_ROW(communication_totals, found));
    json_add_integer(out, "step_count", (int64_t)found->steps.count);
    table_write_rows(out, "steps", TABLE_OF(communication_steps, found->steps), STEPS_BESIDE_ROWS);
    write_texts(out, "notes", found->notes);
    write_window(out, &selection);
    if (found->rows.count == 0 && found->times.total_ps <= 0)
        write_unavailable(out, &selection, NO_COLLECTIVES);
    json_close(out, '}');
}
