#include "processing/model/tiles/tile_query.h"

#include "processing/base/decimal.h"
#include "processing/base/system.h"
#include "processing/model/cursor.h"

enum { PREFETCH_BYTES = 512 };

void tile_grid_init(struct tile_grid *grid, int64_t duration_ps, unsigned level, uint64_t index)
{
    for (unsigned i = 0; i <= TILE_BUCKETS; i++)
        grid->edges[i] = grid_edge_ps(duration_ps, level + TILE_BITS, ((wide_t)index << TILE_BITS) + i);
    grid->positions_per_ps =
        TILE_BUCKETS * BUCKET_POSITIONS / (double)MAX(grid->edges[TILE_BUCKETS] - grid->edges[0], 1);
}

/* The estimate in floating point may be off by a little, and the exact edges correct it. */
size_t tile_bucket_of(const struct tile_grid *grid, int64_t time_ps)
{
    size_t bucket = (size_t)(int64_t)((double)(time_ps - grid->edges[0]) * grid->positions_per_ps) / BUCKET_POSITIONS;
    bucket = MIN(bucket, TILE_BUCKETS - 1);
    while (grid->edges[bucket] > time_ps)
        bucket--;
    while (grid->edges[bucket + 1] <= time_ps)
        bucket++;
    return bucket;
}

/* tile_position() for a time that is known to lie in this bucket. */
HOT_INLINE uint32_t position_in_bucket(const struct tile_grid *grid, size_t bucket, int64_t time_ps)
{
    size_t least = bucket * BUCKET_POSITIONS;
    size_t position = (size_t)(int64_t)((double)(time_ps - grid->edges[0]) * grid->positions_per_ps);
    return (uint32_t)MAX(least, MIN(position, least + BUCKET_POSITIONS - 1));
}

uint32_t tile_position(const struct tile_grid *grid, int64_t time_ps)
{
    if (time_ps >= grid->edges[TILE_BUCKETS])
        return TILE_BUCKETS * BUCKET_POSITIONS;
    return position_in_bucket(grid, tile_bucket_of(grid, time_ps), time_ps);
}

/* A walk over a track's runs in order. Times are the track's. */
struct tile_walk {
    const struct track *track;
    const struct lanes *lanes;
    struct track_query query;
    struct bucket_list *out;
    struct interval tile, bucket;
    size_t bucket_number;
    struct event_block scratch;
};

/* The list must have room. */
HOT_INLINE void add_bucket(struct bucket *buckets, size_t position, struct lane_buckets *lane, struct bucket bucket)
{
    buckets[position] = bucket;
    *(lane->last ? &buckets[lane->last - 1].next : &lane->first) = (uint32_t)position + 1;
    lane->last = (uint32_t)position + 1;
}

HOT_INLINE void close_bucket(struct tile_walk *walk)
{
    struct bucket_list *out = walk->out;
    size_t count = out->open_lanes.count, first = out->buckets.count;
    VEC_RESERVE(out->pool, out->buckets, first + count);
    struct interval bucket = walk->bucket;
    for (size_t i = 0; i < count; i++) {
        struct lane_buckets *lane = &out->lanes.items[out->open_lanes.items[i]];
        struct lane_total *total = &lane->open;
        /* An earlier span may reach into the bucket, and the last span may reach out of it. */
        int64_t busy_ps = (int64_t)total->busy_ps + MAX(lane->reach_ps - bucket.start_ps, 0) -
                          MAX(total->last_end_ps - bucket.end_ps, 0);
        uint32_t position =
            position_in_bucket(walk->query.grid, walk->bucket_number, total->longest_start_ps + walk->query.offset_ps);
        add_bucket(out->buckets.items, first + i, lane,
                   (struct bucket){busy_ps, total->longest_ps, total->longest, total->longest_label, total->count,
                                   position, 0});
        lane->reach_ps = total->last_end_ps;
        lane_total_clear(total);
    }
    out->buckets.count = first + count;
    out->open_lanes.count = 0;
}

