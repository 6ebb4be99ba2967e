/* lane_layout.h - chooses the lane of each span of a track, in the track's order.
 *
 * The open lanes are a stack. An event first pops the lanes that are over, and then usually fits inside the innermost
 * open event and takes the next lane. Each entry of the stack is the lane's total for the run that is being built,
 * whose `last_end_ps` is kept from run to run. */
#pragma once

#include "processing/model/tiles/lane_runs.h"

/* Nesting is kept exactly down to this depth. Deeper events take whichever lane is free first, which bounds the cost
 * of a track on which a million events overlap. */
enum { NESTED_LANES = 1024 };

enum { MIN_FLAT_EVENTS = 16 }; /* for a stretch to be added at once; a power of two */

struct lane_layout {
    struct pool *scratch;
    /* A sentinel that never ends, and then lane 0 and each deeper one that has had an event. */
    VEC(struct lane_total) stack;
    size_t used;             /* the number of open lanes */
    int64_t overlap_end_ps;  /* the latest end of an event that did not simply fit inside the one before it */
    VEC(int64_t) deep_ends;  /* for each lane beyond NESTED_LANES, the end of its last event */
    VEC(uint32_t) deep_heap; /* those lanes, with the earliest end on top */
};

struct lane_layout lane_layout_new(struct pool *scratch);

HOT_INLINE struct lane_total *lane_layout_totals(const struct lane_layout *layout)
{
    return layout->stack.items + 1;
}

/* Returns the lane of any span, once the lanes that are over have been popped. The stack may move. */
size_t lane_layout_place(struct lane_layout *layout, int64_t start_ps, int64_t end_ps);

HOT_INLINE void add_one_by_one(struct lane_layout *layout, const struct event_block *block, size_t at, size_t end,
                               size_t block_first, uint32_t *lane_of)
{
    struct lane_total *top = layout->stack.items + layout->used, *last = &VEC_LAST(layout->stack);
    for (; at < end; at++) {
        int64_t start_ps = block->starts[at], end_ps = block->ends[at];
        while (top->last_end_ps <= start_ps)
            top--;
        if (UNLIKELY(top->last_end_ps < end_ps || top == last)) {
            layout->used = (size_t)(top - layout->stack.items);
            lane_of[at] = (uint32_t)lane_layout_place(layout, start_ps, end_ps);
            if (lane_of[at] < NESTED_LANES)
                lane_total_add_event(lane_layout_totals(layout) + lane_of[at], block, at, block_first + at);
            top = layout->stack.items + layout->used;
            last = &VEC_LAST(layout->stack);
            continue;
        }
        top++;
        lane_of[at] = top->lane;
        lane_total_add_event(top, block, at, block_first + at);
    }
    layout->used = (size_t)(top - layout->stack.items);
}

/* Like add_one_by_one(), for events of which none overlaps the one before it, and which follow an event in the top
 * lane. Returns false, having done nothing, unless they all fit in that lane. */
HOT_INLINE bool add_flat(struct lane_layout *layout, const struct event_block *block, size_t at, size_t end,
                         size_t block_first, uint32_t *restrict lane_of)
{
    struct lane_total *top = layout->stack.items + layout->used;
    uint32_t lane = top->lane;
    if (lane_of[at - 1] != lane || block->ends[end - 1] >= top[-1].last_end_ps)
        return false;
    int64_t busy_ps = 0, longest_ps = 0;
    for (size_t i = at; i < end; i++) {
        busy_ps += block->ends[i] - block->starts[i];
        longest_ps = MAX(longest_ps, block->ends[i] - block->starts[i]);
        lane_of[i] = lane;
    }
    if (longest_ps > top->longest_ps) {
        size_t longest = at;
        while (block->ends[longest] - block->starts[longest] < longest_ps)
            longest++;
        lane_total_set_longest(top, block, longest, block_first + longest);
    }
    top->busy_ps += (uint64_t)busy_ps;
    top->count += (uint32_t)(end - at);
    top->last_end_ps = block->ends[end - 1];
    return true;
}

/* A bit for each event of a block, after the first, that does not overlap the one before it. */
HOT_INLINE uint64_t lane_layout_find_flat(const struct event_block *block, size_t count)
{
    uint64_t overlaps = 1;
    for (size_t i = 1; i < count; i++)
        overlaps |= (uint64_t)(block->starts[i] - block->ends[i - 1]) >> 63 << i;
    return ~overlaps;
}

/* Places the events of a block from `at` up to `end`, and adds them to the totals of their lanes. `lane_of` receives
 * the lanes by position in the block, and `block_first` is the block's first index on its track. `flat` is from
 * lane_layout_find_flat(): most events of a device follow each other in one lane, and a long stretch of such events is
 * added at once. */
HOT_INLINE void lane_layout_add(struct lane_layout *layout, const struct event_block *block, size_t at, size_t end,
                                size_t block_first, uint32_t *lane_of, uint64_t flat)
{
    flat &= UINT64_MAX >> (BLOCK_EVENTS - end);
    uint64_t stretch_starts = flat;
    for (unsigned length = 1; length < MIN_FLAT_EVENTS; length *= 2)
        stretch_starts &= stretch_starts >> length;
    while (at < end) {
        uint64_t later = stretch_starts >> at >> 1;
        size_t from = later ? at + 1 + (size_t)__builtin_ctzll(later) : end;
        add_one_by_one(layout, block, at, from, block_first, lane_of);
        at = from;
        size_t to = later ? from + (size_t)__builtin_ctzll(~(flat >> from)) : from;
        if (later && add_flat(layout, block, from, to, block_first, lane_of))
            at = to;
    }
}
