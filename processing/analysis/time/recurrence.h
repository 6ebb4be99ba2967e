/* recurrence.h - how often the gaps of one cause come back. */
#pragma once

#include "processing/analysis/time/time_breakdown.h"

enum recurrence_kind {
    RECURRENCE_ONCE,
    RECURRENCE_MOSTLY_ONCE, /* there are several gaps, but only one is long */
    RECURRENCE_IRREGULAR,   /* also for gaps that come in some of the steps, in no pattern */
    RECURRENCE_PERIODIC,    /* in every step, in every Nth step, or at a steady period */
    RECURRENCE_KIND_COUNT
};

#define RECURS_NEVER "once"
#define RECURS_BRIEFLY "mostly in one gap"

struct recurrence {
    enum recurrence_kind kind;
    const char *text; /* such as "every 4 steps" */
    wide_t period_ps; /* TIME_UNKNOWN unless the gaps are evenly spaced */
};

/* `gaps` are the long gaps of a cause on one host, in order and in that host's time. `all_count` counts all gaps of the
 * cause, on every host. A pattern in the steps is preferred to a period in time. */
struct recurrence recurrence_find(struct pool *pool, const struct host_time_breakdown *host, interval_list gaps,
                                  size_t all_count);
