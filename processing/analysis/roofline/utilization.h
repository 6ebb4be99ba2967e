/* utilization.h - how much of its ceilings a device uses over time. Each op's work is spread evenly over its span. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/roofline/resource_use.h"

enum resource { RESOURCE_COMPUTE, RESOURCE_MEMORY, RESOURCE_LINK, RESOURCE_HOST_LINK, RESOURCE_COUNT };

/* The API's names for each resource's rate, and for that rate's share of the ceiling. */
extern const char *const resource_rate_names[RESOURCE_COUNT], *const resource_share_names[RESOURCE_COUNT];

/* Each array has a value for each bucket. */
struct utilization {
    size_t buckets;
    double *busy_shares, *costed_shares; /* of a bucket's length: busy, and busy with ops of known cost */
    double costed_share;                 /* of the busy time, in ops whose cost is known; NaN if it was never busy */
    /* FLOPs or bytes a second; NULL if no op states any. */
    double *rates[RESOURCE_COUNT];
    /* The rates as shares of their ceilings; NULL also if a ceiling is unknown. A matrix product is held against the
     * ceiling of its own data type, and other arithmetic against the device's main one. */
    double *shares[RESOURCE_COUNT];
    struct resource_use uses[RESOURCE_COUNT]; /* of the ops that touch the window */
    bool is_thinned;                          /* the curve omits some work, so its means are low */
};

/* Cuts `window`, which is in the host's time and not empty, into equal buckets. With `is_curve` every op keeps its true
 * rate and no bucket's share passes 1, and without it every op keeps its true amount of work. */
struct utilization measure_utilization(struct pool *pool, const struct host *host, const struct device *device,
                                       const struct ceilings *ceilings, struct interval window, size_t buckets,
                                       bool is_curve);

/* Returns the mean over the buckets of one of the arrays, or NaN if the array is NULL. */
double utilization_mean(const struct utilization *utilization, const double *values);
