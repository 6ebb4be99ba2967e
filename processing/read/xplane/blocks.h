/* blocks.h - decodes a block of a line's events again, from the file.
 *
 * Decoding must be fast and must give what events.c found, however odd an event is. So it checks almost nothing. It
 * takes each event to begin as writers begin them: an id of up to four bytes, an offset of the same size as the block's
 * first, and perhaps a duration. It gives the event the label of its type. For each event where that is not the truth,
 * events.c leaves a patch: a label of its own, a tag, a drift, or other times.
 *
 * A checksum of the leading fields shows whether the file still holds the block that was indexed. */
#pragma once

#include <endian.h>

#include "processing/read/xplane/space.h"

#define CONTINUATION_BITS ((uint64_t)0x8080808080808080)

enum { MAX_LEADING_BYTES = 32 }; /* that are read from the start of an event's body */

/* How the offsets of a block are written. */
struct offset_form {
    size_t size;
    uint64_t mask; /* of the offset's bytes among the first eight */
    uint64_t high; /* the value of its ninth byte, which changes only once in 20 hours */
};

struct leading_fields {
    uint64_t metadata_id, offset_ps, duration_ps;
    const uint8_t *offset_at, *end;
};

HOT_INLINE uint64_t load_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* The bit that ends the id of an event, whose body begins at `at`, is the lowest of the result. */
HOT_INLINE uint64_t id_stops(const uint8_t *at)
{
    return (~load_word(at + 1) & 0x808080) | 0x80000000;
}

HOT_INLINE const uint8_t *offset_after_id(const uint8_t *at)
{
    return at + 3 + (size_t)__builtin_ctzll(id_stops(at)) / 8;
}

/* The form of the offset in the body of a block's first event. */
static inline struct offset_form offset_form_of(struct wire body, const uint8_t *line_end)
{
    if (line_end - body.at < MAX_LEADING_BYTES)
        return (struct offset_form){1, 0xff, 0};
    const uint8_t *at = offset_after_id(body.at);
    uint64_t stops = ~load_word(at) & CONTINUATION_BITS;
    if (stops)
        return (struct offset_form){(size_t)__builtin_ctzll(stops) / 8 + 1, stops ^ (stops - 1), 0};
    return (struct offset_form){9, UINT64_MAX, (uint64_t)(at[8] & 0x7f) << 56};
}

/* `at` is the start of an event's body. The size of the id and the presence of a duration vary from event to event, so
 * neither takes a branch. */
HOT_INLINE struct leading_fields read_leading_fields(const uint8_t *at, struct offset_form form, bool has_pext)
{
    uint64_t id = wire_join_septets(load_word(at + 1) & (id_stops(at) ^ (id_stops(at) - 1)), has_pext);
    const uint8_t *offset_at = offset_after_id(at), *after = offset_at + form.size;
    uint64_t offset = wire_join_septets(load_word(offset_at) & form.mask, has_pext) | form.high;
    uint64_t word = load_word(after + 1), stops = ~word & CONTINUATION_BITS;
    uint64_t has_duration = -(uint64_t)(*after == EVENT_DURATION_PS);
    uint64_t duration = wire_join_septets(word & (stops ^ (stops - 1)) & has_duration, has_pext);
    size_t duration_bytes = stops ? (size_t)__builtin_ctzll(stops) / 8 + 1 : 128; /* too long for any simple event */
    return (struct leading_fields){id, offset, duration, offset_at, after + ((1 + duration_bytes) & has_duration)};
}

/* Like read_leading_fields(), for any event. Bytes beyond the line, which may yet be written, are never used. */
HOT_INLINE struct leading_fields read_leading_fields_safely(struct wire body, const uint8_t *line_end,
                                                            struct offset_form form)
{
    return line_end - body.at < MAX_LEADING_BYTES ? (struct leading_fields){0}
                                                  : read_leading_fields(body.at, form, false);
}

HOT_INLINE uint64_t checksum_add(uint64_t checksum, struct leading_fields fields)
{
    return (checksum << 5 | checksum >> 59) + fields.offset_ps + 2 * fields.duration_ps + 8 * fields.metadata_id;
}

HOT_INLINE uint32_t checksum_fold(uint64_t checksum)
{
    return (uint32_t)(checksum ^ checksum >> 32);
}

/* An event that begins before the result lies wholly in the line if it is short, with room to read ahead. */
static inline const uint8_t *short_events_end(struct wire in)
{
    return in.end - MIN(in.end - in.at, 2 + 127);
}

HOT_INLINE bool is_short_event(const uint8_t *at)
{
    return (load_word(at) & 0x80ff) == LINE_EVENT;
}

/* Steps to the next event of a line, and returns its body. `event_start` receives the address of its tag. If the file
 * has changed since the events were counted there may be none: then the body is empty, and `in` is at `event_start`. */
struct wire next_event(struct wire *in, const uint8_t **event_start);

/* The events of a line from the start of a block on. */
static inline struct wire xline_from_block(const struct xline *line, size_t number)
{
    return (struct wire){(const uint8_t *)line->plane->space->file.data + line->blocks.items[number].offset,
                         line->body.end};
}

enum patch_field { PATCH_LABEL, PATCH_START, PATCH_DURATION, PATCH_TAG, PATCH_DRIFT };

/* A patch is a byte for the row within its block, a byte for the field, a byte for the size of the value, and the value
 * with its sign in the lowest bit. Eight bytes of room must follow the last patch of a chunk. */
enum { MAX_PATCH_BYTES = 3 + 8 };
_Static_assert(CHUNK_BLOCKS *BLOCK_EVENTS *(PATCH_DRIFT + 1) * MAX_PATCH_BYTES < 1 << (64 - XSPACE_OFFSET_BITS),
               "a block must be able to name any patch of its chunk");

HOT_INLINE void patch_add(struct buffer *patches, size_t row, enum patch_field field, uint64_t value)
{
    uint64_t folded = value << 1 ^ -(value >> 63), word = htole64(folded);
    uint8_t *out = (uint8_t *)buffer_room(patches, MAX_PATCH_BYTES);
    out[0] = row % BLOCK_EVENTS;
    out[1] = (uint8_t)field;
    out[2] = (uint8_t)(8 - __builtin_clzll(folded | 1) / 8);
    memcpy(out + 3, &word, sizeof word);
    patches->size += 3 + (size_t)out[2];
}

/* The decoder of the tracks whose `reader_data` is a line. */
void xline_decode_block(const struct track *track, size_t number, struct event_block *out);
