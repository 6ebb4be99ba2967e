/* batch_logs.h - finds the files in which a serving engine logged the batches of a capture. */
#pragma once

#include "processing/store/side_files.h"

/* Returns the batches that the nearest such files describe, as a text of semantics/serving/logged_batches.h, or NULL.
 * They are sought in the capture's folder and then in its run's, since batches further up are of other captures. A file
 * that cannot be read is passed over, which leaves its iteration to the other signs of a phase. */
const char *batch_logs_read(struct pool *pool, const char *capture_path, struct search_roots roots);
