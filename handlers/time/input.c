/* input.c - the `input` view. */
#include "processing/analysis/time/input.h"

#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct input_stage, sums.name)},
    {"pipeline", CELL_TEXT, offsetof(struct input_stage, pipeline)},
    {"count", CELL_COUNT, offsetof(struct input_stage, sums.count)},
    {"total_ns", CELL_TIME, offsetof(struct input_stage, sums.total_ps)},
    {"self_ns", CELL_TIME, offsetof(struct input_stage, sums.self_ps)},
    {"mean_ns", CELL_TIME, offsetof(struct input_stage, mean_ps)},
    {"share", CELL_NUMBER, offsetof(struct input_stage, share)},
    {"longest", CELL_EVENT, offsetof(struct input_stage, sums.longest)},
};

void handle_input(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct input_table table = total_input(request->pool, &selection);
    if (!table_begin(request, "input", TABLE_OF(columns, table.rows, "-self_ns")))
        return;
    json_add_text(out, "slowest", table.slowest ? table.slowest->sums.name : NULL);
    json_add_ns(out, "wait_ns", table.slowest ? table.wait_ps : TIME_UNKNOWN);
    write_window(out, &selection);
    if (table.rows.count == 0)
        write_unavailable(out, &selection,
                          "The capture shows no input pipeline. tf.data and PyTorch's DataLoader record themselves "
                          "(with_stack=True adds "
                          "the DataLoader's stages). Wrap a loader of your own in an annotation with a name such as "
                          "load_batch or get_data.");
    json_close(out, '}');
}
