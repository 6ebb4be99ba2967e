/* blocks.h - decodes a block of a line's events again, from the file.
 *
 * Decoding must be fast and must give what events.c found, however odd an event is. So it reads only the three leading
 * fields of each event, as writers put them, and gives the event the label of its type. For each event where that is
 * not the truth, events.c leaves a patch: a label of its own, a tag, a drift, or other times.
 *
 * A checksum of the leading fields shows whether the file still holds the block that was indexed. */
#pragma once

#include <endian.h>

#include "processing/read/xplane/space.h"

struct leading_fields {
    uint64_t metadata_id, offset_ps, duration_ps;
    const uint8_t *end; /* of these fields */
    bool is_usual;      /* the event begins with an id and an offset, and no number was cut short */
};

/* Takes at most nine bytes, so the value is below 2^63. Clears `is_whole` if the varint goes on. */
HOT_INLINE const uint8_t *read_short_varint(const uint8_t *at, uint64_t *value, bool *is_whole, bool has_pext)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word);
    uint64_t stops = ~word & 0x8080808080808080;
    *value = wire_join_septets(word & (stops ^ (stops - 1)), has_pext);
    if (stops)
        return at + (__builtin_ctzll(stops) >> 3) + 1;
    *value |= (uint64_t)(at[8] & 0x7f) << 56;
    *is_whole &= at[8] < 0x80;
    return at + 9;
}

/* If a field is not where it usually is, the result is wrong but harmless. The sizes of ids and the presence of a
 * duration vary from event to event, so masks take the place of branches. */
HOT_INLINE struct leading_fields read_leading_fields(struct wire body, bool has_pext)
{
    struct leading_fields fields = {.end = body.at};
    const uint8_t *at = body.at;
    if (UNLIKELY(body.end - at < 4 || at[0] != EVENT_METADATA_ID))
        return fields;
    bool is_whole = true, has_whole_duration = true;
    uint64_t is_long = at[1] >> 7;
    if (UNLIKELY(is_long & at[2] >> 7)) {
        at = read_short_varint(at + 1, &fields.metadata_id, &is_whole, has_pext);
    } else {
        fields.metadata_id = (at[1] & 0x7fU) | ((uint64_t)at[2] << 7 & -is_long);
        at += 2 + is_long;
    }
    if (UNLIKELY(at >= body.end || *at != EVENT_OFFSET_PS))
        return fields;
    at = read_short_varint(at + 1, &fields.offset_ps, &is_whole, has_pext);
    uint64_t mask = -(uint64_t)((at < body.end) & (*at == EVENT_DURATION_PS));
    const uint8_t *after = read_short_varint(at + 1, &fields.duration_ps, &has_whole_duration, has_pext);
    fields.duration_ps &= mask;
    fields.end = at + ((uint64_t)(after - at) & mask);
    fields.is_usual = is_whole && (has_whole_duration || !mask);
    return fields;
}

HOT_INLINE uint64_t checksum_add(uint64_t checksum, struct leading_fields fields)
{
    return (checksum << 5 | checksum >> 59) + fields.offset_ps + 3 * fields.duration_ps + 5 * fields.metadata_id;
}

HOT_INLINE uint32_t checksum_fold(uint64_t checksum)
{
    return (uint32_t)(checksum ^ checksum >> 32);
}

/* Steps to the next event of a line, and returns its body. `event_start` receives the address of its tag. If the file
 * has changed since the events were counted there may be none, and then the body is NULL. */
HOT_INLINE struct wire next_event(struct wire *in, const uint8_t **event_start)
{
    const uint8_t *at = *event_start = in->at;
    if (in->end - at > 130 && at[0] == LINE_EVENT && at[1] < 0x80) {
        __builtin_prefetch(at + 1024);
        in->at = at + 2 + at[1];
        return (struct wire){at + 2, in->at};
    }
    for (struct wire_field field; wire_next(in, &field) == WIRE_OK; *event_start = in->at)
        if (field.tag == LINE_EVENT)
            return field.body;
    return (struct wire){0};
}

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
