/* packed_blocks.h - keeps the spans of a computed track in about 11 bytes each, in blocks that the cursor decodes.
 *
 * A span is a byte with three sizes, followed by the time since the previous start, the duration and the label's id,
 * each in as many bytes as it needs. */
#pragma once

#include "processing/model/track.h"

/* Replaces the columns of a finished track of spans that has no optional column, unless the track is short. Call it
 * before any other thread reads the track. Accepts NULL, and returns `track`. */
struct track *track_pack(struct track *track);

/* The decoder of a track with `blocks.packed`. */
void packed_decode_block(const struct track *track, size_t number, struct event_block *out);
