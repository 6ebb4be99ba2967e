/* walk.h - a pass over one device's events, which sums the work of each site and kernel by batch of steps. */
#pragma once

#include "processing/derive/op_runs.h"

struct batch_window {
    struct interval window; /* in the host's time */
    size_t batch;
};

/* What one device did for a site or, without one, for the kernel with this label. */
struct work {
    const struct op_site *site;
    const struct label *label; /* of its latest event */
    double runs;
};

/* The caller sets all up to `windows`, which are in order and not empty, and gives `places` its room. */
struct walk {
    struct pool *scratch;
    struct run_part part;
    size_t batch_count, site_count;
    VEC(struct batch_window) windows;
    size_t last;
    uint32_t *places; /* by work_number(): 1 + a position in `works`, or 0 */
    VEC(struct work) works;
    VEC(double) sums_ns; /* by work and batch */
    double launched_ns, late_ns;
};

static inline size_t work_number(const struct walk *walk, const struct op_site *site, const struct label *label)
{
    return site ? site->number : walk->site_count + label->id;
}

/* Adds the ops that nest on the device's own lines and threads. Several devices may be walked at once. */
void walk_ops(struct walk *walk);

/* Adds a stream. `is_run_seen`, by the host's runs, is shared by its devices, since one run may launch on several. */
void walk_stream(struct walk *walk, const struct track *track, bool *is_run_seen, bool has_steps);
