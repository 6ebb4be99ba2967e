/* phases.h - a device's power while it computes, against its power while it only communicates.
 *
 * A reading reflects the time before it, and stands for the time after it. So a reading counts for a phase only if that
 * phase fills nearly all the time from the previous reading to the next. */
#pragma once

#include "processing/analysis/power/meter_row.h"

/* Fills the row's `compute_w`, `communication_w` and `phases_unavailable`. It takes a pass over the device's events. */
void power_measure_phases(struct pool *pool, struct meter_row *row);
