/* rows.h - one pass over a log's rows, which sorts their readings into meters. */
#pragma once

#include "processing/read/power/columns.h"

/* What a pass takes for granted. A log that does not bear it out is read again. */
struct power_premises {
    bool is_day_first;
    size_t devices_in_turn; /* rows that name no device belong to this many, one after another; or 0 */
};

/* The gauges are not finished. */
struct raw_meter {
    struct meter meter;
    size_t position; /* in the log */
    struct readings instant_power;
    const char *instant_column;
};

struct power_rows {
    VEC(struct raw_meter) meters;
    const char *tool;
    enum log_clock clock;
    int64_t first_ns, last_ns;
    bool names_devices, has_order;
    const char *bad_date; /* a sentence, if a date cannot be read in the order that was taken */
    size_t cut_line;      /* that was left out, or 0 */
    size_t skipped_count, first_skipped_line;
};

/* `text` is from tabular_decode(). */
struct power_rows power_read_rows(struct pool *pool, struct str text, struct power_premises premises);
