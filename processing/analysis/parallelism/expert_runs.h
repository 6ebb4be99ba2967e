/* expert_runs.h - the work that each device of a host does in routed experts, cut at the starts of its collectives.
 * Mapping a host takes one pass over its devices' work. The aggregate covers the whole host, whatever is selected. */
#pragma once

#include "processing/aggregate/aggregator.h"

/* The expert ops of one device between two of its collectives. */
struct expert_run {
    int64_t start_ps;
    int64_t busy_ps;       /* the union of the ops */
    double received_bytes; /* by the all-to-all that brought its tokens; NaN if unknown */
};

struct device_expert_runs {
    VEC(struct expert_run) runs; /* by start */
};

/* As host_devices() numbers them. */
typedef VEC(struct device_expert_runs) host_expert_runs;

extern const struct host_aggregate_type expert_runs_aggregate;
