/* trend_metrics.h - the few figures of a session that a trend follows. They come from aggregates, so no host needs to
 * be loaded, unless a server's steps must be narrowed to one phase. The session's own pages get them from the same
 * code. */
#pragma once

#include <math.h>

#include "processing/analysis/time/time_breakdown.h"

struct trend_metrics {
    int64_t host_count, device_count, step_count;
    double recorded_s; /* since 1970; NaN if the capture's clock gives no date */
    enum step_source step_source;
    wide_t step_mean_ps, step_p50_ps; /* or TIME_UNKNOWN */
    double busy_share, peak_bytes, planned_bytes;
    double peak_is_lower_bound; /* see allocator_peaks_lower_bound() */
    const char *flaw;           /* why the figures may be off, or NULL */
};

/* The result points into no session. Its one text lives in `pool`. */
struct trend_metrics measure_trend_metrics(struct pool *pool, const struct selection *selection);

/* Returns when a host recorded, in seconds since 1970. Returns NaN if its clock counts from the start of the machine or
 * of the capture. */
double extent_date_s(const struct host_extent *extent);
