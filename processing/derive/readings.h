/* readings.h - sums and means of readings over time. */
#pragma once

#include "processing/model/power_log.h"

/* [start, end), in the readings' own time. */
struct span {
    int64_t start_ns, end_ns;
};

#define ALL_TIME ((struct span){INT64_MIN, INT64_MAX})

struct reading_figures {
    double integral;          /* of the value over seconds */
    double mean, least, most; /* NaN without any reading. The mean is over time, if they cover any. */
    int64_t covered_ns;
    size_t count; /* of those taken within the span */
};

struct reading_figures readings_measure(const struct readings *readings, struct span span);

/* Those that hold within the span, with the first moved to its start, and all by `shift_ns`. */
struct readings readings_cut(struct pool *pool, const struct readings *readings, struct span span, int64_t shift_ns);

/* Their sum or, with `as_sets`, their union. It is NaN wherever one of them is. count > 0. */
struct readings readings_combine(struct pool *pool, const struct readings *parts, size_t count, bool as_sets);

/* How long the value at `at` holds within the span. */
static inline int64_t readings_held_ns(const struct readings *readings, size_t at, struct span span)
{
    if (at + 1 == readings->count)
        return 0;
    int64_t start_ns = MAX(readings->times_ns[at], span.start_ns),
            end_ns = MIN(readings->times_ns[at + 1], span.end_ns);
    return end_ns > start_ns ? end_ns - start_ns : 0;
}
