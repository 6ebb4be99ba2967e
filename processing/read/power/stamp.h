/* stamp.h - dates and times, as logs and spreadsheets spell them. */
#pragma once

#include "processing/model/power/power_log.h"

struct log_timestamp {
    enum log_clock clock;
    int64_t time_ns;
    bool has_ambiguous_date; /* swapping the day and the month gives another date, or an invalid one */
};

/* A bare number counts from 1970 if it is large. Otherwise the number is elapsed time in units of `unit_ns`, where 0
 * means seconds. Returns false unless the text is a time from 1970 to 2099; `has_ambiguous_date` is set in either case.
 */
bool timestamp_parse(const char *text, int64_t unit_ns, bool is_day_first, struct log_timestamp *stamp);

/* Parses a text that is wholly a time zone, such as "UTC", "+02:00", "-0700" or "UTC+5:30". */
bool stamp_parse_zone(const char *text, int64_t *zone_ns);
