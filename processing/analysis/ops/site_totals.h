/* site_totals.h - the runs of each op site, summed for each device. Every table of ops is made from these totals. */
#pragma once

#include "processing/analysis/ceilings/roof.h"
#include "processing/base/share.h"
#include "processing/derive/op_runs.h"

struct site_total {
    const struct op_site *site;
    const struct session_host *member;
    uint32_t place, site_place; /* positions of the host in the selection and of the site in its aggregate */
    int64_t count;
    bool holds_ops; /* the site's cost is that of the ops inside it: see derive/inner_ops.h */
    wide_t total_ps, self_ps;
    wide_t activity_ps[ACTIVITY_COUNT]; /* self time by what the work was, whatever the op's name says */
    double whole_runs;                  /* the count, in which a run that the window cuts is a fraction */
    VEC(int64_t) durations;             /* of each run, if asked for */

    /* The runs that did work on a device. `costed_ps` is the time that their cost covers: their self time and that of
     * their parts. */
    const struct device *device; /* the first such device; NULL if no run did any work, except on a SparseCore */
    int64_t working_count;
    double working_runs;
    wide_t costed_ps;
    const struct ceilings *ceilings; /* NULL until the limit is set, and without a device */
    struct roof_limit limit;
};

/* A site appears once for each device on which it ran. */
typedef VEC(struct site_total) site_totals;

/* Visits every run in the selection, in parallel. The hosts must be loaded. Prefer op_totals.h, which caches the
 * result. */
site_totals total_by_site(struct pool *pool, const struct selection *selection, enum side side, bool with_durations);

/* Adds a total to a rating. An op that holds others is left out, because its cost is theirs. */
static inline void rating_add_total(struct rating *rating, const struct site_total *total)
{
    if (!total->holds_ops)
        rating_add(rating, total->site->cost, total->limit, total->working_runs, (double)total->costed_ps);
}

/* Returns how many runs' cost goes into a sum over several ops. An op that holds others states their cost, and the
 * start of a transfer states the cost of the transfer's end, so neither adds anything. */
static inline double site_total_summed_runs(const struct site_total *total)
{
    return total->holds_ops ? NAN : total->site->cost->phase == ASYNC_START ? 0 : total->whole_runs;
}

static inline bool site_total_is_on_sparse_core(const struct site_total *total)
{
    return total->device && total->device->process->kind == PROCESS_SPARSE_CORE;
}

/* A SparseCore works beside its TensorCore, so the times of the two must not be added. Moves the totals of SparseCores
 * out of `totals` and returns them, unless no other device did any work. */
site_totals site_totals_take_sparse_cores(struct pool *pool, site_totals *totals);

/* Returns the activity with the most time. */
enum activity main_activity(const wide_t time_ps[ACTIVITY_COUNT]);

/* Compares a total with the ceilings of its device, and keeps both the ceilings and the limit that they set on its
 * time. */
void site_total_set_limit(struct site_total *total, const struct ceilings *ceilings);
