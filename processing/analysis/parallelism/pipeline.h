/* pipeline.h - how each worker of a pipeline spends its time, and which stage or worker holds the others up.
 *
 * A worker's bubble is the time in which it has no work because of another stage. A kernel that sends or receives runs
 * until its peer is ready, so most of the bubble is the exposed time of those kernels. The rest is its wait, in any
 * other collective, for a worker of another stage: that is where the last stage spends the pipeline's draining.
 *
 * Workers are compared by the share of their time in which they compute, since their recordings may differ in length.
 * A stage is as busy as its median worker, so one slow worker does not make a slow stage. The cost is one pass over the
 * calls. */
#pragma once

#include "processing/analysis/parallelism/pipeline_layout.h"

/* The parts add up to the duration. */
struct pipeline_times {
    wide_t duration_ps;
    wide_t work_ps, bubble_ps;
    wide_t waiting_ps;       /* in collectives, for workers of the same stage */
    wide_t communication_ps; /* the rest of the exposed time in collectives */
    wide_t idle_ps;
    double work_share, bubble_share;
};

struct pipeline_worker_row {
    const char *id, *host, *label, *device;
    const char *standing; /* NULL, "slow worker" or "slow stage" */
    int64_t pipeline, stage;
    struct pipeline_times times;
};

struct pipeline_stage_row {
    int64_t stage, worker_count;
    const char *standing;
    struct pipeline_times times; /* the mean over the workers */
};

struct pipeline_report {
    VEC(struct pipeline_worker_row) workers; /* the selected ones, like those of `stages` and `times` */
    VEC(struct pipeline_stage_row) stages;
    struct pipeline_times times; /* the mean over the workers */
    int64_t pipeline_count, stage_count;
    const char *source; /* of the stages: "groups" or "transfers" */

    /* These cover all workers, selected or not. */
    double slow_stage;       /* NaN if there is none */
    const char *slow_worker; /* the name of its host, or NULL */
    wide_t excess_ps;        /* the busiest worker's work beyond the mean; TIME_UNKNOWN if none were compared */
    const char *imbalance;   /* sentences on the slow stage and the slow worker; NULL if there is neither */
    const char *verdict;     /* NULL if there are no workers */

    const char *unavailable; /* why there are no workers, or NULL */
    bool is_inferred;        /* as the layout's */
    bool omits_workers;
    text_list notes;
};

struct pipeline_report *measure_pipeline(struct pool *pool, const struct fleet *fleet);
