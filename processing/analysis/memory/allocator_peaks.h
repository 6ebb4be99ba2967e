/* allocator_peaks.h - the most memory that any allocator of a selection had in use. */
#pragma once

#include <math.h>

#include "processing/aggregate/reduce.h"

/* The peak of the fullest allocator of each kind; NaN where there is no such allocator. */
struct allocator_peaks {
    double device_bytes, host_bytes;
    bool device_omits_earlier, host_omits_earlier; /* some allocator of the kind does, so the peak is a lower bound */
};

extern const struct host_aggregate_type allocator_peaks_aggregate;

struct allocator_peaks reduce_allocator_peaks(struct reduction *reduction);

/* The run's peak. Host memory counts only if the run computes on the CPU. */
static inline double allocator_peaks_bytes(struct allocator_peaks peaks, bool runs_on_cpu)
{
    return isnan(peaks.device_bytes) && runs_on_cpu ? peaks.host_bytes : peaks.device_bytes;
}

/* 1 if allocator_peaks_bytes() is only a lower bound, 0 if it is exact, and NaN if it is unknown. */
static inline double allocator_peaks_lower_bound(struct allocator_peaks peaks, bool runs_on_cpu)
{
    if (isnan(allocator_peaks_bytes(peaks, runs_on_cpu)))
        return NAN;
    return isnan(peaks.device_bytes) ? peaks.host_omits_earlier : peaks.device_omits_earlier;
}
