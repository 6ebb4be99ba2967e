/* collective_spans.h - finds the calls of collectives among a host's events.
 *
 * Several events may make up one call: the ops that start, continue and await an asynchronous transfer, and the op with
 * which a SparseCore carries that transfer out for its TensorCore. The cost is one pass over the tracks that
 * communicate. */
#pragma once

#include "processing/analysis/fleet/collective_op.h"
#include "processing/base/interval.h"

struct collective_span {
    int64_t start_ps, end_ps;
    int64_t own_ps;            /* in its own ops, which for an asynchronous transfer is less than the span */
    int64_t exposed_ps;        /* for the caller to fill */
    struct interval offloaded; /* when SparseCores ran the transfer; empty if none did */
    struct collective_op *op;  /* of its first event */
    const struct track *track; /* of its first event */
    bool ends_late;            /* the transfer was over before the device asked, or nothing awaited it */
};

struct device_spans {
    VEC(struct collective_span) spans; /* by start */
};

/* Returns the calls of each of the first `device_count` devices of the cache's host, in the cache's scratch pool. */
struct device_spans *find_collective_spans(struct collective_op_cache *ops, size_t device_count);
