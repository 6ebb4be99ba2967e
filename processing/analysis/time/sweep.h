/* sweep.h - one pass over a device's work that gives every instant to exactly one part.
 *
 * While work runs, the time goes to the first kind of work in the order of enum work_kind (derive/device_work.h).
 * While none runs, it goes to what the host was waiting for (derive/waits.h). So the parts of a window add up to its
 * length.
 *
 * The pass keeps running sums and reads them at the edges of the windows. Any number of windows therefore costs one
 * pass over the events and a sort of the edges. */
#pragma once

#include "processing/derive/waits.h"

enum time_part {
    PART_COMPUTE,
    PART_COMMUNICATION, /* not hidden by compute or by an op that copies, nor by a SparseCore's TensorCore */
    PART_COPY,          /* not hidden by compute, and for a memcpy not by communication either */
    PART_INPUT,         /* a device's infeed, or idle while the host waits for input */
    PART_COMPILE,       /* idle while the host compiles */
    PART_OTHER_IDLE,
    PART_UNRECORDED, /* the collector recorded nothing of the device */
    PART_COUNT
};

#define SHORTEST_GAP_PS ((int64_t)1000000)

struct time_split {
    int64_t parts_ps[PART_COUNT];
    int64_t drift_ps; /* what the device's own clock adds to the ops that start in the window */
    int64_t busy_ps;  /* the union of the device's work */
};

/* Returns a split for each of `windows`, which may overlap; there must be at least one. Adds to `gaps` the idle
 * times within `gap_window` that last SHORTEST_GAP_PS or more. `device` may have no tracks, and is then always idle. */
struct time_split *sweep_device(struct pool *pool, const struct host *host, const struct device *device,
                                const struct interval *windows, size_t window_count, struct interval gap_window,
                                interval_list *gaps);
