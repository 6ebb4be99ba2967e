/* microbench.h - reports of Google's accelerator microbenchmarks, whose columns have changed from version to version.
 */
#pragma once

#include "processing/model/measurement.h"

enum { MAX_REPORT_BYTES = 16 << 20 };

/* Whether a file's first few kilobytes name a result that such a report holds. */
bool microbench_sniff(struct pool *pool, struct str bytes);

/* Adds the measurements to `report`, whose name is set. Fails with ERR_CORRUPT, also if there are none. */
void microbench_read(struct pool *pool, struct str bytes, struct report *report);
