/* host_paces.h - the step time of each host of a run.
 *
 * A run's step time is a mean over its hosts. Hosts that wait for each other all have that step time. Hosts that do not
 * may differ, and the mean then dilutes a change in one of them.
 *
 * Two runs' hosts are paired by their order of speed, because a job may be given other machines each time. That also
 * keeps the slowest of many equal hosts from looking slower by chance. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/compare/statistics.h"

struct host_pace {
    const char *label;
    struct estimate step; /* in nanoseconds, over the host's own kept steps */
};

/* The slowest host comes first. */
typedef VEC(struct host_pace) host_pace_list;

/* Measures the hosts that have steps. The list is empty for a single host. `warmup` is NaN for the default. */
host_pace_list host_paces_measure(struct pool *pool, struct reduction *reduction, double warmup);

/* Pools the paces of a run's repeats. `weights` are the repeats' numbers of kept steps. */
host_pace_list host_paces_merge(struct pool *pool, const host_pace_list *repeats, const double *weights, size_t count);

struct host_change {
    const struct host_pace *baseline, *run; /* NULL if no host stands out */
    struct change change;
};

/* Returns the host that slowed down most, among those that are significantly slower and that slowed down by at least
 * one point more than `whole`, which is the change of the mean over hosts. */
struct host_change host_paces_compare(host_pace_list baseline, host_pace_list run, struct change whole);
