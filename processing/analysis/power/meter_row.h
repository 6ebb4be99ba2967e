/* meter_row.h - the power, temperature, clocks and throttling of one meter over a window. */
#pragma once

#include "processing/analysis/power/alignment.h"

/* Unknown values are NaN or TIME_UNKNOWN. */
struct meter_row {
    const struct aligned_meter *aligned;
    const char *id, *name, *log, *host, *device, *model, *status, *power_column;
    unsigned throttles;                 /* a set of enum throttle */
    const char *throttle_causes;        /* the names of those causes, between spaces */
    const char *phases_unavailable;     /* why it has no `communication_w`, or NULL */
    const char *track_ids[GAUGE_COUNT]; /* of the timeline's tracks; NULL for a gauge that has none */
    bool is_in_run;                     /* it counts toward the whole run's power */
    int64_t number, count;
    wide_t start_ps, end_ps; /* in the session's time, if the meter is aligned */
    wide_t interval_ps, covered_ps, throttled_ps;
    double mean_w, min_w, peak_w, swing_w, limit_w, energy_j, energy_per_step_j, compute_w, communication_w;
    double mean_c, min_c, peak_c, swing_c, memory_peak_c, mean_mhz, min_mhz, max_mhz, memory_mean_mhz;
    double throttled_share, throttled_mhz, unthrottled_mhz;
};

/* `window` is in the session's time, and is ignored for a meter that is not aligned with the capture. The members on
 * steps and phases are left unknown. */
struct meter_row power_measure_meter(struct pool *pool, const struct aligned_meter *aligned, struct interval window);
