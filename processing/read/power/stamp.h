/* stamp.h - dates and times, as logs and spreadsheets spell them. */
#pragma once

#include "processing/model/power_log.h"

struct stamp {
    enum log_clock clock;
    int64_t time_ns;
    bool has_order; /* its date means another day, or none, if the day and the month change places */
};

/* A bare number counts from 1970 if it is large, and else is elapsed time in `unit_ns`, or seconds for 0. False if the
 * text is no time, or none from 1970 to 2099; `has_order` is set even so. */
bool stamp_parse(const char *text, int64_t unit_ns, bool is_day_first, struct stamp *stamp);

/* All of `text`, such as "UTC", "+02:00", "-0700" or "UTC+5:30". */
bool stamp_parse_zone(const char *text, int64_t *zone_ns);
