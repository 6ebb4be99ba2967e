/* blocks.h - decodes a block of a line's events again, from the file.
 *
 * Decoding must be fast and must give what block_indexer.c found, however odd an event is. So it checks almost nothing:
 * it trusts leading_fields.h, and gives each event the label of its type. For each event where that is not the truth,
 * block_indexer.c leaves a patch: a label of its own, a tag, a drift, or other times.
 *
 * A checksum of the leading fields shows whether the file still holds the block that was indexed. */
#pragma once

#include "processing/read/xplane/space.h"

enum patch_field { PATCH_LABEL, PATCH_START, PATCH_DURATION, PATCH_TAG, PATCH_DRIFT };

/* A patch is a byte for the row within its block, a byte with the field and the size of the value in four bits each,
 * and the value with its sign in the lowest bit. Eight bytes of room must follow the last patch of a chunk. */
enum { MAX_PATCH_BYTES = 2 + 8 };
_Static_assert(CHUNK_BLOCKS *BLOCK_EVENTS *(PATCH_DRIFT + 1) * MAX_PATCH_BYTES < 1 << (64 - XSPACE_OFFSET_BITS),
               "a block must be able to name any patch of its chunk");

HOT_INLINE void patch_add(struct buffer *patches, size_t row, enum patch_field field, uint64_t value)
{
    uint64_t folded = value << 1 ^ -(value >> 63);
    uint8_t *out = (uint8_t *)buffer_room(patches, MAX_PATCH_BYTES);
    out[0] = row % BLOCK_EVENTS;
    out[1] = (uint8_t)(field << 4 | packed_size(folded));
    patches->size += (size_t)(packed_put(out + 2, folded) - out);
}

/* Corrects a decoded block, and sets its tags and drifts. */
void xline_apply_patches(const struct xline *line, size_t number, struct event_block *out);

/* The decoder of the tracks whose `reader_data` is a line. */
void xline_decode_block(const struct track *track, size_t number, struct event_block *out);
