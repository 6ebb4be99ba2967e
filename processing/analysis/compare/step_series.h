/* step_series.h - the step times of a run: which steps count, their statistics, and whether those are good enough to
 * quote. Times are nanoseconds, and NaN means unknown. */
#pragma once

#include "processing/analysis/compare/statistics.h"
#include "processing/base/text.h"

/* Whether a step counts in the statistics, and if not, why. A cut step is a last step that is shorter than a whole turn
 * of the loop. */
enum step_status { STEP_KEPT, STEP_WARMUP, STEP_OUTLIER, STEP_CUT, STEP_STATUS_COUNT };

/* The parts of a step, which add up to it. */
enum step_split {
    SPLIT_COMPUTE,
    SPLIT_COMMUNICATION,
    SPLIT_COPY,
    SPLIT_INPUT,
    SPLIT_COMPILE,
    SPLIT_IDLE,
    SPLIT_UNRECORDED,
    SPLIT_COUNT
};

struct timed_step {
    const char *name, *session;
    const char *id; /* NULL for a whole run or a phase of inference, which are not steps of the session */
    double start_ns, wall_ns, device_ns, split_ns[SPLIT_COUNT];
    enum step_status status;
    uint32_t repeat;

    /* Set by stalls_classify(). */
    double stall_ns;   /* how much longer than the median the step is; 0 if that is within the noise */
    double weight;     /* in the means; 1 unless the stalls come on a schedule */
    bool is_scheduled; /* a stall on a schedule, so that chance plays no part in how many there are */
};

typedef VEC(struct timed_step) timed_steps;

/* The steps of a run, or its prefills or decodes. */
struct step_series {
    timed_steps steps;
    const char *basis;      /* how the steps were found; NULL if there are none */
    bool is_last_step_open; /* the last step ends with its work, whereas the others end at the next start */
    int64_t stall_period;   /* in steps, if the stalls of a single session come on a schedule; otherwise 0 */

    /* The members below are set by step_series_summarise(), from the steps that are kept. */
    int64_t counts[STEP_STATUS_COUNT];
    struct sample_stats wall, device;
    struct estimate split[SPLIT_COUNT];
    double mean_with_outliers_ns, variation, margin_share;
    double mean_of_all_ns; /* with the warm-up too */
    double between_ns;     /* the standard deviation of the repeats' means */
    bool drifts;           /* the steps depend on their neighbours, and the interval is wider for it */
    bool is_quotable;
    double more_steps;   /* needed to be quotable; NaN if no number of steps would do */
    const char *verdict; /* a sentence on whether it is quotable */
};

/* Marks the first `warmup` steps as warm-up. `warmup` is NaN for the default. */
void step_series_mark_warmup(struct step_series *series, double warmup);

/* Fills in the statistics, after stalls_classify(). Each step's `repeat` must be below `repeat_count`. */
void step_series_summarise(struct pool *pool, struct step_series *series, size_t repeat_count);

/* Estimates the mean of another quantity over the kept steps, by the same method as the step time. `values` has one for
 * each step, kept or not. */
struct estimate step_series_estimate(struct pool *pool, const struct step_series *series, const double *values,
                                     size_t repeat_count);

/* Returns the position of the step that holds a time, or -1. The steps must be those of one session. */
ptrdiff_t step_series_find(const struct step_series *series, double time_ns);

/* Adds one note if there are outliers. */
void step_series_note_outliers(struct pool *pool, const struct step_series *series, text_list *notes);

/* Adds the other notes on the steps of one session: which were left out, and how stalls count. */
void step_series_add_notes(struct pool *pool, const struct step_series *series, double warmup, text_list *notes);
