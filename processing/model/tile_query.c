#include "processing/model/tile_query.h"

#include "processing/base/decimal.h"

void tile_grid_init(struct tile_grid *grid, int64_t duration_ps, unsigned level, uint64_t index)
{
    unsigned bits = level + TILE_BITS;
    for (unsigned i = 0; i <= TILE_BUCKETS; i++) {
        wide_t scaled = (((wide_t)index << TILE_BITS) + i) * (duration_ps + 1);
        grid->edges[i] = (int64_t)((scaled + ((wide_t)1 << bits) - 1) >> bits);
    }
    grid->positions_per_ps =
        TILE_BUCKETS * BUCKET_POSITIONS / (double)MAX(grid->edges[TILE_BUCKETS] - grid->edges[0], 1);
}

/* The estimate in floating point may be off by a little, and the exact edges correct it. */
HOT_INLINE size_t bucket_of(const struct tile_grid *grid, int64_t time_ps)
{
    size_t bucket = (size_t)((double)(time_ps - grid->edges[0]) * grid->positions_per_ps) / BUCKET_POSITIONS;
    bucket = MIN(bucket, TILE_BUCKETS - 1);
    while (grid->edges[bucket] > time_ps)
        bucket--;
    while (grid->edges[bucket + 1] <= time_ps)
        bucket++;
    return bucket;
}

uint32_t tile_position(const struct tile_grid *grid, int64_t time_ps)
{
    if (time_ps >= grid->edges[TILE_BUCKETS])
        return TILE_BUCKETS * BUCKET_POSITIONS;
    size_t least = bucket_of(grid, time_ps) * BUCKET_POSITIONS;
    size_t position = (size_t)((double)(time_ps - grid->edges[0]) * grid->positions_per_ps);
    return (uint32_t)MAX(least, MIN(position, least + BUCKET_POSITIONS - 1));
}

/* The largest block that begins at `at` and lies wholly before `edge_ps`, or NULL. */
HOT_INLINE const struct block_summary *whole_block(const struct lane *lane, size_t at, int64_t edge_ps, size_t *size)
{
    const struct block_summary *found = NULL;
    for (size_t level = 0, events = BLOCK_EVENTS; level < BLOCK_LEVELS; level++, events <<= BLOCK_BITS) {
        if ((at & (events - 1)) || at + events > lane->count)
            break;
        const struct block_summary *block = &lane->blocks[level][at >> (BLOCK_BITS * (level + 1))];
        if (block->last_start_ps >= edge_ps)
            break;
        found = block;
        *size = events;
    }
    return found;
}

/* Adds the events from `at` on that start before `edge_ps`, and returns the position after them. */
HOT_INLINE size_t fill_bucket(const struct track *track, const struct lane *lane, size_t at, int64_t edge_ps,
                              const bool *wanted, bool is_counter, struct bucket *bucket)
{
    struct block_summary sum = is_counter ? COUNTER_SUMMARY_EMPTY : SPAN_SUMMARY_EMPTY;
    size_t count = 0, last = at;
    while (at < lane->count) {
        size_t size = 0;
        const struct block_summary *block = wanted || at % BLOCK_EVENTS ? NULL : whole_block(lane, at, edge_ps, &size);
        if (block) {
            if (is_counter)
                summary_add_range(&sum, block->least, block->greatest);
            else
                summary_add_block(&sum, block);
            count += size;
            at += size;
            last = at - 1;
            continue;
        }
        uint32_t index = lane_member(lane, at);
        if (track->columns.starts[index] >= edge_ps)
            break;
        at++;
        if (wanted && !wanted[track->columns.labels[index]])
            continue;
        if (is_counter)
            summary_add_range(&sum, track->columns.values[index], track->columns.values[index]);
        else
            summary_add_span(&sum, index, track_duration(track, index));
        count++;
        last = at - 1;
    }
    bucket->sum = sum;
    bucket->count = (uint32_t)count;
    bucket->last = lane_member(lane, last);
    return at;
}

HOT_INLINE void summarise(const struct track *track, const struct lane *lane, const struct tile_grid *grid,
                          int64_t offset_ps, const bool *wanted, bool is_counter, struct bucket_list *out)
{
    int64_t from_ps = grid->edges[0] - offset_ps, to_ps = grid->edges[TILE_BUCKETS] - offset_ps, reach_ps = from_ps;
    size_t at = lane_count_before(track, lane, from_ps);
    out->count = 0;
    out->has_before = false;
    if (at > 0) {
        out->before = lane_member(lane, at - 1);
        if (!is_counter && (!wanted || wanted[track->columns.labels[out->before]]))
            reach_ps = track_end(track, out->before);
        out->has_before = is_counter || reach_ps > from_ps;
    }
    while (at < lane->count) {
        uint32_t first = lane_member(lane, at);
        if (track->columns.starts[first] >= to_ps)
            break;
        size_t number = bucket_of(grid, track->columns.starts[first] + offset_ps);
        int64_t start_ps = grid->edges[number] - offset_ps, end_ps = grid->edges[number + 1] - offset_ps;
        struct bucket *bucket = &out->items[out->count];
        at = fill_bucket(track, lane, at, end_ps, wanted, is_counter, bucket);
        if (bucket->count == 0)
            continue;
        bucket->first = first;
        bucket->width_ps = end_ps - start_ps;
        if (!is_counter) {
            /* An earlier span may reach into the bucket, and the last span may reach out of it. */
            bucket->sum.busy_ps += MAX(reach_ps - start_ps, 0);
            reach_ps = track_end(track, bucket->last);
            bucket->sum.busy_ps -= MAX(reach_ps - end_ps, 0);
        }
        out->count++;
    }
}

void lane_summarise(const struct track *track, const struct lane *lane, const struct tile_grid *grid, int64_t offset_ps,
                    const bool *wanted, struct bucket_list *out)
{
    if (track->role == ROLE_COUNTER)
        summarise(track, lane, grid, offset_ps, NULL, true, out);
    else if (wanted)
        summarise(track, lane, grid, offset_ps, wanted, false, out);
    else
        summarise(track, lane, grid, offset_ps, NULL, false, out);
}
