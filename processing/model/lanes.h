/* lanes.h - a track laid out in rows, with an index for summarising a row at any zoom.
 *
 * Events of one lane never overlap. An event lies below the events that contain it; one that only overlaps another
 * takes the first free lane. A counter has one lane. Built on first use, then immutable. */
#pragma once

#include "processing/model/track.h"

enum { BLOCK_BITS = 5, BLOCK_EVENTS = 1 << BLOCK_BITS, BLOCK_LEVELS = 6 };

/* A block of level L sums up BLOCK_EVENTS^(L+1) events. Only full blocks exist. */
struct block_summary {
    int64_t last_start_ps;
    union {
        struct {
            int64_t busy_ps, longest_ps;
            uint32_t longest; /* the earliest, if several tie */
        };
        struct {
            double least, greatest;
        };
    };
};

struct lane {
    size_t count;
    uint32_t *members; /* positions on the track, ascending; NULL if the lane is the whole track */
    struct block_summary *blocks[BLOCK_LEVELS];
};

struct lanes {
    struct lane *items;
    size_t count;
    int64_t busy_ps; /* the union of the track's events */
};

const struct lanes *track_lanes(const struct track *track);

static inline uint32_t lane_member(const struct lane *lane, size_t at)
{
    return lane->members ? lane->members[at] : (uint32_t)at;
}

/* How many of the lane's events start before `time_ps`. */
size_t lane_count_before(const struct track *track, const struct lane *lane, int64_t time_ps);

struct lane_position {
    size_t lane, at;
};

struct lane_position lanes_locate(struct event_ref event);

/* The innermost event that contains `event`, or none. */
struct event_ref lanes_parent(struct event_ref event);

static inline void summary_add_span(struct block_summary *sum, uint32_t index, int64_t duration_ps)
{
    sum->busy_ps += duration_ps;
    /* With a mask, since compilers would branch, and which event is the longest cannot be predicted. */
    sum->longest ^= (sum->longest ^ index) & -(uint32_t)(duration_ps > sum->longest_ps);
    sum->longest_ps = MAX(sum->longest_ps, duration_ps);
}

static inline void summary_add_block(struct block_summary *sum, const struct block_summary *block)
{
    sum->busy_ps += block->busy_ps;
    sum->longest ^= (sum->longest ^ block->longest) & -(uint32_t)(block->longest_ps > sum->longest_ps);
    sum->longest_ps = MAX(sum->longest_ps, block->longest_ps);
}

/* NaN, which stands where a log has no reading, adds nothing. */
static inline void summary_add_range(struct block_summary *sum, double least, double greatest)
{
    sum->least = MIN(least, sum->least);
    sum->greatest = MAX(greatest, sum->greatest);
}

#define SPAN_SUMMARY_EMPTY ((struct block_summary){.longest_ps = -1})
#define COUNTER_SUMMARY_EMPTY ((struct block_summary){.least = __builtin_inf(), .greatest = -__builtin_inf()})
