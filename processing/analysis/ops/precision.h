/* precision.h - op time by data type: that of the op where the file gives shapes, else what its kernels' names say. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/ops.h"

struct precision_row {
    const char *name;
    wide_t self_ps;
    double share;
};

typedef VEC(struct precision_row) precision_rows;

/* precision_rows: the time that the names of kernels move out of the unknown. */
extern const struct host_aggregate_type precision_aggregate;

/* Costliest first. `totals` is the device side of the same scope. */
precision_rows total_by_precision(struct reduction *reduction, site_totals totals);
