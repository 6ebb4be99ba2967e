/* kernels.c - the `kernels` view. */
#include "processing/analysis/ops/kernels.h"

#include "handlers/common.h"
#include "handlers/table.h"
#include "handlers/views.h"

static const struct column columns[] = {
    {"name", CELL_NAME, offsetof(struct kernel_row, name)},
    {"activity", CELL_ACTIVITY, offsetof(struct kernel_row, activity)},
    {"count", CELL_COUNT, offsetof(struct kernel_row, count)},
    {"total_ns", CELL_TIME, offsetof(struct kernel_row, total_ps)},
    {"share", CELL_NUMBER, offsetof(struct kernel_row, share)},
    {"mean_ns", CELL_TIME, offsetof(struct kernel_row, mean_ps)},
    {"min_ns", CELL_TIME, offsetof(struct kernel_row, min_ps)},
    {"max_ns", CELL_TIME, offsetof(struct kernel_row, max_ps)},
    {"grid", CELL_TEXT, offsetof(struct kernel_row, grid)},
    {"block", CELL_TEXT, offsetof(struct kernel_row, block)},
    {"registers", CELL_NUMBER, offsetof(struct kernel_row, registers)},
    {"shared_bytes", CELL_NUMBER, offsetof(struct kernel_row, shared_bytes)},
    {"occupancy", CELL_NUMBER, offsetof(struct kernel_row, occupancy)},
    {"launch_shapes", CELL_COUNT, offsetof(struct kernel_row, launch_shapes)},
    {"tensor_core", CELL_TEXT, offsetof(struct kernel_row, tensor_core)},
    {"launch_delay_ns", CELL_TIME, offsetof(struct kernel_row, launch_delay_ps)},
    {"op", CELL_TEXT, offsetof(struct kernel_row, op)},
    {"program_id", CELL_TEXT, offsetof(struct kernel_row, program_id)},
    {"op_count", CELL_COUNT, offsetof(struct kernel_row, op_count)},
    {"longest", CELL_EVENT, offsetof(struct kernel_row, longest)},
};

void handle_kernels(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct kernel_table table = total_kernels(request->pool, &selection);
    if (!table_begin(request, "kernels", TABLE_OF(columns, table.rows, "-total_ns")))
        return;
    json_add_ns(out, "total_ns", table.total_ps);
    json_add_ns(out, "tensor_core_ns", table.tensor_core_ps);
    write_window(out, &selection);
    if (table.rows.count == 0)
        write_unavailable(
            out, &selection,
            "The capture holds no GPU kernels. TPUs and CPUs run ops instead: see the op profile. On a GPU, "
            "record with ProfilerActivity.CUDA in PyTorch, or with the device tracer on in JAX and TensorFlow.");
    json_close(out, '}');
}
