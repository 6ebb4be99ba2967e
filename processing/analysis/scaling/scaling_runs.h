/* scaling_runs.h - picks the sessions of one job, pools them into runs, and tells how the work in a step grows with the
 * devices. */
#pragma once

#include "processing/analysis/scaling/scaling_sample.h"

typedef VEC(struct scaling_sample *) scaling_samples;

enum scaling_kind {
    SCALING_UNKNOWN,
    SCALING_STRONG, /* the whole job's work in a step stays the same */
    SCALING_WEAK,   /* each device's work in a step stays the same */
    SCALING_MIXED,  /* the work grows in some other way */
};

/* What shows the work in a step. The user's word comes first, and then the others in this order. */
enum work_source { WORK_SOURCE_NONE, WORK_SOURCE_STATED, WORK_SOURCE_TOKENS, WORK_SOURCE_SAMPLES, WORK_SOURCE_FLOPS };

struct scaling_run {
    scaling_samples samples; /* the repeats, in the order of the steps of `stats` */
    struct run_stats *stats;
    int64_t device_count;
    double device_flops;
    double work_ratio; /* the whole job's work in a step, over the baseline's; NaN if nothing tells */
    enum scaling_kind kind;
};

struct scaling_runs {
    VEC(struct scaling_run) all; /* by number of devices; the first is the baseline */
    enum scaling_kind kind;
    enum work_source source;
    enum scaling_kind kind_by_flops; /* what the FLOPs alone would say */
};

/* Returns the samples that are runs of the same job as `anchor`, which is among `samples`. Unless `left_out` is NULL,
 * the name of each other session is added to it, with the reason. */
scaling_samples scaling_samples_of_job(struct pool *pool, scaling_samples samples, const struct scaling_sample *anchor,
                                       property_list *left_out);

/* Returns the first sample of the job that ran on the most different numbers of devices, or NULL without samples. */
const struct scaling_sample *scaling_samples_best_anchor(struct pool *pool, scaling_samples samples);

/* How many different numbers of devices the samples ran on. */
size_t scaling_samples_size_count(struct pool *pool, scaling_samples samples);

/* Sessions with the same devices, label and work are repeats of one run. `stated` is what the user says the scaling is,
 * or SCALING_UNKNOWN. */
struct scaling_runs scaling_runs_build(struct pool *pool, scaling_samples samples, enum scaling_kind stated);

/* "strong", "weak" or "mixed"; NULL for SCALING_UNKNOWN. */
const char *scaling_kind_name(enum scaling_kind kind);

/* "stated", "tokens", "samples" or "flops"; NULL for WORK_SOURCE_NONE. */
const char *work_source_name(enum work_source source);
