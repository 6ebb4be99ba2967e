/* chunk_reader.h - reads the structure around events: the top-level object, the commas between events, and the way back
 * to an event after damage. */
#pragma once

#include "processing/read/chrome_json/chunk.h"

/* The part of the text that is in memory, which begins at byte `offset`. */
struct text_window {
    struct str text;
    uint64_t offset;
    bool is_last;
};

/* Reads from `state` until the first event at or after `stop_offset`, or until the window's text runs out. */
struct trace_chunk *chunk_read(struct trace_parser *parser, struct pool *parent, const struct text_window *window,
                               struct parse_state state, uint64_t stop_offset);

/* The offset at which the first event between two offsets seems to begin, or NO_OFFSET. */
uint64_t chunk_guess_start(const struct text_window *window, uint64_t offset, uint64_t stop_offset);
