/* readings.h - integrals, slices and sums of readings over time.
 *
 * A reading holds until the next one, and NaN marks a time without readings (see model/power_log.h). */
#pragma once

#include "processing/model/power_log.h"

/* A half-open range in the readings' own time. Logs count nanoseconds since 1970, which picoseconds in a struct
 * interval could not hold. */
struct interval_ns {
    int64_t start_ns, end_ns;
};

#define ALL_TIME_NS ((struct interval_ns){INT64_MIN, INT64_MAX})

struct reading_stats {
    double integral;          /* of the value over seconds */
    double mean, least, most; /* NaN without readings; the mean is weighted by time if they cover any */
    int64_t covered_ns;
    size_t count; /* of readings taken within the range */
};

struct reading_stats readings_measure(const struct readings *readings, struct interval_ns range);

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
