/* gate.h - decides, for continuous integration, whether a run is slower than its baseline by more than a limit.
 *
 * The gate never passes what it has not seen, so any fault of the two runs fails it (faults.h). Otherwise it compares
 * the 95% interval of the relative change in mean step time with the limit. Only an interval on one side of the limit
 * decides. If the interval holds the limit, or there is none, the gate is undecided and says how many more steps would
 * decide. A host that is over the limit is judged in place of the mean over hosts (host_paces.h).
 *
 * The interval is built in three stages:
 *   1. Each run's mean is taken over its kept steps, without warm-up and outliers (step_series.h). Its standard error
 *      allows for stalls on a schedule (stalls.h) and for steps that depend on their neighbours. With repeats, the
 *      error between the sessions' means is used if that gives a wider interval.
 *   2. The runs may differ in variance and in length, so the degrees of freedom are Welch's.
 *   3. The change is a ratio whose denominator is uncertain too, so its interval is Fieller's. That interval is not
 *      symmetric, and has no upper end if the baseline cannot be told from 0 (change_between() in statistics.h). */
#pragma once

#include "processing/base/pool.h"

struct run_difference;

enum gate { GATE_PASSED, GATE_UNDECIDED, GATE_FAILED };

/* In all these functions, `limit` is a share of the baseline's step time: 0.05 allows 5%. */
enum gate gate_of(const struct run_difference *difference, double limit);

/* A build has to stop or go on even if the gate is undecided. It then stops if the best estimate is over the limit. */
bool gate_stops_build(const struct run_difference *difference, double limit);

/* Returns how many more kept steps in each run would put the interval on one side of the limit, if the means stayed
 * as they are. That is 0 if the interval is there already, and NaN if there is a fault or no number would do. */
double gate_more_steps(const struct run_difference *difference, double limit);

const char *gate_name(enum gate gate);

/* States the outcome and its reasons. */
const char *gate_sentence(struct pool *pool, const struct run_difference *difference, double limit);
