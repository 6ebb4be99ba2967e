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
};

struct lane_layout *lane_layout_new(struct pool *scratch);

HOT_INLINE int64_t *lane_layout_bottom(struct lane_layout *layout)
{
    return layout->stack + STACK_SENTINELS;
}

/* The part of lane_layout_place() that is not inlined. `used` is the number of lanes on the stack. */
size_t lane_layout_place_overlap(struct lane_layout *layout, size_t used, int64_t start_ps, int64_t end_ps);

/* Pops the lanes whose last event is over by `start_ps`. The first three are popped without a branch, because the
 * processor cannot predict how many events end before the next starts. */
HOT_INLINE int64_t *release_lanes(int64_t *top, int64_t start_ps)
{
    size_t one = top[-1] <= start_ps, two = one & (top[-2] <= start_ps), three = two & (top[-3] <= start_ps);
    top -= one + two + three;
    while (UNLIKELY(top[-1] <= start_ps))
        top--;
    return top;
}

/* Returns the lane of the next span. `*top` is the top of the stack, which starts at lane_layout_bottom(). The caller
 * keeps it, so that it can stay in a register. */
HOT_INLINE size_t lane_layout_place(struct lane_layout *layout, int64_t **top, int64_t start_ps, int64_t end_ps)
{
    int64_t *bottom = lane_layout_bottom(layout), *next = release_lanes(*top, start_ps);
    size_t lane = (size_t)(next - bottom);
    if (UNLIKELY(next[-1] < end_ps || lane == NESTED_LANES)) {
        lane = lane_layout_place_overlap(layout, lane, start_ps, end_ps);
        *top = lane < NESTED_LANES ? MAX(next, bottom + lane + 1) : next;
    } else {
        *next = end_ps;
        *top = next + 1;
    }
    return lane;
}
