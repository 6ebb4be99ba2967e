/* plain.h - a fast lane through the events of a line that need no thought, which are nearly all.
 *
 * An event is plain if it is short, has its fields in the usual order, follows the one before it in time, has no stat
 * that could change its label or make a sample, and is of a type that events.c has met and vouched for. For any other
 * event the lane stops, and events.c takes it. Both give the same columns. */
#pragma once

#include "processing/read/xplane/schema.h"

enum { PLAIN_TYPES = 2048 };

/* One for each thread. Zeroed is empty. */
struct plain_lane {
    const struct line *line;
    int64_t line_ps;
    uint32_t visit; /* counts the calls of plain_begin(), and so tells stale types */
    uint8_t stat_uses[SMALL_IDS];
    struct plain_type {
        uint64_t metadata_id;
        uint32_t visit, label;
    } types[PLAIN_TYPES];
};

/* Where the reading of a line stands. */
struct line_cursor {
    struct wire in;
    size_t record, drifted;
    int64_t start_ps, end_ps; /* of the event before */
    int64_t last_ps;          /* the latest end */
};

/* Forgets all types. `line_ps` takes offsets to the host's time. `label_keys` are the stats that can change a label. */
void plain_begin(struct plain_lane *lane, const struct line *line, wide_t line_ps, uint64_t label_keys);

/* Says that events of this type have this label, unless they have one of the `label_keys`. */
void plain_vouch(struct plain_lane *lane, uint64_t metadata_id, const struct label *label);

/* Fills the columns until an event is not plain, or until record `end`. */
void plain_read(const struct plain_lane *lane, struct line_cursor *cursor, size_t end);
