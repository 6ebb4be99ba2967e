/* figures.h - energy, power, heat and throttling, for each meter and for the run. Unknown is NaN or TIME_UNKNOWN. */
#pragma once

#include "processing/analysis/power/placement.h"

struct meter_row {
    const struct placed_meter *placed;
    const char *name, *log, *host, *device, *model, *status, *power_column;
    unsigned throttles;             /* a set of enum throttle */
    const char *throttle_causes;    /* their names, between spaces */
    const char *phases_unavailable; /* why it has no `communication_w`, or NULL */
    bool is_in_run;
    int64_t number, count;
    wide_t start_ps, end_ps; /* in the session's time, if it is placed */
    wide_t interval_ps, covered_ps, throttled_ps;
    double mean_w, min_w, peak_w, swing_w, limit_w, energy_j, energy_per_step_j, compute_w, communication_w;
    double mean_c, min_c, peak_c, swing_c, memory_peak_c, mean_mhz, min_mhz, max_mhz, memory_mean_mhz;
    double throttled_share, throttled_mhz, unthrottled_mhz;
};

struct power_step {
    const char *name;
    wide_t start_ps, duration_ps;
    double energy_j, mean_w;
};

/* The meters of the scope's devices, added up. */
struct power_run {
    size_t meter_count, device_count; /* the latter of the scope's accelerators, measured or not */
    bool is_whole;                    /* every device is measured, for nearly all of the window */
    struct interval window;
    double mean_w, min_w, peak_w, energy_j, energy_per_step_j, covered_share;
    VEC(struct power_step) steps; /* those that the readings cover */
};

struct power_figures {
    VEC(struct meter_row) rows;
    struct power_run run;
    text_list notes;
};

/* A meter that is placed is measured over the scope's window, or else from the first step or op to the last. Any other
 * is measured over its whole log. */
struct power_figures *power_measure(struct pool *pool, const struct selection *selection,
                                    const struct power_placement *placement);

/* meter_row.c. `window` is in the session's time, and is not used for a meter that is not placed. */
struct meter_row power_measure_meter(struct pool *pool, const struct placed_meter *placed, struct interval window);

/* phases.c: fills `compute_w`, `communication_w` and `phases_unavailable`. */
void power_measure_phases(struct pool *pool, struct meter_row *row);

/* Nanoseconds of a placed meter's own time. */
static inline int64_t meter_time_ns(const struct placed_meter *placed, wide_t session_ps)
{
    return (int64_t)(session_ps / 1000) - placed->shift_ns;
}
