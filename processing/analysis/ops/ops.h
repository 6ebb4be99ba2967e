/* ops.h - time by op, category, program, scope or source line. Each host is summed alone, then merged. */
#pragma once

#include <math.h>

#include "processing/analysis/ceilings/roof.h"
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
    const struct ceilings *ceilings; /* NULL until totals_judge(), and without a device */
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
           : total->site->cost->phase == PHASE_START ? 0
                                                     : total->whole_runs;
}

enum op_group { GROUP_OP, GROUP_CATEGORY, GROUP_MODULE, GROUP_SCOPE, GROUP_SOURCE };

/* Texts are "" where unknown or where the row's ops differ. */
struct op_row {
    const char *name, *program_id, *module, *category, *scope, *source;
    enum activity activity;
    int64_t count;
    wide_t total_ps, self_ps, mean_ps, p50_ps, p99_ps, rematerialized_ps;
    double share, flops, matrix_flops, bytes; /* of all runs, even those that did no work on a device */
    const char *flops_source, *bytes_source;  /* of the costliest op that has them, or NULL */
    struct rating rating;
    struct grade grade;
    const struct site_total *best_known; /* the costliest with a known cost, or else `costliest` */
    const struct site_total *costliest;
};

struct op_table {
    VEC(struct op_row) rows; /* by self time, greatest first */
    wide_t self_ps;
};

struct op_table ops_group(struct pool *pool, site_totals totals, enum op_group group);

/* Sets the mean and the percentiles from the durations of the row's runs, which it reorders. */
void op_row_set_durations(struct op_row *row, int64_t *durations_ps, size_t count);

/* Equal for the sites of one row of GROUP_OP. */
static inline uint64_t op_key(const char *name, const char *program_id)
{
    return hash_text(name, hash_text(program_id, 0));
}

/* Sentences on the time that could not be credited to an op. */
void ops_add_notes(struct pool *pool, site_totals totals, text_list *notes);

/* "jit_f(123)", or a name for ops outside any program. */
const char *site_program_name(struct pool *pool, const struct op_site *site);

/* An op's name for a sentence. A compiler's name says little, so what the framework calls it and its source line
 * follow: "fusion.3 (dot_general, model.py:12)". */
const char *op_row_title(struct pool *pool, const struct op_row *op);

/* The one with the most time. */
enum activity main_activity(const wide_t time_ps[ACTIVITY_COUNT]);

static inline double share_of(wide_t part, wide_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}
