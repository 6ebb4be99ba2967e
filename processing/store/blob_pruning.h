/* blob_pruning.h - keeps the user's cache on disk from growing for ever. Any thread may call these.
 *
 * A blob's time of modification is the time of its last use. If anything goes wrong here, files are only left behind.
 */
#pragma once

#include "processing/base/pool.h"

void blob_pruning_note_use(const char *path);

/* Deletes old blobs by the rules in docs/reference/summaries.md, and no other file. Call it after each write. It
 * runs once an hour, and whenever much has been written since it last ran. */
void blob_pruning_run(struct pool *scratch, const char *folder, size_t written_bytes);
