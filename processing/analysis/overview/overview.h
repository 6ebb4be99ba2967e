/* overview.h - all that the overview page and the report say, gathered once. */
#pragma once

#include "processing/analysis/ops/precision.h"
#include "processing/analysis/roofline/roofline.h"

/* The page that shows the evidence. Texts are NULL, and the range is empty, where they do not apply. */
struct finding_link {
    const char *view, *op, *program_id, *cause, *search, *module, *allocator;
    struct interval range; /* in the session's time */
};

struct finding {
    const char *code, *text, *next_step;
    wide_t at_stake_ps; /* of wall time */
    double share;       /* of the time that the run was at work */
    struct finding_link link;
    int64_t at_stake_bytes; /* above 0 for a finding on memory, which has no time and no share */
};

struct overview {
    const struct selection *selection;
    struct reduction *reduction;
    struct usage *usage;
    site_totals sites;
    struct op_table ops;
    precision_rows precisions;
    struct run_rating run;
    wide_t busy_ps, idle_ps;      /* summed over devices; TIME_UNKNOWN without any */
    struct interval active;       /* from the first host's start of work to the last one's end, in the session's time */
    double active_busy_share;     /* of the devices that set the pace, in that time */
    VEC(struct finding) findings; /* by the time at stake, then those on memory */
    text_list notes;
};

struct overview *overview_build(struct pool *pool, const struct selection *selection,
                                const struct ceiling_inputs *inputs);

/* findings.c: the rules. */
void overview_add_findings(struct pool *pool, struct overview *overview, const struct ceiling_inputs *inputs);

/* findings.c: the overview's figure of that name, or NaN. */
double active_busy_share(const struct usage *usage);

static inline int64_t split_idle_ps(const struct time_split *split)
{
    int64_t idle_ps = -split->busy_ps;
    for (int part = 0; part < PART_COUNT; part++)
        idle_ps += part == PART_UNRECORDED ? 0 : split->parts_ps[part];
    return idle_ps;
}

#define NO_DEVICE_WORK                                                                                                 \
    "The capture holds no ops or kernels. In PyTorch, record with ProfilerActivity.CUDA (or CPU, for operators). In "  \
    "JAX and TensorFlow, keep the device tracer on, use host_tracer_level 2 or more for XLA on the CPU, and wait for " \
    "the results before stopping the profiler."
