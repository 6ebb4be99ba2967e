/* idle_causes.h - what a host did while its devices were idle, in a form that can be compared between hosts. */
#pragma once

#include "processing/base/interval.h"
#include "processing/model/host.h"

struct host_time_breakdown;

struct host_idle_cause {
    const char *name;
    enum activity activity;
    int64_t total_ps;
    struct interval longest; /* the longest gap with this cause, in the host's time */
};

typedef VEC(struct host_idle_cause) host_idle_causes;

/* Returns the costliest few causes in `window`, or in the run's time at work if `window` is NULL. `usage` covers all of
 * the host's devices in that window, or is NULL to have it measured. */
host_idle_causes find_host_idle_causes(struct pool *pool, const struct host *host, const struct interval *window,
                                       const struct host_time_breakdown *breakdown);
