/* utilization.h - how much of its ceilings a device uses over time. Each op's work is spread evenly over its span. */
#pragma once

#include "processing/analysis/ceilings/ceilings.h"

enum resource { RESOURCE_COMPUTE, RESOURCE_MEMORY, RESOURCE_LINK, RESOURCE_HOST_LINK, RESOURCE_COUNT };

/* Each array has a value for each bucket. */
struct utilization {
    size_t buckets;
    double *busy_shares, *costed_shares; /* of all the time: busy, and busy with ops whose cost is known */
    double costed_share;                 /* of the busy time, in ops whose cost is known; NaN if it was never busy */
    /* FLOPs or bytes a second; NULL if no op states any. */
    double *rates[RESOURCE_COUNT];
    /* Of the ceiling, which is that of its own data type for a matrix product, and else the main one; NULL also if a
     * ceiling is unknown. */
    double *shares[RESOURCE_COUNT];
    bool is_thinned; /* a curve left out some work of ops that are drawn shorter than they ran, so its means are low */
};

/* Cuts `window`, which is in the host's time and not empty, into equal buckets. */
struct utilization measure_utilization(struct pool *pool, const struct host *host, const struct device *device,
                                       const struct ceilings *ceilings, struct interval window, size_t buckets,
                                       bool is_curve);

/* NaN for NULL. */
double utilization_mean(const struct utilization *utilization, const double *values);
