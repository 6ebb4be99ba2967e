/* lanes.h - the tile index: a track laid out in lanes (the rows of the timeline), and summarised for every zoom.
 *
 * The problem. A tile asks, for each of 1024 buckets of time and each lane, how many events start in the bucket, which
 * of them is the longest, and how much of the bucket is covered. The slow, obvious answer visits every event:
 *
 *     for each event of the track:
 *         bucket = the bucket of the event's lane in which the event starts
 *         bucket.count += 1;  bucket.longest = the longer of bucket.longest and the event
 *         add to the busy time of every bucket of the lane its overlap with the event
 *
 * tile_query.h gives the same answer from this index without reading most events, and test_lanes.c compares the two.
 *
 * The index. The track is cut into runs of consecutive events. A run has a total for each lane that occurs in it. Every
 * 16 runs make a run of the next level. Totals add up, so a bucket is covered by a few long runs in the middle and by
 * shorter ones at its sides. Only a run of level 0 that straddles the bucket's edge is read event by event:
 *
 *     level 1                  [------------ 16 runs ------------]
 *     level 0          [--][--]                                   [---]
 *     events     ......                                                ....
 *               |<---------------------- one bucket ---------------------->|
 *
 * A run ends early where an edge is likely to fall. One such place is a pause that is long for its track. The others,
 * on a dense track, are the edges of the 8,192 equal parts of the host's time. Those are the edges of all buckets down
 * to level 3 when the host is shown alone, so the picture of a whole capture reads only those runs of such a track
 * that are too short to keep totals. Runs follow the track and not the lane, because the events of all lanes are
 * decoded together.
 *
 * Invariants.
 *   1. Each event is in exactly one lane.
 *   2. The events of a lane never overlap. Their durations therefore add up to busy time, and only one event of a lane
 *      can cross the edge of a bucket.
 *   3. An event lies in a later lane than every event that contains it, down to a depth of 1024. An event that only
 *      overlaps another takes the first free lane; none is dropped.
 *
 * Cost. Building takes one pass over the track. An event's lane takes as many bits as the deepest lane of its run
 * needs, which is none on a flat track. A run keeps its totals only if it has several events for each, so the totals
 * take less than a byte for each event on most tracks, and never more than a few.
 *
 * Ownership and threading. The first call of track_lanes() builds the index while other callers wait. The index belongs
 * to the track's pool, holds no pointer but its arrays and never changes, so any thread may read it without a lock. */
#pragma once

#include "processing/base/decimal.h"
#include "processing/base/word.h"
#include "processing/model/track.h"

enum { RUN_FANOUT_BITS = 4, RUN_FANOUT = 1 << RUN_FANOUT_BITS, RUN_LEVELS = 7 };

/* Some events of one lane. The members that change at every event lie apart, because compilers join the stores of
 * neighbours into a vector store, from which the next event's loads are slow. */
struct lane_total {
    int64_t busy_ps;
    int64_t longest_ps, longest_start_ps; /* of the longest event; the earliest, if several tie */
    int64_t last_end_ps;
    uint32_t longest, longest_label; /* its index and the id of its label */
    uint32_t lane, count;
};

struct event_run {
    int64_t first_start_ps, last_start_ps;
    uint64_t lanes_at;         /* on level 0, the byte of `packed_lanes` at which the lanes of its events begin */
    uint32_t first, end;       /* indices on the track */
    uint64_t totals_at : 42;   /* the byte of `totals` at which its own begin */
    uint64_t total_count : 16; /* 0 if the run keeps no totals */
    uint64_t lane_bits : 6;    /* enough for its deepest lane */
};

struct lanes {
    size_t count;    /* at least 1 */
    int64_t busy_ps; /* the time that any event of the track covers */
    unsigned level_count;
    VEC(struct event_run) levels[RUN_LEVELS];
    VEC(uint8_t) totals;       /* see lane_total_pack(); padded like `packed_lanes` */
    VEC(uint64_t) label_bits;  /* a bit for each label id that occurs; empty if the track is short */
    VEC(uint8_t) packed_lanes; /* padded, so that eight bytes can be read anywhere */
};

/* Edge `number` of 2^`bits` equal parts of the times from 0 to `duration_ps` inclusive. */
static inline int64_t grid_edge_ps(int64_t duration_ps, unsigned bits, wide_t number)
{
    return (int64_t)((number * (duration_ps + 1) + ((wide_t)1 << bits) - 1) >> bits);
}

/* The index of a finished track, built on first use. A counter has one lane and no runs. */
const struct lanes *track_lanes(const struct track *track);

/* Reads the lanes of the events of one run of level 0, in order. */
struct lane_reader {
    const uint8_t *bytes;
    size_t bit, bits;
    uint64_t mask;
};

