/* sweep.h - one pass over a device's work that gives every instant to exactly one part. */
#pragma once

#include "processing/derive/waits.h"

enum part {
    PART_COMPUTE,
    PART_COMMUNICATION,
    PART_COPY,
    PART_INPUT,
    PART_COMPILE,
    PART_OTHER_IDLE,
    PART_UNRECORDED,
    PART_COUNT
};

#define SHORTEST_GAP_PS ((int64_t)1000000)

struct time_split {
    int64_t parts_ps[PART_COUNT];
    int64_t drift_ps; /* what the device's own clock adds to the ops that start in the window */
    int64_t busy_ps;  /* the union of the device's work */
};

/* Splits each of `windows`, which may overlap. Adds to `gaps` the idle times within `gap_window` that last
 * SHORTEST_GAP_PS or more. `device` may have no tracks. */
struct time_split *sweep_device(struct pool *pool, const struct host *host, const struct device *device,
                                const struct interval *windows, size_t window_count, struct interval gap_window,
                                interval_list *gaps);
