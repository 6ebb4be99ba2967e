/* lanes.h - the tile index: a track laid out in lanes (the rows of the timeline), each summarised for every zoom.
 *
 * The problem. A tile asks, for each of 1024 buckets of time, how many of a lane's events start in the bucket, which of
 * them is the longest, and how much of the bucket is covered. The slow, obvious answer visits every event:
 *
 *     for each event of the lane:
 *         bucket = the bucket in which the event starts
 *         bucket.count += 1;  bucket.longest = the longer of bucket.longest and the event
 *         add to the busy time of every bucket its overlap with the event
 *
 * tile_query.h gives the same answer from this index without visiting most events, and test_lanes.c compares the two.
 *
 * The index. Every run of 32 consecutive events of a lane has a block summary, every run of 32 such blocks has another,
 * and so on for six levels. Summaries add up, so the events of a bucket are covered by a few large blocks in the middle
 * and by smaller blocks and single events at the two edges:
 *
 *     level 1                  [--------------- 1024 ---------------]
 *     level 0          [32][32]                                      [32]
 *     events     ......                                                  ....
 *               |<------------------------ one bucket ---------------------->|
 *
 * Invariants.
 *   1. Each event is in exactly one lane, and a lane keeps the order of the track. A counter has one lane.
 *   2. The events of a lane never overlap. Their durations therefore add up to busy time, and only one event can cross
 *      the edge of a bucket.
 *   3. An event lies in a later lane than every event that contains it, down to a depth of 1024. An event that only
 *      overlaps another takes the first free lane; none is dropped.
 *   4. Only full blocks exist. The events after the last full block are scanned.
 *
 * Cost. Building takes two passes over the track. The blocks take about 1 byte for each event, and a track with several
 * lanes takes 4 more for the lists of members. A bucket that holds n events costs at most 62 steps for each of
 * log32(n) + 1 levels, and an empty bucket costs nothing.
 *
 * Ownership and threading. The first call of track_lanes() builds the index while other callers wait. The index belongs
 * to the track's pool and never changes, so any thread may read it without a lock. */
#pragma once

#include "processing/model/track.h"

enum { BLOCK_BITS = 5, BLOCK_EVENTS = 1 << BLOCK_BITS, BLOCK_LEVELS = 6 };

/* A block of level L summarises BLOCK_EVENTS^(L+1) consecutive events of a lane. */
struct block_summary {
    int64_t last_start_ps;
    union {
        struct { /* for spans */
            int64_t busy_ps, longest_ps;
            uint32_t longest; /* the index of the longest event; the earliest, if several tie */
        };
        struct { /* for the samples of a counter */
            double least, greatest;
        };
    };
};

struct lane {
    size_t count;
    uint32_t *members; /* indices on the track, ascending; NULL if the lane is the whole track */
    struct block_summary *blocks[BLOCK_LEVELS];
};

struct lanes {
    struct lane *items;
    size_t count;
    int64_t busy_ps; /* the time that any event of the track covers */
};

/* The index of a finished track, built on first use. */
const struct lanes *track_lanes(const struct track *track);

/* The index on the track of the event at position `at` of the lane. */
static inline uint32_t lane_member(const struct lane *lane, size_t at)
{
    return lane->members ? lane->members[at] : (uint32_t)at;
}

/* How many of the lane's events start before `time_ps`. */
size_t lane_count_before(const struct track *track, const struct lane *lane, int64_t time_ps);

struct lane_position {
    size_t lane, at;
};

/* The lane of an event, and its position there. This costs a binary search in each lane. */
struct lane_position lanes_locate(struct event_ref event);

/* The innermost event that contains `event`, or none. */
struct event_ref lanes_parent(struct event_ref event);

static inline void summary_add_span(struct block_summary *sum, uint32_t index, int64_t duration_ps)
{
    sum->busy_ps += duration_ps;
    /* A mask takes the place of a branch, because the processor cannot predict which event is the longest. */
    sum->longest ^= (sum->longest ^ index) & -(uint32_t)(duration_ps > sum->longest_ps);
    sum->longest_ps = MAX(sum->longest_ps, duration_ps);
}

static inline void summary_add_block(struct block_summary *sum, const struct block_summary *block)
{
    sum->busy_ps += block->busy_ps;
    sum->longest ^= (sum->longest ^ block->longest) & -(uint32_t)(block->longest_ps > sum->longest_ps);
    sum->longest_ps = MAX(sum->longest_ps, block->longest_ps);
}

/* A NaN, which stands where a log has no reading, leaves the range unchanged. */
static inline void summary_add_range(struct block_summary *sum, double least, double greatest)
{
    sum->least = MIN(least, sum->least);
    sum->greatest = MAX(greatest, sum->greatest);
}

#define SPAN_SUMMARY_EMPTY ((struct block_summary){.longest_ps = -1})
#define COUNTER_SUMMARY_EMPTY ((struct block_summary){.least = __builtin_inf(), .greatest = -__builtin_inf()})
