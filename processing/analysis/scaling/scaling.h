/* scaling.h - the efficiency of each run of a job against the run with the fewest devices, and where the rest goes.
 *
 * A run with n times the baseline's devices and w times its work would ideally take w / n of the baseline's step. The
 * same factor gives the ideal of each part of the step, and a loss is a part's time less its ideal. The parts add up to
 * the step in both runs, so the losses add up to the step less the ideal step. A part that shrinks faster than the
 * factor has a negative loss.
 *
 * Times are nanoseconds, and NaN means unknown. */
#pragma once

#include "processing/analysis/compare/efficiency.h"
#include "processing/analysis/scaling/scaling_runs.h"

enum scaling_loss {
    LOSS_SMALLER_OPS,
    LOSS_COMMUNICATION, /* exposed, and without the stragglers where those are known */
    LOSS_STRAGGLERS,
    LOSS_COPY,
    LOSS_INPUT,
    LOSS_COMPILE,
    LOSS_IDLE,
    LOSS_UNRECORDED,
    LOSS_COUNT
};

struct scaling_row {
    struct scaling_run run;
    const struct scaling_sample *first; /* of the run's samples */
    struct run_stats stats;
    struct run_efficiency yield;
    const char *sessions, *kind, *device_source, *quotable, *remarks;
    int64_t repeat_count;
    double steps_per_s, speedup, ideal_speedup;
    double efficiency, efficiency_low, efficiency_high;
    double if_strong, if_weak; /* the efficiency under each assumption, while the kind of scaling is unknown */
    double ideal_ns, gap_ns, losses_ns[LOSS_COUNT];
    enum scaling_loss largest_loss;
    const char *main_loss_name; /* of the largest loss; NULL unless the run is clearly slower than its ideal */
    const char *main_collective;
};

/* One loss of one run. Communication has one for each type of collective. */
struct scaling_loss_row {
    enum scaling_loss kind;
    const char *run, *name, *collective;
    int64_t run_number, device_count;
    double time_ns, ideal_ns, share;
    struct change loss;
};

struct scaling {
    struct scaling_runs runs;
    VEC(struct scaling_row) rows; /* like the runs */
    VEC(struct scaling_loss_row) losses;
    bool knows_waits; /* in every run that communicates, so that stragglers can be told from communication */
};

struct scaling *scaling_measure(struct pool *pool, struct scaling_runs runs);