/* Moves on to the bucket that holds `time_ps`, which lies in the tile and after the present bucket. */
HOT_INLINE void advance(struct tile_walk *walk, int64_t time_ps)
{
    close_bucket(walk);
    int64_t offset_ps = walk->query.offset_ps;
    const int64_t *edges = walk->query.grid->edges;
    size_t number = walk->bucket_number + 1;
    if (time_ps + offset_ps >= edges[number + 1])
        number = tile_bucket_of(walk->query.grid, time_ps + offset_ps);
    walk->bucket_number = number;
    walk->bucket = (struct interval){edges[number] - offset_ps, edges[number + 1] - offset_ps};
}

/* Gives each of `count` events from `index` on its position in the list of lanes. Those that the query leaves out get
 * the spare entry after the last. */
HOT_INLINE void find_entries(const struct tile_walk *walk, const struct event_run *run, const struct event_block *block,
                             size_t index, size_t count, uint32_t *entries)
{
    uint32_t first_lane = (uint32_t)walk->query.first_lane, spare = (uint32_t)walk->out->lanes.count;
    const bool *wanted = walk->query.wanted;
    run_read_lanes(walk->lanes, run, index, count, entries);
    for (size_t i = 0; spare < walk->lanes->count && i < count; i++)
        entries[i] = MIN(entries[i] - first_lane, spare);
    for (size_t i = 0; wanted && i < count; i++)
        entries[i] = wanted[block->labels[index % BLOCK_EVENTS + i]] ? entries[i] : spare;
}

/* Adds the events of a block from `at` up to `end` that start in the present bucket. Returns the next position. */
HOT_INLINE size_t fill_bucket(struct tile_walk *walk, const struct event_block *block, size_t at, size_t end,
                              size_t block_first, const uint32_t *entries)
{
    struct bucket_list *out = walk->out;
    struct lane_buckets *lanes = out->lanes.items;
    uint32_t *opened = out->open_lanes.items + out->open_lanes.count;
    for (int64_t edge_ps = walk->bucket.end_ps; at < end && block->starts[at] < edge_ps; at++) {
        struct lane_total *total = &lanes[entries[at]].open;
        if (lane_total_add_event(total, block, at, block_first + at)) {
            *opened = entries[at];
            opened += total->count == 1;
        }
    }
    out->open_lanes.count = (size_t)(opened - out->open_lanes.items);
    return at;
}

HOT_INLINE void add_events(struct tile_walk *walk, const struct event_run *run)
{
    size_t index = run->first;
    if (run->first_start_ps < walk->tile.start_ps)
        index = track_count_before(walk->track, walk->tile.start_ps);
    while (index < run_end(run)) {
        size_t at = index % BLOCK_EVENTS, block_first = index - at, end = MIN(run_end(run) - block_first, BLOCK_EVENTS);
        const struct event_block *block = track_read_block(walk->track, index / BLOCK_EVENTS, &walk->scratch);
        uint32_t entries[BLOCK_EVENTS + 8];
        find_entries(walk, run, block, index, end - at, entries + at);
        while ((at = fill_bucket(walk, block, at, end, block_first, entries)) < end) {
            if (block->starts[at] >= walk->tile.end_ps)
                return;
            advance(walk, block->starts[at]);
        }
        index = block_first + end;
    }
}

/* Adds the run's totals if all its events start in one bucket. Returns whether it did. */
HOT_INLINE bool add_totals(struct tile_walk *walk, const struct event_run *run)
{
    if (run->total_count == 0 || walk->query.wanted || run->first_start_ps < walk->tile.start_ps)
        return false;
    if (run->first_start_ps >= walk->bucket.end_ps)
        advance(walk, run->first_start_ps);
    if (run->last_start_ps >= walk->bucket.end_ps)
        return false;
    const uint8_t *at = walk->lanes->packed.items + run_totals_at(run);
    struct bucket_list *out = walk->out;
    size_t spare = out->lanes.count, opened = out->open_lanes.count;
    __builtin_prefetch(at + PREFETCH_BYTES);
    __builtin_prefetch(at + PREFETCH_BYTES + 64);
    __builtin_prefetch((const char *)run + PREFETCH_BYTES / 2);
    for (size_t left = run->total_count; left; left--) {
        size_t entry = MIN(packed_total_lane(at) - walk->query.first_lane, spare);
        struct lane_total *total = &out->lanes.items[entry].open;
        out->open_lanes.items[opened] = (uint32_t)entry;
        opened += total->longest_ps < 0;
        at = lane_total_add_packed(total, at, run);
    }
    out->open_lanes.count = opened;
    return true;
}

