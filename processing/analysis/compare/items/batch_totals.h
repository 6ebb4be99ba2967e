/* batch_totals.h - one pass over a device's events, which sums the time of each site and each kernel by batch of steps.
 */
#pragma once

#include "processing/derive/op_runs.h"

struct batch_window {
    struct interval window; /* in the host's time */
    size_t batch;
    double weight; /* of the step in the run's means */
};

/* The work of one site on the device or, if `site` is NULL, of the kernel with this label. */
struct batch_work {
    const struct op_site *site;
    const struct label *label; /* of its latest event */
    double runs, kernels;
};

/* The caller sets the members up to `windows`, which must ascend and not be empty. It also gives `positions` a zeroed
 * cell for each site and each label of the host. */
struct batch_totals {
    struct pool *scratch;
    struct run_part part;
    size_t batch_count, site_count;
    VEC(struct batch_window) windows;
    size_t last;         /* the window that was found last */
    uint32_t *positions; /* by batch_work_number(): 1 + a position in `works`, or 0 */
    VEC(struct batch_work) works;
    VEC(double) sums_ns; /* by work and batch */
};

static inline size_t batch_work_number(const struct batch_totals *totals, const struct op_site *site,
                                       const struct label *label)
{
    return site ? site->number : totals->site_count + label->id;
}

/* Adds the ops that nest on the device's own lines and threads. Several devices may be added at once, on different
 * threads. */
void batch_totals_add_nested_ops(struct batch_totals *totals);

/* Adds a stream. `is_run_seen` is indexed by the host's op runs and shared by its devices, since one run may launch on
 * several. So the streams of a host are added on one thread. */
void batch_totals_add_stream(struct batch_totals *totals, const struct track *track, bool *is_run_seen);
