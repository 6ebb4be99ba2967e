/* blob_pruning.h - keeps the user's cache of summaries from growing for ever. Any thread may call these.
 *
 * A summary's time of modification is that of its last use. Whatever goes wrong here only leaves files behind. */
#pragma once

#include "processing/base/pool.h"

void pruning_note_use(const char *path);

/* Deletes the summaries that docs/reference/summaries.md says go, and no other file. It looks at most once an hour. */
void pruning_run(struct pool *scratch, const char *folder);