/* Visits the runs in order, and goes down a level for one that cannot be added whole. */
HOT_INLINE void add_runs(struct tile_walk *walk)
{
    const struct lanes *lanes = walk->lanes;
    unsigned top = lanes->level_count - 1, level = top;
    for (size_t number = 0; number < lanes->levels[level].count;) {
        const struct event_run *run = &lanes->levels[level].items[number];
        if (run->first_start_ps >= walk->tile.end_ps)
            break;
        bool has_lanes = walk->query.first_lane >> run->lane_bits == 0;
        if (run->last_start_ps >= walk->tile.start_ps && has_lanes && !add_totals(walk, run)) {
            if (level > 0) {
                level--;
                number *= RUN_FANOUT;
                continue;
            }
            add_events(walk, run);
        }
        for (number++; number % RUN_FANOUT == 0 && level < top; level++)
            number /= RUN_FANOUT;
    }
    close_bucket(walk);
}

WITH_AVX2 static void add_runs_with_avx2(struct tile_walk *walk)
{
    add_runs(walk);
}

static void add_spans_from_before(struct tile_walk *walk)
{
    struct interval edge = {walk->tile.start_ps, walk->tile.start_ps};
    EACH_EVENT (event, events_touching(walk->track, edge, ANY_TRAITS)) {
        size_t number = event_lane(event.ref) - walk->query.first_lane;
        if (number >= walk->out->lanes.count || (walk->query.wanted && !walk->query.wanted[event.label->id]))
            continue;
        struct lane_buckets *lane = &walk->out->lanes.items[number];
        lane->reach_ps = event.end_ps;
        VEC_RESERVE(walk->out->pool, walk->out->buckets, walk->out->buckets.count + 1);
        add_bucket(walk->out->buckets.items, walk->out->buckets.count++, lane,
                   (struct bucket){.longest_ps = event_duration(event),
                                   .position = tile_position(walk->query.grid, event.end_ps + walk->query.offset_ps),
                                   .longest = event.ref.index,
                                   .longest_label = event.label->id});
    }
}

void track_summarise(const struct track *track, struct track_query query, struct bucket_list *out)
{
    struct tile_walk walk;
    walk.track = track;
    walk.lanes = track_lanes(track);
    walk.query = query;
    walk.out = out;
    walk.tile =
        (struct interval){query.grid->edges[0] - query.offset_ps, query.grid->edges[TILE_BUCKETS] - query.offset_ps};
    walk.bucket = (struct interval){walk.tile.start_ps, query.grid->edges[1] - query.offset_ps};
    walk.bucket_number = 0;
    size_t end_lane = MIN(query.end_lane, walk.lanes->count);
    out->buckets.count = out->lanes.count = 0;
    if (query.first_lane >= end_lane || track->count == 0 ||
        (query.wanted && !track_may_have_labels(track, query.wanted)))
        return;
    VEC_RESERVE(out->pool, out->lanes, end_lane - query.first_lane + 1);
    VEC_RESERVE(out->pool, out->open_lanes, end_lane - query.first_lane + 1);
    while (out->lanes.count < end_lane - query.first_lane)
        out->lanes.items[out->lanes.count++] =
            (struct lane_buckets){.reach_ps = walk.tile.start_ps, .open = LANE_TOTAL_EMPTY};
    /* A spare entry after the last lane takes what the query leaves out. No event is longer, so it is never opened. */
    out->lanes.items[out->lanes.count].open = (struct lane_total){.longest_ps = INT64_MAX};
    add_spans_from_before(&walk);
    if (system_has_avx2())
        add_runs_with_avx2(&walk);
    else
        add_runs(&walk);
}