HOT_INLINE struct lane_reader lane_reader_at(const struct lanes *lanes, const struct event_run *run, size_t index)
{
    return (struct lane_reader){lanes->packed_lanes.items + run->lanes_at, (index - run->first) * run->lane_bits,
                                run->lane_bits, ((uint64_t)1 << run->lane_bits) - 1};
}

HOT_INLINE size_t lane_reader_next(struct lane_reader *reader)
{
    uint64_t word = load_word(reader->bytes + reader->bit / 8) >> reader->bit % 8;
    reader->bit += reader->bits;
    return word & reader->mask;
}

/* Returns false only if no event of the track has a label whose id is flagged in `wanted`. It builds nothing, and so
 * knows that only of a long track whose lanes have been laid out. */
bool track_may_have_labels(const struct track *track, const bool *wanted);

uint32_t event_lane(struct event_ref event);

/* The event before or after this one in its lane, or none. `step` is -1 or 1. */
struct event_ref event_lane_neighbour(struct event_ref event, int step);

#define LANE_TOTAL_EMPTY ((struct lane_total){.longest_ps = -1})

/* `at` is the event's position in its block, and `index` on its track. */
HOT_INLINE void lane_total_set_longest(struct lane_total *restrict total, const struct event_block *block, size_t at,
                                       size_t index)
{
    total->longest_ps = block->ends[at] - block->starts[at];
    total->longest_start_ps = block->starts[at];
    total->longest = (uint32_t)index;
    total->longest_label = block->labels[at];
}

/* Adds an event that follows all the events of `total`. Returns whether it is the first. */
HOT_INLINE bool lane_total_add_event(struct lane_total *restrict total, const struct event_block *block, size_t at,
                                     size_t index)
{
    int64_t duration_ps = block->ends[at] - block->starts[at];
    total->busy_ps += duration_ps;
    total->last_end_ps = block->ends[at];
    total->count++;
    if (duration_ps <= total->longest_ps)
        return false;
    lane_total_set_longest(total, block, at, index);
    return total->count == 1;
}

/* Adds events that follow all the events of `total`. */
HOT_INLINE void lane_total_add(struct lane_total *total, const struct lane_total *later)
{
    int64_t busy_ps = total->busy_ps + later->busy_ps;
    uint32_t count = total->count + later->count;
    if (later->longest_ps > total->longest_ps)
        *total = *later;
    total->busy_ps = busy_ps;
    total->last_end_ps = later->last_end_ps;
    total->count = count;
}

enum { TOTAL_NUMBERS = 8, TOTAL_SIZES_BYTES = 3, MAX_TOTAL_BYTES = TOTAL_SIZES_BYTES + 8 * TOTAL_NUMBERS };

/* Writes the sizes of eight numbers in three bits each, and then the numbers, which count from the run's first event.
 */
HOT_INLINE uint8_t *lane_total_pack(uint8_t *out, const struct lane_total *total, const struct event_run *run)
{
    const uint64_t numbers[TOTAL_NUMBERS] = {
        total->lane,
        total->count,
        total->longest - run->first,
        total->longest_label,
        (uint64_t)total->longest_ps,
        (uint64_t)(total->busy_ps - total->longest_ps),
        (uint64_t)(total->longest_start_ps - run->first_start_ps),
        (uint64_t)(total->last_end_ps - total->longest_start_ps - total->longest_ps)};
    uint64_t sizes = 0;
    for (size_t i = 0; i < TOTAL_NUMBERS; i++)
        sizes |= (packed_size(numbers[i]) - 1) << 3 * i;
    store_word(out, sizes);
    out += TOTAL_SIZES_BYTES;
    for (size_t i = 0; i < TOTAL_NUMBERS; i++)
        out = packed_put(out, numbers[i]);
    return out;
}

/* Reads what lane_total_pack() wrote, and moves `*at` past it. */
HOT_INLINE struct lane_total lane_total_unpack(const uint8_t **at, const struct event_run *run)
{
    uint64_t sizes = packed_take(at, TOTAL_SIZES_BYTES);
    int64_t numbers[TOTAL_NUMBERS];
#pragma GCC unroll 8
    for (size_t i = 0; i < TOTAL_NUMBERS; i++)
        numbers[i] = (int64_t)packed_take(at, (sizes >> 3 * i & 7) + 1);
    int64_t longest_start_ps = run->first_start_ps + numbers[6];
    return (struct lane_total){.lane = (uint32_t)numbers[0],
                               .count = (uint32_t)numbers[1],
                               .longest = run->first + (uint32_t)numbers[2],
                               .longest_label = (uint32_t)numbers[3],
                               .longest_ps = numbers[4],
                               .busy_ps = numbers[4] + numbers[5],
                               .longest_start_ps = longest_start_ps,
                               .last_end_ps = longest_start_ps + numbers[4] + numbers[7]};
}
