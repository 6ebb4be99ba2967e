/* chunk_indexer.h - indexes the events of a line, a block at a time.
 *
 * Nearly all events are simple: their fields are in the usual form, they have no stat that could change their label or
 * make a sample, and the line has already had an event of their type. Those are indexed in loops over the whole block.
 * The others are taken one by one, and both ways give the same index. */
#pragma once

#include "processing/model/counters.h"
#include "processing/model/finish/outliers.h"
#include "processing/model/tiles/lanes_builder.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/space.h"

/* Blocks of one line that one task indexes: a chunk of a line that has been scanned, or all of one that has not. */
struct xline_part {
    struct xline *line;
    size_t first_block, end_block; /* for a line that has not been scanned, the indexer sets the end */
    wide_t line_ps;                /* added to an event's offset, gives the host's time */
    struct block_index *index;     /* of the whole line; its arrays must have room if the line has been scanned */
    struct lanes_builder *lanes;   /* or NULL; it gets the blocks for as long as they are in order */

    /* What the indexer finds. */
    struct track_stats stats;
    struct interval first, last; /* the first and the last event, by which the parts are checked for order */
    size_t drifted;
    bool has_tags;
    VEC(struct counter_set *) counters;
    VEC(struct far_event) far;
};

/* The state of one thread. It lives in `scratch`, as do the arrays of the parts that it indexes. */
struct chunk_indexer *chunk_indexer_new(struct pool *scratch);

/* `done_bytes` counts the bytes that all threads have indexed, for the host's progress. */
void chunk_indexer_run(struct chunk_indexer *indexer, struct xline_part *part, atomic_size_t *done_bytes);

HOT_INLINE bool follows_in_order(struct interval earlier, struct interval later)
{
    return later.start_ps > earlier.start_ps || (later.start_ps == earlier.start_ps && later.end_ps <= earlier.end_ps);
}

static inline void track_stats_add(struct track_stats *stats, struct track_stats later)
{
    stats->first_ps = MIN(stats->first_ps, later.first_ps);
    stats->last_ps = MAX(stats->last_ps, later.last_ps);
    stats->traits |= later.traits;
    stats->unsorted |= later.unsorted;
}
