/* part_walk.h - takes the blocks of one part of a line through an indexer, and scans the line on the way if need be. */
#pragma once

#include "processing/read/xplane/block_indexer.h"

/* Fills in the part and the patches of its line. `done_bytes` counts the bytes that all threads have indexed, for the
 * host's progress. */
void xline_part_index(struct xline_part *part, struct block_indexer *indexer, atomic_size_t *done_bytes);
