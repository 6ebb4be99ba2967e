/* gate.h - decides, for continuous integration, whether a run is slower than its baseline by more than a limit.
 *
 * Comparing two means with a limit would make the result flip with the noise. The gate uses the 95% interval of the
 * relative change in mean step time instead, and has three outcomes: it fails if the whole interval lies above the
 * limit, passes if none of it does, and is otherwise undecided. A run that is exactly at the limit thus fails about one
 * time in forty, and a noisy measurement neither fails nor passes.
 *
 * The interval is built in three stages:
 *   1. Each run's mean is taken over its kept steps, without warm-up and outliers (step_series.h). Its standard error
 *      treats those steps as independent. With repeats, the error between the sessions' means is used if that gives a
 *      wider interval.
 *   2. The runs may differ in variance and in length, so the degrees of freedom are Welch's.
 *   3. The change is a ratio whose denominator is uncertain too, so its interval is Fieller's. That interval is not
 *      symmetric, and has no upper end if the baseline cannot be told from 0 (change_between() in statistics.h).
 *
 * Step times that drift are not independent, and then the interval is too narrow. The run gets a note that says so. */
#pragma once

#include "processing/base/pool.h"

struct run_difference;

enum gate { GATE_PASSED, GATE_UNDECIDED, GATE_FAILED };

/* `limit` is a share of the baseline's step time: 0.05 allows 5%. */
enum gate gate_of(const struct run_difference *difference, double limit);

const char *gate_name(enum gate gate);

/* States the outcome and the interval behind it. */
const char *gate_sentence(struct pool *pool, const struct run_difference *difference, double limit);
