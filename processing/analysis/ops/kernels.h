/* kernels.h - the table of GPU kernels, with a row for each name. */
#pragma once

#include "processing/analysis/ops/op_ids.h"
#include "processing/analysis/timeline/session_event.h"
#include "processing/semantics/device/tensor_cores.h"

/* The launch configuration and the op are those with the most time, and `op` is NULL if no op claims the kernel.
 * `launch_delay_ps` is the mean time from the end of a launch to the start of its kernel. */
struct kernel_row {
    uint64_t id, op_id; /* `op_id` is 0 without `op` */
    const char *name, *short_name, *grid, *block, *tensor_core, *op, *program_id;
    const char *owner;                    /* `op`, or what covers a kernel that no op claims; NULL if nothing does */
    enum tensor_core_use tensor_core_use; /* `tensor_core` is its name */
    enum activity activity;
    int64_t count, launch_shapes, op_count;
    wide_t total_ps, mean_ps, min_ps, max_ps, launch_delay_ps;
    wide_t on_path_ps, slack_ps; /* TIME_UNKNOWN unless analysis/replay/path_columns.h has filled them */
    double share, grid_blocks, block_threads, registers, shared_bytes, occupancy;
    struct session_event longest;
};

struct kernel_table {
    VEC(struct kernel_row) rows;
    wide_t total_ps;
};

static inline uint64_t kernel_id(const char *name)
{
    return hash_text(name, 0);
}

/* Counts only the runs that were launched inside the ops of all the groups `within`, which get their names. */
struct kernel_table total_kernels(struct pool *pool, const struct selection *selection, row_groups within);
