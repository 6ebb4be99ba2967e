/* power_metrics.h - energy and power, for each meter and for the whole run. Unknown values are NaN or TIME_UNKNOWN. */
#pragma once

#include "processing/analysis/power/meter_row.h"

struct power_step {
    const char *name, *id;
    wide_t start_ps, duration_ps;
    double energy_j, mean_w;
};

/* The sum over the selected devices, with one meter for each. */
struct power_run {
    size_t meter_count, device_count; /* `device_count` is of the selected accelerators, measured or not */
    bool is_lower_bound;              /* the capture counts energy only during some events */
    bool is_whole;                    /* every device is measured, for nearly all of the window */
    struct interval window;
    double mean_w, min_w, peak_w, energy_j, energy_per_step_j, covered_share;
    VEC(struct power_step) steps; /* the steps that the readings cover */
};

struct power_metrics {
    VEC(struct meter_row) rows;
    struct power_run run;
    text_list notes;
};

/* A meter that is aligned with the capture is measured over the selection's window or, without one, from the first step
 * or op to the last. Any other meter is measured over its whole log. */
struct power_metrics *power_measure(struct pool *pool, const struct selection *selection,
                                    const struct power_alignment *alignment);

/* The mean power of all selected devices together. Returns NaN unless the run is measured whole. */
double power_mean_watts(struct pool *pool, const struct selection *selection, const struct power_alignment *alignment);
