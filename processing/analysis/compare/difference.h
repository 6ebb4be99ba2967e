/* difference.h - how a run differs from its baseline. */
#pragma once

#include "processing/analysis/compare/run_stats.h"

/* A property of the environment in which the two runs differ. */
struct property_change {
    const char *key, *baseline, *value; /* "" where it is not stated */
};

struct run_difference {
    const struct run_stats *baseline, *run;
    struct change wall, device, split[SPLIT_COUNT], prefill, decode;
    struct host_change host; /* a host that slowed down more than the run as a whole */
    const char *verdict;     /* slower, faster, same (within noise) or unknown (no interval, or unlike steps) */
    const char *summary;
    const char *memory_source; /* measured, planned or NULL */
    double peak_bytes, baseline_peak_bytes;
    /* The change in memory is NaN if a peak is a lower bound. One exact peak still bounds the change on one side. */
    double change_bytes, change_low_bytes, change_high_bytes;
    bool peak_is_lower_bound, baseline_is_lower_bound;
    VEC(struct property_change) environment;
    text_list faults; /* each fails the gate: see faults.h */
    text_list notes;
};

struct run_difference *compare_runs(struct pool *pool, const struct run_stats *baseline, const struct run_stats *run);

/* These format a change as "+4.2%", and its interval as "+3.1% to +5.3%". An unknown interval gives "". */
const char *share_text(struct pool *pool, double share);
const char *share_interval_text(struct pool *pool, struct change change);
