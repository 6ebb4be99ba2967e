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
    wide_t total_ps, self_ps;
    wide_t activity_ps[ACTIVITY_COUNT]; /* self time by what the work was, whatever the op's name says */
    double whole_runs;                  /* the count, in which a run that the window cuts is a fraction */
    VEC(int64_t) durations;             /* of each run, if asked for */

    /* The runs that did work on a device. `costed_ps` is the time that their cost covers: their self time and that of
     * their parts. */
    const struct device *device; /* the first such device; NULL if no run did any work */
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

/* Adds a total to a rating. A loop is left out, because its stated cost is that of the ops inside it. */
static inline void rating_add_total(struct rating *rating, const struct site_total *total)
{
    if (total->site->activity != ACTIVITY_CONTROL)
        rating_add(rating, total->site->cost, total->limit, total->working_runs, (double)total->costed_ps);
}

/* Returns how many runs' cost goes into a sum over several ops. A loop states the cost of the ops inside it, and the
 * start of a transfer states the cost of the transfer's end, so neither adds anything. */
static inline double site_total_summed_runs(const struct site_total *total)
{
    return total->site->activity == ACTIVITY_CONTROL ? NAN
           : total->site->cost->phase == ASYNC_START ? 0
                                                     : total->whole_runs;
}

/* Returns the activity with the most time. */
enum activity main_activity(const wide_t time_ps[ACTIVITY_COUNT]);

/* Compares a total with the ceilings of its device, and keeps both the ceilings and the limit that they set on its
 * time. */
void site_total_set_limit(struct site_total *total, const struct ceilings *ceilings);

/* Calls site_total_set_limit() for each total that has a device. The totals' hosts must be loaded. */
void site_totals_set_limits(struct pool *pool, site_totals totals, const struct ceiling_inputs *inputs);
