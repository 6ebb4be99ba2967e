/* run.c - the `run` view. */
#include "handlers/compare/run_loading.h"
#include "handlers/compare/run_output.h"
#include "handlers/compare/run_parameters.h"
#include "handlers/views.h"

const struct view_interface run_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, RUN_TABLE_GROUP, CEILINGS_GROUP, SETTINGS_GROUP, &repeats_parameter),
    .tables = TABLES({TABLE_run, "rows[]", NULL}, {TABLE_runs, "run", NULL}, {TABLE_run, "run.steps.rows[]", NULL},
                     {TABLE_run, "run.steps.outliers[]", NULL}, {TABLE_run_repeats, "run.repeats[]", NULL},
                     {TABLE_run_matmuls, "run.matmuls[]", NULL}),
};

void handle_run(struct request *request)
{
    request_run_format(request);
    struct session_ref own = {.parameter = session_parameter.name};
    write_run_reply(request, load_run_with_repeats(request, own, &repeats_parameter,
                                                   (struct run_request){.parameters = request_parameters(request)}));
}
