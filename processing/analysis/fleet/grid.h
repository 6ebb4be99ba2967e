/* grid.h - every chosen device by every step: the figures behind the steps of both pages and the heat map. */
#pragma once

#include "processing/analysis/fleet/meetings.h"

enum measure {
    MEASURE_LATE,
    MEASURE_WAITING,
    MEASURE_WORK,
    MEASURE_EXPOSED,
    MEASURE_TOTAL,
    MEASURE_STEP,
    MEASURE_COUNT
};

struct grid_cell {
    int64_t ps[MEASURE_COUNT]; /* the step's length is 0 where the device lacks the step */
};

struct grid_device {
    const struct fleet_host *host;
    uint32_t number;
    bool leads;
    struct grid_cell whole;
    struct grid_cell *steps; /* by the host's steps */
};

/* The same step on all hosts. */
struct grid_column {
    const char *name;
    struct interval window; /* in the session's time */
};

struct grid {
    VEC(struct grid_device) devices; /* by host */
    VEC(struct grid_column) columns; /* in time order */
    ptrdiff_t **column_numbers;      /* by host of the fleet and its step; -1 outside the scope */
    bool knows_waits;                /* some call has other members */
};

struct grid *grid_build(struct pool *pool, const struct fleet *fleet);
