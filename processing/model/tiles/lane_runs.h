/* lane_runs.h - the runs and totals of which the tile index is made. lanes.h explains the design. */
#pragma once

#include "processing/base/decimal.h"
#include "processing/base/pool.h"
#include "processing/base/word.h"
#include "processing/model/block_cache.h"

enum { RUN_FANOUT_BITS = 4, RUN_FANOUT = 1 << RUN_FANOUT_BITS, RUN_LEVELS = 7 };

/* Some events of one lane. Members that change together lie apart, because compilers join the stores of neighbours
 * into a vector store, which takes more instructions and from which the next event's loads are slow. */
struct lane_total {
    int64_t longest_ps; /* of the longest event; the earliest, if several tie */
    uint64_t busy_ps;   /* unsigned, so that a total of several lanes may wrap around */
    int64_t longest_start_ps;
    uint32_t longest, lane; /* the index of the longest event, and the lane's number */
    int64_t last_end_ps;
    uint32_t longest_label, count; /* the id of the longest event's label, and the number of events */
};

struct __attribute__((packed, aligned(4))) event_run {
    int64_t first_start_ps, last_start_ps;
    uint64_t at : 37;          /* the byte of `packed` at which the lanes of its events begin; its totals follow them */
    uint64_t event_count : 10; /* on level 0; a run of a higher level has 0 here, and no lanes of events */
    uint64_t total_count : 11; /* 0 if the run keeps no totals */
    uint64_t lane_bits : 6;    /* enough for its deepest lane */
    uint32_t first;            /* the index of its first event on the track */
};

struct lanes {
    size_t count;    /* at least 1 */
    int64_t busy_ps; /* the time that any event of the track covers */
    unsigned level_count;
    VEC(struct event_run) levels[RUN_LEVELS];
    VEC(uint8_t) packed;      /* see lane_total_pack(); padded, so that eight bytes can be read anywhere */
    VEC(uint64_t) label_bits; /* a bit for each label id that occurs; empty if the track is short */
};

/* Edge `number` of 2^`bits` equal parts of the times from 0 to `duration_ps` inclusive. */
static inline int64_t grid_edge_ps(int64_t duration_ps, unsigned bits, wide_t number)
{
    return (int64_t)((number * (duration_ps + 1) + ((wide_t)1 << bits) - 1) >> bits);
}

/* For a run of level 0, the index after its last event. */
HOT_INLINE size_t run_end(const struct event_run *run)
{
    return (size_t)run->first + run->event_count;
}

/* The byte of `packed` at which a run's totals begin. */
HOT_INLINE size_t run_totals_at(const struct event_run *run)
{
    return (size_t)run->at + ((size_t)run->event_count * run->lane_bits + 7) / 8;
}

typedef uint32_t eight_lanes __attribute__((vector_size(32), aligned(4), may_alias));

/* The lanes of the events of a run of level 0 from `index` on. `out` needs room for seven more. */
HOT_INLINE void run_read_lanes(const struct lanes *lanes, const struct event_run *run, size_t index, size_t count,
                               uint32_t *restrict out)
{
    const uint8_t *bytes = lanes->packed.items + run->at;
    uint32_t bits = run->lane_bits, mask = (uint32_t)(((uint64_t)1 << bits) - 1);
    size_t bit = (index - run->first) * bits;
    if (bits > 4) {
        for (size_t i = 0; i < count; i++, bit += bits)
            out[i] = (uint32_t)(load_word(bytes + bit / 8) >> bit % 8) & mask;
        return;
    }
    eight_lanes shifts = (eight_lanes){0, 1, 2, 3, 4, 5, 6, 7} * bits;
    bytes += bit / 8;
    for (size_t i = 0; i < count; i += 8, bytes += bits)
        *(eight_lanes *)(out + i) = ((eight_lanes){0} + (uint32_t)(load_word(bytes) >> bit % 8)) >> shifts & mask;
}

#define LANE_TOTAL_EMPTY ((struct lane_total){.longest_ps = -1})

/* Empties a total, but keeps its lane and its `last_end_ps`. */
HOT_INLINE void lane_total_clear(struct lane_total *total)
{
    total->longest_ps = -1;
    total->busy_ps = total->count = 0;
}

