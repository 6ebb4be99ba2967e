/* tables.c - the tables of the ops feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/ops/kernels.h"
#include "processing/analysis/ops/op_columns.h"
#include "processing/analysis/ops/op_details.h"
#include "processing/analysis/ops/precision.h"
#include "processing/model/kernel/short_name_column.h"
#include "processing/model/table.h"

#define PATH_COLUMNS                                                                                                   \
    COLUMN("on_path_ns", CELL_TIME, on_path_ps, UNIT_NS,                                                               \
           "The self time on the critical path; null without `critical_path=1`."),                                     \
        COLUMN("slack_ns", CELL_TIME, slack_ps, UNIT_NS,                                                               \
               "How much longer the tightest run could take without delaying the end of a step; null without "         \
               "`critical_path=1`.")

#define ROW struct op_row
static const struct column ops_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The name of the HLO instruction or PyTorch operator, or of the group."),
    OP_KIND_COLUMNS,
    COLUMN("scope", CELL_TEXT, scope, UNIT_NONE, "The framework's name scope of the op."),
    COLUMN("source", CELL_TEXT, source, UNIT_NONE, "The file and line of the user's code that made the op."),
    OP_COUNT_COLUMN,
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS,
           "The op's time, including the ops inside it. For a PyTorch operator, the device work launched inside it."),
    OP_SELF_TIME_COLUMNS,
    COLUMN("mean_ns", CELL_TIME, mean_ps, UNIT_NS, "The mean of the total time of one run."),
    COLUMN("p50_ns", CELL_TIME, p50_ps, UNIT_NS, "The median of the total time of one run."),
    COLUMN("p99_ns", CELL_TIME, p99_ps, UNIT_NS, "The 99th percentile of the total time of one run."),
    OP_FLOPS_COLUMN(flops),
    OP_BYTES_COLUMN(bytes),
    OP_FLOP_RATE_COLUMN,
    COLUMN("bytes_per_s", CELL_NUMBER, metrics.bytes_per_s, UNIT_BYTES_PER_S,
           "The bytes divided by the device time that the cost covers."),
    COLUMN("rematerialized_ns", CELL_TIME, passes.rematerialized_ps, UNIT_NS,
           "The self time spent on recomputing activations; null if the capture cannot tell."),
    COLUMN("replayed_ns", CELL_TIME, replayed_ps, UNIT_NS, "The time in kernels that a CUDA or HIP graph replays."),
    OP_MATRIX_FLOPS_COLUMN(matrix_flops),
    OP_COST_SOURCE_COLUMNS,
    OP_ROOF_COLUMNS,
    COLUMN("forward_ns", CELL_TIME, passes.forward_ps, UNIT_NS,
           "The self time in the forward pass of a gradient; null if the capture cannot tell."),
    COLUMN("backward_ns", CELL_TIME, passes.backward_ps, UNIT_NS,
           "The self time in the backward pass, without recomputation; null if the capture cannot tell."),
    COLUMN("owner", CELL_TEXT, owner, UNIT_NONE,
           "For work with no operator or scope of its own, the annotation, Python function or op that covers it; of "
           "several, the costliest."),
    KEY_COLUMN("id", CELL_ID, id, UNIT_NONE,
               "The id of the op or of the group, for `row`, `within` and the view `op`."),
    OP_UPPER_BOUND_COLUMN,
    SHORT_NAME_COLUMN("short_name", short_name, "name"),
    PATH_COLUMNS,
};
DEFINE_TABLE(ops, NULL,
             "Time and cost for each op or group of ops, summed over runs and devices, greatest self time first. A "
             "text is null if it is unknown or a group's ops differ.");
#undef ROW

#define ROW struct op_row
static const struct column top_ops_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The name of the HLO instruction or PyTorch operator."),
    OP_KIND_COLUMNS,
    OP_COUNT_COLUMN,
    OP_SELF_TIME_COLUMNS,
    KEY_COLUMN("id", CELL_ID, id, UNIT_NONE, "The op's id, as in `ops`."),
    SHORT_NAME_COLUMN("short_name", short_name, "name"),
};
DEFINE_TABLE(top_ops, NULL, "The ops with the most self time, with a few of the columns of `ops`.");
#undef ROW

#define ROW struct precision_row
static const struct column precision_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE,
           "The data type: a matrix product's operand type, another op's result type, or a PyTorch operator's "
           "narrowest floating-point input."),
    COLUMN("self_ns", CELL_TIME, self_ps, UNIT_NS, "The self time of the ops of this type."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The self time divided by that of all ops."),
};
DEFINE_TABLE(precision, NULL, "The ops' self time by data type.");
#undef ROW

#define ROW struct op_details_run
static const struct column op_runs_columns[] = {
    COLUMN("id", CELL_EVENT, event, UNIT_NONE, "The id of the run's event."),
    COLUMN("host", CELL_NAME, host, UNIT_NONE, "The host on which the op ran."),
    COLUMN("device", CELL_TEXT, device, UNIT_NONE, "The device on which the op ran."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the run starts."),
    COLUMN("duration_ns", CELL_TIME, duration_ps, UNIT_NS, "The run's total time."),
};
DEFINE_TABLE(op_runs, NULL, "The runs of one op, longest first.");
#undef ROW

#define ROW struct op_details_part
static const struct column op_shapes_columns[] = {
    COLUMN("shapes", CELL_NAME, name, UNIT_NONE, "The dimensions of the inputs."),
    COLUMN("types", CELL_TEXT, types, UNIT_NONE, "The data types of the inputs."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many runs had these inputs."),
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS, "The total time of those runs."),
};
DEFINE_TABLE(op_shapes, NULL, "The runs of one op by the shapes of their inputs, costliest first.");
#undef ROW

#define ROW struct op_details_part
static const struct column op_kernels_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The kernel's name, as in the file."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How often the op launched the kernel."),
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS, "The total time of those launches."),
    COLUMN("kernel_id", CELL_ID, id, UNIT_NONE, "The kernel's id in `kernels`; null for a copy or a memset."),
    COLUMN("longest", CELL_EVENT, longest, UNIT_NONE, "The id of the longest of those launches."),
    SHORT_NAME_COLUMN("short_name", short_name, "name"),
};
DEFINE_TABLE(op_kernels, NULL, "The kernels that one op launched, costliest first.");
#undef ROW

#define ROW struct op_row
static const struct column op_sources_columns[] = {
    COLUMN("source", CELL_TEXT, source, UNIT_NONE,
           "The file and line of the user's code; null for runs that have none."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many of the op's runs the line made."),
    COLUMN("self_ns", CELL_TIME, self_ps, UNIT_NS, "The self time of those runs."),
    KEY_COLUMN("id", CELL_ID, id, UNIT_NONE, "The line's id, as in `ops` with `group=source`."),
};
DEFINE_TABLE(op_sources, NULL, "The runs of one op by the line that made them, costliest first.");
#undef ROW

#define ROW struct op_details_bin
static const struct column op_histogram_columns[] = {
    COLUMN("from_ns", CELL_TIME, from_ps, UNIT_NS, "The lower edge of the bin."),
    COLUMN("to_ns", CELL_TIME, to_ps, UNIT_NS, "The upper edge of the bin."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many runs fall in the bin."),
    COLUMN("event", CELL_EVENT, example, UNIT_NONE, "The id of one of those runs."),
};
DEFINE_TABLE(op_histogram, NULL, "How the durations of one op's runs are spread.");
#undef ROW

#define ROW struct kernel_row
static const struct column kernels_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE, "The kernel's name, as in the file."),
    COLUMN("activity", CELL_ACTIVITY, activity, UNIT_NONE, "What the kernel's time is spent on."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How often the kernel ran."),
    COLUMN("total_ns", CELL_TIME, total_ps, UNIT_NS, "The sum of the kernel's runs."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The total divided by that of all kernels."),
    COLUMN("mean_ns", CELL_TIME, mean_ps, UNIT_NS, "The mean length of a run."),
    COLUMN("min_ns", CELL_TIME, min_ps, UNIT_NS, "The length of the shortest run."),
    COLUMN("max_ns", CELL_TIME, max_ps, UNIT_NS, "The length of the longest run."),
    COLUMN("grid", CELL_TEXT, grid, UNIT_NONE, "The blocks in a launch, in each dimension."),
    COLUMN("block", CELL_TEXT, block, UNIT_NONE, "The threads in a block, in each dimension."),
    COLUMN("registers", CELL_NUMBER, registers, UNIT_NONE, "The registers of each thread."),
    COLUMN("shared_bytes", CELL_NUMBER, shared_bytes, UNIT_BYTES,
           "The shared memory of each block, static and dynamic."),
    COLUMN("occupancy", CELL_NUMBER, occupancy, UNIT_SHARE,
           "Active warps divided by the most possible, as the collector estimates it."),
    COLUMN("launch_shapes", CELL_COUNT, launch_shapes, UNIT_NONE, "How many different launch shapes the kernel had."),
    COLUMN("tensor_core", CELL_TEXT, tensor_core, UNIT_NONE,
           "Whether the kernel uses tensor or matrix cores, judging by its name: `yes`, `no` or `unknown`."),
    COLUMN("launch_delay_ns", CELL_TIME, launch_delay_ps, UNIT_NS,
           "The mean time from the end of the launch call to the kernel's start. It includes time in the queue, so a "
           "large delay means that the host is ahead."),
    COLUMN("op", CELL_TEXT, op, UNIT_NONE, "The op with the most time in this kernel."),
    COLUMN("program_id", CELL_TEXT, program_id, UNIT_NONE, "The id of that op's compiled program."),
    COLUMN("op_count", CELL_COUNT, op_count, UNIT_NONE, "How many different ops launched the kernel."),
    COLUMN("longest", CELL_EVENT, longest, UNIT_NONE, "The id of the kernel's longest run."),
    COLUMN("owner", CELL_TEXT, owner, UNIT_NONE,
           "The op, or else the annotation or Python function, with the most time in this kernel."),
    COLUMN("op_id", CELL_ID, op_id, UNIT_NONE, "The id of `op`, as in `ops`."),
    KEY_COLUMN("id", CELL_ID, id, UNIT_NONE, "The kernel's id."),
    SHORT_NAME_COLUMN("short_name", short_name, "name"),
    PATH_COLUMNS,
    COLUMN("grid_blocks", CELL_NUMBER, grid_blocks, UNIT_NONE, "The blocks in a launch: the product of `grid`."),
    COLUMN("block_threads", CELL_NUMBER, block_threads, UNIT_NONE, "The threads in a block: the product of `block`."),
};
DEFINE_TABLE(kernels, "-total_ns",
             "GPU kernels by name, over all devices. Of several launch shapes, the costliest is shown.");
#undef ROW
