/* fast_path.h - indexes the simple events of a block, which are nearly all.
 *
 * An event is simple if it has its fields in the usual form, has no stat that could change its label or make a sample,
 * and is of a type that events.c has already met and allowed. events.c indexes the others. Both give the same index. */
#pragma once

#include "processing/model/track.h"
#include "processing/read/xplane/blocks.h"
#include "processing/read/xplane/leading_fields.h"

/* The state of one thread. */
struct fast_path {
    const struct xline *line;
    /* By id, the traits of the type's label if the type is allowed, or else 0. All threads share one array for each
     * `struct type_labels`. */
    uint32_t *simple_traits;
    uint8_t stat_uses[SMALL_IDS];
    bool is_usable; /* false if no event of the line is simple */

    /* Of the block. For an event that is not simple, events.c sets the times and the traits. */
    struct leading_fields fields;
    int64_t starts[BLOCK_EVENTS], ends[BLOCK_EVENTS];
    uint32_t traits[BLOCK_EVENTS];
    uint64_t linked;

    /* Of the chunk so far. */
    size_t drifted;
    struct buffer patches;
};

/* Begins a chunk of a line. Adding `line_ps` to an offset gives the host's time. `label_keys` are the stats that can
 * change a label. */
void fast_path_begin(struct fast_path *path, const struct xline *line, wide_t line_ps, uint64_t label_keys,
                     uint32_t *simple_traits);

/* Declares that events of this type have this label, unless they have one of the `label_keys`. */
void fast_path_allow_type(const struct fast_path *path, uint64_t metadata_id, const struct label *label);

/* Reads a block, and indexes its simple events. Returns a bit for each of the others. */
uint64_t fast_path_read(struct fast_path *path, size_t number);

/* The span, the traits and the order of the block, once all its events have been indexed. */
struct track_stats fast_path_block_stats(const struct fast_path *path);