/* `at` is the event's position in its block, and `index` on its track. */
HOT_INLINE void lane_total_set_longest(struct lane_total *restrict total, const struct event_block *block, size_t at,
                                       size_t index)
{
    total->longest_ps = block->ends[at] - block->starts[at];
    total->longest_start_ps = block->starts[at];
    total->longest = (uint32_t)index;
    total->longest_label = block->labels[at];
}

/* Adds an event that follows all the events of `total`. Returns whether it is the longest so far. */
HOT_INLINE bool lane_total_add_event(struct lane_total *restrict total, const struct event_block *block, size_t at,
                                     size_t index)
{
    int64_t duration_ps = block->ends[at] - block->starts[at];
    total->busy_ps += (uint64_t)duration_ps;
    total->last_end_ps = block->ends[at];
    total->count++;
    if (duration_ps <= total->longest_ps)
        return false;
    lane_total_set_longest(total, block, at, index);
    return true;
}

/* Adds events that follow all the events of `total`. */
HOT_INLINE void lane_total_add(struct lane_total *total, const struct lane_total *later)
{
    uint64_t busy_ps = total->busy_ps + later->busy_ps;
    uint32_t count = total->count + later->count;
    if (later->longest_ps > total->longest_ps)
        *total = *later;
    total->busy_ps = busy_ps;
    total->last_end_ps = later->last_end_ps;
    total->count = count;
}

enum { TOTAL_NUMBERS = 8, TOTAL_SIZES_BYTES = 3, MAX_TOTAL_BYTES = TOTAL_SIZES_BYTES + 8 * TOTAL_NUMBERS };

/* Writes the sizes of eight numbers in three bits each, and then the numbers, which count from the run's first event.
 * An end before the run's last start cannot cross the edge of a bucket that holds the run, so it is read back as that
 * start. */
HOT_INLINE uint8_t *lane_total_pack(uint8_t *out, const struct lane_total *total, const struct event_run *run)
{
    const uint64_t numbers[TOTAL_NUMBERS] = {total->lane,
                                             total->count,
                                             total->longest - run->first,
                                             total->longest_label,
                                             (uint64_t)total->longest_ps,
                                             total->busy_ps - (uint64_t)total->longest_ps,
                                             (uint64_t)(total->longest_start_ps - run->first_start_ps),
                                             (uint64_t)MAX(total->last_end_ps - run->last_start_ps, 0)};
    uint64_t sizes = 0;
    uint8_t *start = out;
    out += TOTAL_SIZES_BYTES;
#pragma GCC unroll 8
    for (size_t i = 0; i < TOTAL_NUMBERS; i++) {
        sizes |= (packed_size(numbers[i]) - 1) << 3 * i;
        out = packed_put(out, numbers[i]);
    }
    for (size_t i = 0; i < TOTAL_SIZES_BYTES; i++)
        start[i] = (uint8_t)(sizes >> 8 * i);
    return out;
}

/* The lane of a total that lane_total_pack() wrote. */
HOT_INLINE size_t packed_total_lane(const uint8_t *at)
{
    size_t size = (*at & 7) + 1;
    at += TOTAL_SIZES_BYTES;
    return packed_take(&at, size);
}

/* lane_total_add() for a total that lane_total_pack() wrote. Returns the byte after it. */
HOT_INLINE const uint8_t *lane_total_add_packed(struct lane_total *restrict total, const uint8_t *at,
                                                const struct event_run *run)
{
    uint64_t sizes = packed_take(&at, TOTAL_SIZES_BYTES);
    int64_t numbers[TOTAL_NUMBERS];
#pragma GCC unroll 8
    for (size_t i = 0; i < TOTAL_NUMBERS; i++)
        numbers[i] = (int64_t)packed_take(&at, (sizes >> 3 * i & 7) + 1);
    total->count += (uint32_t)numbers[1];
    total->busy_ps += (uint64_t)(numbers[4] + numbers[5]);
    total->last_end_ps = run->last_start_ps + numbers[7];
    if (numbers[4] > total->longest_ps) {
        total->longest = run->first + (uint32_t)numbers[2];
        total->longest_label = (uint32_t)numbers[3];
        total->longest_ps = numbers[4];
        total->longest_start_ps = run->first_start_ps + numbers[6];
    }
    return at;
}
