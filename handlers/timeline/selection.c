/* selection.c - the `selection` view. */
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/timeline/event_rows.h"

const struct view_interface selection_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP),
    .tables = TABLES({TABLE_selection, "rows[]", NULL}),
};

void handle_selection(struct request *request)
{
    struct selection selection = request_timeline_selection(request);
    struct selection_table table = selection_table_build(request->pool, &selection);
    if (!table_begin(request, "selection", TABLE_OF(selection, table.rows)))
        return;
    json_add_integer(&request->body, "event_count", table.event_count);
    write_window(&request->body, &selection);
    json_close(&request->body, '}');
}
