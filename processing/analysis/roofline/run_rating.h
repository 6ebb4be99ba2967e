/* run_rating.h - the whole run against its devices' ceilings. */
#pragma once

#include "processing/analysis/ops/op_table.h"
#include "processing/analysis/roofline/resource_use.h"
#include "processing/analysis/time/time_breakdown.h"

/* How much of the time in which ops computed, rather than communicated or copied, has a known cost. */
struct cost_coverage {
    wide_t compute_ps, known_ps;
    wide_t early_ps, opaque_ps; /* unknown because launched before recording began; unknown because hand-written */
    double share, fair_share;   /* `fair_share` leaves the early and the opaque time out of its denominator */
};

/* Covers the devices that set the run's pace, while the run was at work. */
struct run_rating {
    const struct ceilings *ceilings; /* of the device with the most op time; NULL without any */
    enum ceiling_kind main;          /* the type with the most time in matrix products, or CEILING_NONE */
    bool has_other_ceilings;
    struct rating rating;
    struct cost_coverage coverage;
    size_t device_count;
    double active_ps; /* the mean over those devices */
    double busy_share;
    double flops_per_s, main_bytes_per_s; /* of one device, idle time included */
    double flops_share, bandwidth_share;  /* of the ceilings, which the CPU devices of a host have in common */
    struct bounded_fields bounded;        /* which of those four are only bounds */
};

/* `totals` and `usage` must come from `reduction`, and the totals must have verdicts. The rating and the coverage
 * include all ops. Rates and shares leave out the ops that ran before the first step. */
struct run_rating rate_run(struct reduction *reduction, const struct ceiling_inputs *inputs, site_totals totals,
                           const struct time_breakdown *breakdown);
