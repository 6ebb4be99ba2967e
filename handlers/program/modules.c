/* modules.c - the `modules` view. */
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/program/module_rows.h"

const struct view_interface modules_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP),
    .tables = TABLES({TABLE_modules, "rows[]", NULL}),
};

void handle_modules(struct request *request)
{
    struct selection selection = request_selection(request);
    module_rows rows = module_rows_build(request->pool, &selection);
    if (!table_begin(request, "modules", TABLE_OF(modules, rows)))
        return;
    if (rows.count == 0)
        json_add_text(&request->body, "unavailable", NO_PROGRAMS);
    json_close(&request->body, '}');
}
