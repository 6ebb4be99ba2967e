/* iterations.c - the `iterations` view. */
#include "handlers/common_parameters.h"
#include "handlers/selection_parameters.h"
#include "handlers/serving/serving_reply.h"
#include "handlers/table_output.h"
#include "handlers/views.h"

const struct view_interface iterations_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP),
    .tables = TABLES({TABLE_iterations, "rows[]", NULL}),
};

void handle_iterations(struct request *request)
{
    struct selection selection = request_selection(request);
    struct iteration_table iterations = reduce_iterations(reduction_new(request->pool, &selection));
    if (!table_begin(request, "iterations", TABLE_OF(iterations, iterations.rows)))
        return;
    write_iteration_scope(&request->body, &selection, &iterations, iterations.rows.count == 0);
    json_close(&request->body, '}');
}
