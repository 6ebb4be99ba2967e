/* stalls.h - tells a stall that happens once, which is an outlier, from stalls that recur, which are part of the run.
 *
 * A stall is a step that lies far above the median, measured in median absolute deviations. The slowest step is
 * an outlier if it is more than 3 standard deviations from the mean and no other step resembles it. The fastest step is
 * judged in the same way, so a session has at most two outliers.
 *
 * Stalls may come on a schedule, as a checkpoint at every 20th step does. A recording of 50 steps then holds two or
 * three, depending on where it began, and its plain mean would differ between equal runs. Such stalls are therefore
 * weighted to be exactly one step in 20. The cost is linear in the steps. */
#pragma once

#include "processing/analysis/compare/step_series.h"

/* Marks the outliers and a last step that is cut, and sets each step's `stall_ns`, `weight` and `is_scheduled`. The
 * series must be of one session, with its warm-up marked. */
void stalls_classify(struct pool *pool, struct step_series *series);

/* For the pooled steps of several sessions: keeps each outlier that resembles a stall in another session. Returns how
 * many it kept. */
size_t stalls_keep_recurring(struct step_series *series);
