/* op_details.h - the details of one op: its runs, a histogram of their durations, its input shapes and its kernels. */
#pragma once

#include "processing/analysis/ops/op_table.h"
#include "processing/analysis/timeline/session_event.h"

struct op_details_run {
    struct session_event event;
    const char *host, *device;
    wide_t start_ps, duration_ps;
};

struct op_details_part {
    const char *name, *types; /* a kernel's name, or input shapes with their types */
    int64_t count;
    wide_t total_ps;
};

struct op_details_bin {
    wide_t from_ps, to_ps;
    int64_t count;
    struct session_event example;
};

typedef VEC(struct op_details_part) op_details_parts;

struct op_details {
    struct op_row row;
    VEC(struct op_details_run) runs; /* the longest few, longest first */
    size_t run_count;
    op_details_parts shapes, kernels; /* costliest first */
    VEC(struct op_details_bin) histogram;
};

/* Returns false if no such op ran in the selection. If `program_id` is NULL, the costliest op of that name in any
 * program is taken. The hosts must be loaded. */
bool op_details_build(struct pool *pool, const struct selection *selection, const struct ceiling_inputs *inputs,
                      enum side side, const char *name, const char *program_id, size_t most_runs,
                      struct op_details *card);
