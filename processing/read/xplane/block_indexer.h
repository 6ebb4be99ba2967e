/* block_indexer.h - indexes the events of a line, a block at a time.
 *
 * Nearly all events are simple: their fields are in the usual form, they have no stat that could change their label or
 * make a sample, and the line has already had an event of their type. Those are indexed in loops over the whole block.
 * The others are taken one by one, and both ways give the same index. */
#pragma once

#include "processing/model/counters.h"
#include "processing/model/finish/outliers.h"
#include "processing/model/tiles/lanes_builder.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/leading_fields.h"

/* Blocks of one line that one task indexes: a chunk of a line that has been scanned, or all of one that has not. */
struct xline_part {
    struct xline *line;
    size_t first_block, end_block; /* for a line that has not been scanned, the end is found later */
    wide_t line_ps;                /* added to an event's offset, gives the host's time */
    struct block_index *index;     /* of the whole line; its arrays must have room for each block that is added */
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
struct block_indexer *block_indexer_new(struct pool *scratch);

void block_indexer_begin(struct block_indexer *indexer, const struct xline_part *part);

/* Where the caller must put the leading fields of a block before it adds the block. */
struct leading_fields *block_indexer_fields(struct block_indexer *indexer);

/* Indexes the part's next block. */
void block_indexer_add_block(struct block_indexer *indexer, size_t number);

/* The patches of the latest block's chunk so far. They are valid until the next block is added. */
struct str block_indexer_patches(const struct block_indexer *indexer);

/* The part, with what was found in its blocks. */
struct xline_part block_indexer_end(const struct block_indexer *indexer);

HOT_INLINE bool follows_in_order(struct interval earlier, struct interval later)
{
    return later.start_ps > earlier.start_ps || (later.start_ps == earlier.start_ps && later.end_ps <= earlier.end_ps);
}
