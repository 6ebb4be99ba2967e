/* kernels.h - GPU kernels by name. */
#pragma once

#include "processing/analysis/timeline/search.h"
#include "processing/semantics/device/tensor_cores.h"

struct kernel_row {
    const char *name, *grid, *block, *tensor_core, *op, *program_id;
    enum tensor_core_use tensor_core_use; /* `tensor_core` is its name */
    enum activity activity;
    int64_t count, launch_shapes, op_count;
    wide_t total_ps, mean_ps, min_ps, max_ps, launch_delay_ps;
    double share, registers, shared_bytes, occupancy;
    struct session_event longest;
};

struct kernel_table {
    VEC(struct kernel_row) rows;
    wide_t total_ps, tensor_core_ps;
};

struct kernel_table total_kernels(struct pool *pool, const struct selection *selection);
