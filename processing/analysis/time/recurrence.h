/* recurrence.h - how often the gaps of one cause come back. */
#pragma once

enum recurrence_kind {
    RECURRENCE_ONCE,
    RECURRENCE_MOSTLY_ONCE, /* there are several gaps, but only one is long */
    RECURRENCE_IRREGULAR,   /* also for gaps that come in some of the steps, in no pattern */
    RECURRENCE_PERIODIC,    /* in every step, in every Nth step, or at a steady period */
    RECURRENCE_KIND_COUNT
};

#define RECURS_NEVER "once"
#define RECURS_BRIEFLY "mostly in one gap"
