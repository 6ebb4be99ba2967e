/* fast_path.h - a tight loop over the simple events of a line, which are nearly all.
 *
 * An event is simple if it is short, has its fields in the usual order, follows the previous event in time, has no stat
 * that could change its label or make a sample, and is of a type that events.c has already met and allowed. The loop
 * stops at any other event, and events.c decodes that one. Both write the same rows. */
#pragma once

#include "processing/read/xplane/space.h"

enum { FAST_PATH_TYPES = 2048 };

/* The state of one thread. A zeroed struct allows no type. */
struct fast_path {
    const struct xline *line;
    int64_t line_ps;
    uint32_t generation; /* counts the calls of fast_path_begin(); a type of an older generation is stale */
    uint8_t stat_uses[SMALL_IDS];
    struct fast_path_type {
        uint64_t metadata_id;
        uint32_t generation, label;
    } types[FAST_PATH_TYPES];
};

/* The position of a decoder within a line. */
struct xline_cursor {
    struct wire in;
    size_t row, drifted;
    int64_t start_ps, end_ps; /* of the previous event */
    int64_t last_ps;          /* the latest end */
};

/* Begins a chunk, and forgets all types. Adding `line_ps` to an offset gives the host's time. `label_keys` are the
 * stats that can change a label. */
void fast_path_begin(struct fast_path *path, const struct xline *line, wide_t line_ps, uint64_t label_keys);

/* Declares that events of this type have this label, unless they have one of the `label_keys`. */
void fast_path_allow_type(struct fast_path *path, uint64_t metadata_id, const struct label *label);

/* Writes rows until an event is not simple, or until row `end`. */
void fast_path_read(const struct fast_path *path, struct xline_cursor *cursor, size_t end);
