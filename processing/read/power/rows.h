/* rows.h - one pass over the rows of a piece of a log, which sorts their readings into meters. */
#pragma once

#include "processing/read/power/columns.h"
#include "processing/read/power/records.h"
#include "processing/read/power/stamp.h"
#include "processing/read/power/steady_clock.h"

enum { MAX_METERS = 4096 };

/* What a pass assumes about the log. If the result contradicts an assumption, the caller reads the log again. */
struct power_assumptions {
    bool is_day_first;
    size_t interleaved_devices; /* rows that name no device belong to this many devices in rotation; or 0 */
};

/* All that the earlier pieces of a log tell the next one. Reading a piece again from the same state gives the same
 * readings. Only `position` points to memory that can be freed. */
struct power_row_state {
    struct power_assumptions assumptions;
    struct record_position position;
    struct steady_clock steady;
    struct log_timestamp lone_time; /* from a line of its own, for the rows below it */
    const char *tool;
    enum log_clock clock;
    int64_t first_ns, last_ns;
    char decimal_mark;
    bool names_devices, has_ambiguous_date;
    size_t row_count, skipped_count, first_skipped_line;
    size_t cut_line;               /* the last line, if that line was cut short and left out; otherwise 0 */
    size_t least_size, least_tail; /* the least among the last cells of the rows, to tell a cell that was cut */
};

struct power_row_state power_row_state_new(struct power_assumptions assumptions);

/* A log has a series of readings for each gauge, and one of the instant power. */
enum { SERIES_COUNT = MEANS_INSTANT_POWER + 1 };

/* A meter whose readings have not been through readings_finish() yet. */
struct raw_meter {
    struct meter meter;
    uint64_t key; /* equal for one meter in all pieces */
    struct readings instant_power;
    const char *instant_column; /* or "" */
};

static inline struct readings *raw_meter_series(struct raw_meter *raw, int series)
{
    return series < GAUGE_COUNT ? &raw->meter.gauges[series] : &raw->instant_power;
}

/* What one piece holds. */
struct power_rows {
    VEC(struct raw_meter) meters;
    clock_changes changes;
    int64_t first_ns, last_ns;
    const char *bad_date; /* the error message if a date is invalid in the assumed order; otherwise NULL */
};

/* Reads all rows of a piece of text from tabular_decode(), and moves `state` past them. */
struct power_rows power_read_rows(struct pool *pool, struct str text, bool is_last, struct power_row_state *state);
