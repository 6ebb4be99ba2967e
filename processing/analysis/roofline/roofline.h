/* roofline.h - ops, steps and the whole run against their devices' ceilings. */
#pragma once

#include "processing/analysis/ops/ops.h"
#include "processing/analysis/time/usage.h"

/* For a total that has a device. */
void total_judge(struct site_total *total, const struct ceilings *ceilings);

/* Gives each total of the device side its ceilings and its verdict. */
void totals_judge(struct pool *pool, site_totals totals, const struct ceiling_inputs *inputs);

/* Of the time that ops spent computing: not communicating or copying. */
struct coverage {
    wide_t compute_ps, known_ps;
    wide_t early_ps, opaque_ps; /* launched before recording began; in hand-written kernels */
    double share, fair_share;   /* the second leaves those two aside */
};

/* The devices that set the pace, while the run was at work. */
struct run_rating {
    const struct ceilings *ceilings; /* of the device with the most op time; NULL without any */
    enum ceiling_kind main;          /* the type with the most time in matrix products, or CEILING_NONE */
    bool has_other_ceilings;
    struct rating rating;
    struct coverage coverage;
    size_t device_count;
    double active_ps; /* the mean over those devices */
    double busy_share;
    double flops_per_s, main_bytes_per_s; /* of one device, idle time included */
    double flops_share, bandwidth_share;  /* of its ceilings */
};

/* `totals` and `usage` are of this reduction, and the totals are judged. The rating and the coverage are of all ops;
 * rates and shares leave out any that ran before the first step. */
struct run_rating rate_run(struct reduction *reduction, const struct ceiling_inputs *inputs, site_totals totals,
                           const struct usage *usage);

/* An op, or a PyTorch operator with inputs of one shape and type. */
struct roofline_row {
    const char *name, *program_id, *module, *category, *shapes, *data_type;
    const char *flops_source, *bytes_source, *basis, *roof;
    enum activity activity;
    int64_t count;
    wide_t time_ps;
    double share, roof_flops_per_s;
    struct rating rating;
    struct grade grade;
    const struct site_total *costliest;
};

typedef VEC(struct roofline_row) roofline_rows;

/* By time, greatest first. Ops without device time, and the parts of other ops, have no row. */
roofline_rows roofline_ops(struct pool *pool, site_totals totals);

struct roofline_step {
    const char *name, *host;
    wide_t start_ps, duration_ps;
    double flops, main_bytes;                        /* of all of the host's devices */
    double intensity, flops_per_s, main_bytes_per_s; /* of one */
};

typedef VEC(struct roofline_step) roofline_steps;

/* Each host's steps in which work with a known cost was done, up to 1,000 of them, shared between the hosts. */
roofline_steps roofline_by_step(struct reduction *reduction, const struct usage *usage);

extern const struct host_aggregate_type roofline_steps_aggregate;
