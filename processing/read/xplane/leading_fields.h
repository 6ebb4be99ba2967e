/* leading_fields.h - reads the id, offset and duration with which each event of a block begins.
 *
 * Each event is taken to begin as writers begin them: an id of up to three bytes, an offset of the same size as the
 * block's first, and perhaps a duration of up to six bytes, which is 4.4 seconds. Any other event is misread, always in
 * the same way. This is the inner loop of nearly everything, so a processor with AVX2 reads four events at a time. The
 * result is the same on every processor, because machines may share an index. */
#pragma once

#include "processing/read/xplane/line_events.h"

enum { MAX_LEADING_BYTES = 32 }; /* that are read from the start of an event's body */

/* Only the first `count` elements of each array, and the first `count` + 1 bounds, mean anything. */
struct leading_fields {
    int64_t *starts, *ends; /* the caller's arrays of BLOCK_EVENTS; the times of a misread event may wrap around */
    bool checks;            /* whether the caller wants the members from `with_rest` on */

    size_t count;
    uint32_t checksum;
    uint64_t ids[BLOCK_EVENTS];
    uint64_t with_rest, misread;             /* a bit for each event whose `rest_bytes` is positive, or negative */
    int64_t rest_bytes[BLOCK_EVENTS];        /* what follows the leading fields; negative if those are misread */
    const uint8_t *bounds[BLOCK_EVENTS + 1]; /* event i is the first event from bounds[i] on, and ends at the next */
};

/* The caller sets the first three members of `fields`. */
void leading_fields_read(struct leading_fields *fields, const struct xline *line, size_t number);

/* What follows the leading fields of an event that was not misread. */
HOT_INLINE struct wire leading_fields_rest(const struct leading_fields *fields, size_t at)
{
    return (struct wire){fields->bounds[at + 1] - fields->rest_bytes[at], fields->bounds[at + 1]};
}

/* Reads what would be the next block of a line that is being scanned, with checks. Returns false unless the bytes are a
 * whole block of short events, and always on a processor without AVX2. */
bool leading_fields_read_unscanned(struct leading_fields *fields, const struct xline *line);

/* leading_fields_read() without vector instructions, as on other processors. */
void leading_fields_read_portably(struct leading_fields *fields, const struct xline *line, size_t number);
