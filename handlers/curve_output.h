/* curve_output.h - writes a counter as a curve, with one point for each range of samples. */
#pragma once

#include "processing/analysis/timeline/curve.h"
#include "processing/base/json_writer.h"
#include "processing/model/session.h"

/* Writes `times_ns` and `counts`: the time of each range's first sample, and the number of its samples. */
void write_curve_times(struct buffer *out, const struct track *counter, sample_ranges ranges,
                       const struct session_host *member);

/* Writes an object with the arrays `min`, `max` and `last`, or null if `counter` is NULL. */
void write_curve_values(struct buffer *out, const char *key, const struct track *counter, sample_ranges ranges);
