/* batch_stats.h - the files in which tpu-inference's phased profiler describes each batch that it records. */
#pragma once

#include "processing/base/text.h"

enum { BATCH_STATS_MAX_BYTES = 4096 };

/* The rest of such a name is a time, so the names sort in the order of the batches. */
bool name_is_batch_stats(const char *name);

/* Adds the file's batch to a text of semantics/serving/logged_batches.h. Returns false and adds nothing if the file
 * does not hold the counts. */
bool batch_stats_read(struct pool *scratch, struct str bytes, struct buffer *batches);
