/* overview.h - the figures of the overview page and of the report, gathered once from the other analyses. The rules
 * in findings/ take this as their input. */
#pragma once

#include "processing/analysis/memory/allocator_problems.h"
#include "processing/analysis/memory/main_plan.h"
#include "processing/analysis/ops/precision.h"
#include "processing/analysis/roofline/run_rating.h"
#include "processing/analysis/time/active_means.h"
#include "processing/analysis/time/busy_share.h"

/* The host that the other hosts wait for. */
struct overview_straggler {
    const char *text; /* NULL if no host stands out */
    int64_t at_stake_ps;
    bool computes_longer, waits_for_input; /* what its largest cause is, if either */
};

/* What the bubbles of a pipeline cost. The times are means over its workers, and 0 if there is no pipeline. */
struct overview_pipeline {
    wide_t bubble_ps, excess_ps;
    double bubble_share;
    int stage_count;
    const char *imbalance; /* NULL if no stage or worker is slow */
    bool has_slow_stage;
    bool is_inferred; /* no process group gives the stages */
};

struct overview {
    const struct selection *selection;
    struct reduction *reduction; /* holds the aggregates that were used, and serves further ones */
    struct time_breakdown *breakdown;
    site_totals sites;
    struct op_table ops;
    precision_rows precisions;
    struct run_rating run;
    struct busy_time busy;  /* summed over devices */
    struct interval active; /* from the first host's start of work to the last one's end, in the session's time */
    struct active_means means;
    double active_busy_share; /* see busy_share_of_active_time() */
    struct overview_straggler straggler;
    struct overview_pipeline pipeline;
    struct allocator_problems allocator_problems;
    struct main_plan plan;
    double plan_capacity_bytes; /* what the plan may use on a device; NaN if unknown */
    bool is_dump;               /* every host is a compiler's dump, which has programs and no times */
    text_list notes;
};

struct overview *overview_build(struct pool *pool, const struct selection *selection,
                                const struct ceiling_inputs *inputs);

#define NO_DEVICE_WORK                                                                                                 \
    "The capture holds no ops or kernels that Ridgeline recognises, so busy and idle time are unknown. In PyTorch, "   \
    "record with ProfilerActivity.CUDA (or CPU, for operators). In "                                                   \
    "JAX and TensorFlow, keep the device tracer on, use host_tracer_level 2 or more for XLA on the CPU, and wait for " \
    "the results before stopping the profiler."
