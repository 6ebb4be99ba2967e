/* lane_layout.h - chooses the lane of each span of a track, in the track's order.
 *
 * A stack holds the end of the last event of each open lane. An event first pops the lanes that are over, and then
 * usually fits inside the innermost open event and takes the next lane. */
#pragma once

#include "processing/base/pool.h"

/* Nesting is kept exactly down to this depth. Deeper events take whichever lane is free first, which bounds the cost
 * of a track on which a million events overlap. */
enum { NESTED_LANES = 1024, STACK_SENTINELS = 3 };

struct lane_layout {
    struct pool *scratch;
    int64_t stack[STACK_SENTINELS + NESTED_LANES];
    VEC(int64_t) deep_ends;  /* for each lane beyond NESTED_LANES, the end of its last event */
    VEC(uint32_t) deep_heap; /* those lanes, with the earliest end on top */
    size_t open_count;       /* the lanes on the stack */
};

struct lane_layout *lane_layout_new(struct pool *scratch);

/* Fills `lanes` for the next `count` spans. */
void lane_layout_place(struct lane_layout *layout, const int64_t *starts, const int64_t *ends, size_t count,
                       uint32_t *lanes);
