/* packed_blocks.h - keeps spans in about 11 bytes each, in blocks that the cursor decodes.
 *
 * A span is a byte with three sizes, followed by the time since the previous start, the duration and the label's id,
 * each in as many bytes as it needs. */
#pragma once

#include "processing/model/track.h"

/* Appends the first `count` spans of a block, which must be in order. Returns where they begin. */
size_t packed_add_block(struct pool *pool, packed_bytes *packed, const struct event_block *block, size_t count);

/* The decoder of a track with `blocks.packed`. */
void packed_decode_block(const struct track *track, size_t number, struct event_block *out);
