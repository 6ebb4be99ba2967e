/* Summarises one lane over the buckets of one tile of the timeline, from the index that lanes.h describes.
 *
 * At level L a session is cut into 2^L tiles, and each tile into TILE_BUCKETS buckets. The answer equals that of
 * grouping the lane's events by the bucket in which they start. The cost follows the number of buckets that hold
 * events, not the number of events. Nothing here allocates, and any thread may call any function. */
#pragma once

#include "processing/model/lanes.h"

enum { TILE_BITS = 10, TILE_BUCKETS = 1 << TILE_BITS, BUCKET_POSITIONS = 64, MAX_TILE_LEVEL = 52 };

struct tile_grid {
    int64_t edges[TILE_BUCKETS + 1]; /* in the session's time; bucket b is [edges[b], edges[b + 1]) */
    double positions_per_ps;
};

/* Finds the edges of tile `index` of `level`, for a session whose times run from 0 to `duration_ps` inclusive. */
void tile_grid_init(struct tile_grid *grid, int64_t duration_ps, unsigned level, uint64_t index);

/* The distance of a time from the tile's start, in 64ths of a bucket and at most the tile's width. The time must not be
 * before the tile. */
uint32_t tile_position(const struct tile_grid *grid, int64_t time_ps);

struct bucket {
    struct block_summary sum;    /* busy_ps is the time within the bucket that any event covers */
    uint32_t count, first, last; /* `first` and `last` are indices on the track */
    int64_t width_ps;
};

struct bucket_list {
    struct bucket items[TILE_BUCKETS];
    size_t count;
    bool has_before; /* whether a span reaches into the tile, or a counter has a sample before it */
    uint32_t before; /* the index of that span or sample */
};

/* Fills `out` with the buckets in which events start. Adding `offset_ps` to the track's times gives the session's.
 * `wanted` holds a flag for each label id, or is NULL for all events. With a filter the blocks are of no use, and every
 * event of the tile is visited. */
void lane_summarise(const struct track *track, const struct lane *lane, const struct tile_grid *grid, int64_t offset_ps,
                    const bool *wanted, struct bucket_list *out);
