/* meter_sums.h - the running statistics of a log's meters, to which the log's pieces are added one by one.
 *
 * A reading holds until the next, which may be in another piece. So each series keeps its earliest and its latest
 * reading, and a piece that lies wholly after or before them is measured together with that reading. */
#pragma once

#include "processing/read/power/rows.h"

struct series_sums {
    struct reading_stats stats;
    int64_t first_ns, last_ns;
    double first_value, last_value;
    int64_t interval_ns, tick_ns; /* as in struct readings, for the piece with the most readings */
    size_t most_readings;
};

struct meter_sums {
    struct raw_meter raw; /* without readings */
    struct series_sums series[SERIES_COUNT];
    struct throttle_stats throttling;
    size_t position; /* the order of the meter's first appearance in the log */
};

struct log_sums {
    VEC(struct meter_sums) meters;
    bool is_disordered; /* pieces overlap in time, so only counts, plain sums and extremes are right */
};

/* Adds a piece, whose readings are finished in `scratch` on the way. */
void log_sums_add(struct pool *pool, struct pool *scratch, struct log_sums *sums, struct power_rows *rows,
                  bool is_timed);

struct log_sums log_sums_copy(struct pool *pool, const struct log_sums *sums);

/* Orders the meters by machine, then by number, then by their first appearance. */
void log_sums_sort(struct log_sums *sums);

/* The series from which a gauge is read. */
int meter_sums_series_of(const struct meter_sums *sums, enum gauge gauge, bool is_timed);

/* The meter with its totals, and without readings. What depends on the readings' order is unknown if `is_disordered`.
 */
struct meter meter_sums_finish(struct pool *pool, const struct meter_sums *sums, bool is_timed, bool is_disordered);
