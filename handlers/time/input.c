/* input.c - the `input` view. */
#include "processing/analysis/time/input_pipeline.h"

#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"

const struct view_interface input_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP),
    .tables = TABLES({TABLE_input, "rows[]", NULL}),
};

void handle_input(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct input_table table = total_input(request->pool, &selection);
    if (table.rows.count && selection.device)
        request_widen(request, "device", "The input pipeline feeds all devices of its host.");
    if (table.rows.count && parameter_is_given(request, &track_ids_parameter))
        request_widen(request, "tracks", "The input pipeline covers all threads of its host.");
    if (!table_begin(request, "input", TABLE_OF(input, table.rows)))
        return;
    json_add_text(out, "slowest", table.slowest ? table.slowest->sums.name : NULL);
    json_add_text(out, "slowest_function", table.slowest_function);
    json_add_ns(out, "wait_ns", table.slowest ? table.wait_ps : TIME_UNKNOWN);
    write_window(out, &selection);
    if (table.rows.count == 0)
        write_unavailable(
            out, &selection,
            "The capture shows no input pipeline. tf.data, Grain and PyTorch's DataLoader record themselves "
            "(with_stack=True adds the DataLoader's stages). Wrap a loader of your own in an annotation with a name "
            "such as "
            "load_batch or get_data.");
    json_close(out, '}');
}
