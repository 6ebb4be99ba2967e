/* experts.h - how evenly the work of routed experts is spread over the devices that exchange tokens.
 *
 * Totals over a whole run would hide most of the imbalance, because each layer has a busiest device of its own, and
 * would compare pipeline stages that hold different layers. So work is compared for each exchange: an instance of the
 * collective that follows it, which cannot end before the busiest member has finished. That is an all-to-all or the
 * barrier before one or, on a device without any, whichever collective comes next. */
#pragma once

#include "processing/analysis/fleet/collective_instances.h"

/* Figures that need other members are NaN or TIME_UNKNOWN without them. */
struct expert_row {
    const char *id, *host, *label, *device;
    wide_t expert_ps;
    double load;           /* its work over the mean member's */
    double busiest_share;  /* of its exchanges */
    wide_t waiting_ps;     /* for busier members */
    double received_bytes; /* NaN if unknown */
    double received_load;
};

struct expert_report {
    VEC(struct expert_row) rows;
    wide_t expert_ps, waiting_ps; /* means over the rows */
    int64_t exchange_count;
    double imbalance;    /* the work of each exchange's busiest member over that of its mean one */
    const char *busiest; /* the id of the row that stands out, or NULL */
    const char *verdict;
    bool omits_devices;
};

struct expert_report *measure_experts(struct pool *pool, const struct fleet *fleet);

#define NO_EXPERTS                                                                                                     \
    "The capture holds no work of routed experts. Ridgeline recognises grouped and ragged matrix products, and the "   \
    "ops "                                                                                                             \
    "inside a module, a scope or a range that is named `experts`. In PyTorch, record modules with with_stack=True."
