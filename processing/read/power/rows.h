/* rows.h - one pass over a log's rows, which sorts their readings into meters. */
#pragma once

#include "processing/read/power/columns.h"

/* What a pass assumes about the log. If the result contradicts an assumption, the caller reads the log again. */
struct power_assumptions {
    bool is_day_first;
    size_t interleaved_devices; /* rows that name no device belong to this many devices in rotation; or 0 */
};

/* A meter whose readings have not been through readings_finish() yet. */
struct raw_meter {
    struct meter meter;
    size_t position; /* the order of the meter's first appearance in the log */
    struct readings instant_power;
    const char *instant_column;
};

struct power_rows {
    VEC(struct raw_meter) meters;
    const char *tool;
    enum log_clock clock;
    int64_t first_ns, last_ns;
    bool names_devices, has_ambiguous_date;
    const char *bad_date; /* the error message if a date is invalid in the assumed order; otherwise NULL */
    size_t cut_line;      /* the last line, if that line was cut short and left out; otherwise 0 */
    size_t skipped_count, first_skipped_line;
};

/* Reads all rows of text from tabular_decode(). */
struct power_rows power_read_rows(struct pool *pool, struct str text, struct power_assumptions assumptions);
