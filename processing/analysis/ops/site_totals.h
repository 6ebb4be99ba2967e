/* site_totals.h - */
#pragma once

#include "processing/analysis/ceilings/roof.h"
#include "processing/base/share.h"
#include "processing/derive/op_runs.h"

struct site_total {
    const struct op_site *site;
    const struct session_host *member;
    uint32_t place, site_place; /* from reduce_totals(): of the member in the scope, and of the site in its aggregate */
    int64_t count;
    wide_t total_ps, self_ps;
    wide_t activity_ps[ACTIVITY_COUNT]; /* self time by what the work was, whatever the op is called */
    double whole_runs;                  /* the count, with runs that the window cuts in proportion */
    VEC(int64_t) durations;

    /* The runs that did work on a device, with the time that their cost covers: their own, their parts' and any
     * overhang. */
    const struct device *device; /* the first; NULL if there were none */
    int64_t working_count;
    double working_runs;
    wide_t costed_ps;
    const struct ceilings *ceilings; /* NULL until site_totals_set_verdicts(), and without a device */
    struct verdict verdict;
};

/* A site appears once for each device on which it ran. */
typedef VEC(struct site_total) site_totals;

site_totals total_by_site(struct pool *pool, const struct selection *selection, enum side side, bool with_durations);

/* A loop's stated cost is that of the ops inside it, so it is left out. */
static inline void total_rate(struct rating *rating, const struct site_total *total)
{
    if (total->site->activity != ACTIVITY_CONTROL)
        rating_add(rating, total->site->cost, total->verdict, total->working_runs, (double)total->costed_ps);
}

/* The runs whose cost goes into a sum over several ops. A loop states the cost of the ops inside it, and a transfer's
 * start states that of its end, so neither has any. */
static inline double total_summed_runs(const struct site_total *total)
{
    return total->site->activity == ACTIVITY_CONTROL ? NAN
           : total->site->cost->phase == ASYNC_START ? 0
                                                     : total->whole_runs;
}

/* The one with the most time. */
enum activity main_activity(const wide_t time_ps[ACTIVITY_COUNT]);

/* Compares a total with the ceilings of its device, and keeps both the ceilings and the verdict. */
void site_total_set_verdict(struct site_total *total, const struct ceilings *ceilings);

/* Calls site_total_set_verdict() for each total that has a device. The totals' hosts must be loaded. */
void site_totals_set_verdicts(struct pool *pool, site_totals totals, const struct ceiling_inputs *inputs);
