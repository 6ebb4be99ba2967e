/* steady_clock.h - undoes the changes of daylight saving time in a log of local times.
 *
 * A change shows as a step of an hour, or of half an hour on Lord Howe Island, plus about one usual interval, across a
 * whole hour of the night. Any other step is a pause or a disorder of the rows, and is left as it is. */
#pragma once

#include "processing/model/power/power_log.h"

/* A zeroed clock has seen no row. */
struct steady_clock {
    int64_t written_ns;    /* the latest row's time, as it is written */
    int64_t usual_step_ns; /* the longest of the recent short steps forward; 0 before the first */
    int64_t added_ns;      /* to written times, to make them steady */
    uint64_t meter;        /* the key of the latest row's meter */
    bool has_row, alternates_meters;
};

/* Returns the steady time of the next row, and adds any change of the clock to `changes`. */
int64_t steady_clock_advance(struct pool *pool, struct steady_clock *clock, int64_t written_ns, uint64_t meter,
                             clock_changes *changes);
