/* precision.h - op time by data type. The type is the op's where the file gives shapes, and otherwise the one in the
 * names of its kernels. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/op_table.h"

struct precision_row {
    const char *name;
    double share;
    wide_t self_ps;
};

typedef VEC(struct precision_row) precision_rows;

/* The aggregate is a precision_rows of corrections: the time that kernels' names move out of the unknown row. */
extern const struct host_aggregate_type precision_aggregate;

/* Returns the rows, costliest first. `totals` must be the device side of the same selection. */
precision_rows total_by_precision(struct reduction *reduction, site_totals totals);
