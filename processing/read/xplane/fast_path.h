/* fast_path.h - a tight loop that indexes the simple events of a line, which are nearly all.
 *
 * An event is simple if it is short, has its fields in the usual order, follows the previous event in time, has no stat
 * that could change its label or make a sample, and is of a type that events.c has already met and allowed. The loop
 * stops at any other event, and events.c indexes that one. Both give the same index. */
#pragma once

#include "processing/read/xplane/blocks.h"

enum { FAST_PATH_TYPES = 2048 };

/* The state of one thread. A zeroed struct allows no type. */
struct fast_path {
    const struct xline *line;
    uint8_t stat_uses[SMALL_IDS];
    struct fast_path_type {
        uint64_t key; /* the number of the type_labels in which the id has this meaning, and below it the id */
        uint32_t traits;
    } types[FAST_PATH_TYPES];
};

/* The position of an indexer within a line, and what it has seen. */
struct xline_cursor {
    struct wire in;
    size_t row;
    int64_t start_ps, end_ps; /* of the previous event */

    /* Of the block so far. */
    struct offset_form form;
    int64_t latest_end_ps;
    uint64_t checksum, linked;

    /* Of the chunk so far. */
    uint32_t traits;
    size_t drifted;
    struct buffer patches;
};

/* Begins a chunk of a line. Adding `line_ps` to an offset gives the host's time. `label_keys` are the stats that can
 * change a label. */
void fast_path_begin(struct fast_path *path, const struct xline *line, wide_t line_ps, uint64_t label_keys);

/* Declares that events of this type have this label, unless they have one of the `label_keys`. */
void fast_path_allow_type(struct fast_path *path, uint64_t metadata_id, const struct label *label);

/* Indexes events until one is not simple, or until row `end`, which lies in the cursor's block or just after it. */
void fast_path_read(const struct fast_path *path, struct xline_cursor *cursor, size_t end);
