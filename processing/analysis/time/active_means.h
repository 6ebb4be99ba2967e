/* active_means.h - how the average device spent the time in which the run was at work. */
#pragma once

#include "processing/analysis/time/time_breakdown.h"

/* Means over the devices that set the run's pace. A device that only took a copy or two is left out. */
struct active_means {
    size_t device_count; /* 0 if nothing was at work, and then the other members are zero too */
    wide_t active_ps, busy_ps, parts_ps[PART_COUNT];
    bool has_untimed_loss; /* on any of the devices, so that the busy and the idle time are lower bounds */
    const struct device_time_breakdown *least_busy;
};

struct active_means active_means_of(const struct time_breakdown *breakdown);
