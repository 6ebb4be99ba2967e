/* packed_tracks.h - the times and labels of an XSpace's events, kept in its index when the file is in a bucket or
 * compressed.
 *
 * A tile of a whole session reads a block at each edge of its buckets of time, and those blocks lie all over the file.
 * With the events packed in the index (model/packed/packed_blocks.h), only their arguments and the programs are left to
 * fetch.
 */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/host.h"

/* Call this after the tracks have their readers. It codes nothing but a flag for a plain local file. */
void xspace_code_packed_tracks(struct archive *archive, struct host *host, struct str file);
