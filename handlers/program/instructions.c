/* instructions.c - the `instructions` view. */
#include "handlers/program/module_choice.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/program/instruction_rows.h"

static const struct parameter_spec only_parameter = {
    .name = "only",
    .type = PARAMETER_CHOICE,
    .meaning =
        "Keeps only the collectives, the copies, the copies that change a layout, the collectives that the partitioner "
        "inserted to reshard, or the instructions that compute a value again. Each transfer is listed once.",
    .choices = CHOICES("all", "collectives", "copies", "layout_copies", "resharding", "recomputed"),
};

static const struct parameter_spec within_parameter =
    WITHIN_PARAMETER("Each is the `id` of a row of `stage_changes`. Keeps the instructions that all of them count.");

const struct view_interface instructions_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP, PROGRAM_GROUP, &only_parameter, &within_parameter),
    .tables = TABLES({TABLE_instructions, "rows[]", NULL}),
};

void handle_instructions(struct request *request)
{
    enum instruction_subset only = (enum instruction_subset)parameter_choice(request, &only_parameter);
    struct module_choice choice = choose_module(request);
    row_groups within = request_within(request, &within_parameter);
    instruction_rows rows = {0};
    if (choice.module) {
        struct mesh_axis_namer namer = choice_axis_namer(request->pool, &choice);
        rows = instruction_rows_build(request->pool, &namer, choice_times(request->pool, &choice), only, within);
    }
    if (!table_begin(request, "instructions", TABLE_OF(instructions, rows)))
        return;
    write_module(&request->body, &choice);
    write_within(&request->body, within);
    json_close(&request->body, '}');
}
