/* roofline_steps.h - the arithmetic and the memory traffic of each step. */
#pragma once

#include "processing/analysis/time/time_breakdown.h"

struct roofline_step {
    const char *name, *host, *id;
    uint32_t mark; /* the step's number on its host */
    wide_t start_ps, duration_ps;
    double flops, main_bytes;                        /* of all of the host's devices */
    double intensity, flops_per_s, main_bytes_per_s; /* of one device */
};

typedef VEC(struct roofline_step) roofline_steps;

/* Lists each host's steps that did work with a known cost. There are at most 1,000, divided evenly between the hosts.
 */
roofline_steps roofline_by_step(struct reduction *reduction, const struct time_breakdown *breakdown);

extern const struct host_aggregate_type roofline_steps_aggregate;
