/* curves.h - counters as curves. Each function writes members of the open object. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/timeline/curve.h"

/* The parameter `buckets`. */
size_t request_buckets(const struct request *request);

/* `times_ns` and `counts`: the time of each range's first sample, and how many it has. */
void write_curve_times(struct buffer *out, const struct track *counter, sample_ranges ranges, int64_t offset_ps);

/* An object of `min`, `max` and `last`, each with a value for each range; null for no counter. */
void write_curve_values(struct buffer *out, const char *key, const struct track *counter, sample_ranges ranges);
