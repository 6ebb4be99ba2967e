/* energy_counters.h - turns a TPU's counts of energy into readings of power.
 *
 * A count is the energy that one rail used during whatever carries the count: a span, or a whole plane. Counts on
 * instants are running totals if they always rise, and otherwise the energy since the previous instant. */
#pragma once

#include "processing/base/interval.h"
#include "processing/model/host.h"
#include "processing/model/power/power_log.h"

/* Returns no readings if the counter gives no power. Between two spans that carry a count, the power is 0. */
struct readings power_from_energy_counter(struct pool *pool, const struct track *counter);

/* Spreads a plane's total evenly over `window`, in the host's time. */
struct readings power_from_energy_total(struct pool *pool, double energy_nj, struct interval window);
