/* pipeline.c - the `pipeline` view. */
#include "processing/analysis/parallelism/pipeline.h"

#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"

const struct view_interface pipeline_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP),
    .tables = TABLES({TABLE_pipeline, "rows[]", NULL}, {TABLE_pipeline_totals, "", NULL},
                     {TABLE_pipeline_stages, "stages[]", NULL}),
};

void handle_pipeline(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct pipeline_report *found = measure_pipeline(request->pool, fleet_gather(request->pool, &selection));
    if (found->omits_workers)
        request_widen_narrowest(request, &selection,
                                "The verdict compares all workers, and not only the selected ones.");
    if (!table_begin(request, "pipeline", TABLE_OF(pipeline, found->workers)))
        return;
    table_write_cells(out, TABLE_OF_ROW(pipeline_totals, found));
    table_write_rows(out, "stages", TABLE_OF(pipeline_stages, found->stages), found->stages.count);
    write_texts(out, "notes", found->notes);
    write_window(out, &selection);
    if (found->unavailable)
        write_unavailable(out, &selection, found->unavailable);
    json_close(out, '}');
}
