/* tile_query.h - summarises a track over the buckets of one tile, from the index that lanes.h describes.
 *
 * At level L a session is cut into 2^L tiles, and each tile into TILE_BUCKETS buckets. The answer equals that of
 * grouping each lane's events by the bucket in which they start. The cost follows the number of buckets that hold
 * events, not the number of events. Any thread may call any function. */
#pragma once

#include "processing/model/tiles/lanes.h"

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

/* The bucket that holds a time, which must lie in the tile. */
size_t tile_bucket_of(const struct tile_grid *grid, int64_t time_ps);

/* The events of one lane that start in one bucket. A `count` of 0 stands for a span that began before the tile and
 * reaches into it. */
struct bucket {
    int64_t busy_ps; /* the part of the bucket that any event of the lane covers */
    int64_t longest_ps;
    uint32_t longest, longest_label, count;
    uint32_t position; /* in the tile, of the longest event's start; for a span from before the tile, of its end */
    uint32_t next;     /* 1 + the position in the list of the lane's next bucket, or 0 */
};

struct lane_buckets {
    uint32_t first, last; /* like a bucket's `next` */
    int64_t reach_ps;     /* where the lane's last event so far ends */
    struct lane_total open;
};

/* To make an empty list, set `pool` and zero the rest. Using a list again saves allocating. */
struct bucket_list {
    struct pool *pool;
    VEC(struct bucket) buckets;
    VEC(struct lane_buckets) lanes; /* from the query's `first_lane` on */
    VEC(uint32_t) open_lanes;
};

struct track_query {
    const struct tile_grid *grid;
    int64_t offset_ps; /* added to the track's times, gives the grid's */
    size_t first_lane, end_lane;
    /* A flag for each label id, or NULL for all events. With a filter the totals are of no use, and every event of the
     * tile is read. */
    const bool *wanted;
};

/* Fills `out` with the buckets in which events of a track of spans start. */
void track_summarise(const struct track *track, struct track_query query, struct bucket_list *out);
