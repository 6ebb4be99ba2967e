/* readings.h - integrals, slices and sums of readings over time.
 *
 * A reading holds until the next one, and NaN marks a time without readings (see model/power/power_log.h). */
#pragma once

#include "processing/model/power/power_log.h"

struct reading_stats readings_measure(const struct readings *readings, struct interval_ns range);

/* Adds the statistics of other readings, which cover another time. */
void reading_stats_add(struct reading_stats *stats, struct reading_stats other);

/* Adds how the range divides into throttled and other time to `stats`. */
void readings_measure_throttling(const struct meter *meter, struct interval_ns range, struct throttle_stats *stats);

/* Copies the readings that hold within the range, and adds `shift_ns` to their times. The first is moved up to the
 * range's start, and a NaN at the range's end closes the last. */
struct readings readings_slice(struct pool *pool, const struct readings *readings, struct interval_ns range,
                               int64_t shift_ns);

/* Adds up one or more series, or with `as_sets` takes the union of their bits. The result is NaN wherever any of them
 * is. A single series is returned without being copied. */
struct readings readings_combine(struct pool *pool, const struct readings *parts, size_t count, bool as_sets);

/* How long the reading at position `at` holds within the range. */
static inline int64_t readings_held_ns(const struct readings *readings, size_t at, struct interval_ns range)
{
    if (at + 1 == readings->count)
        return 0;
    int64_t start_ns = MAX(readings->times_ns[at], range.start_ns),
            end_ns = MIN(readings->times_ns[at + 1], range.end_ns);
    return end_ns > start_ns ? end_ns - start_ns : 0;
}
