/* microbench.h - reads reports of Google's accelerator microbenchmarks, in all versions of their columns. */
#pragma once

#include "processing/model/measurement.h"

enum { MAX_REPORT_BYTES = 16 << 20 };

/* Whether a file's first few kilobytes name a result that such a report holds. */
bool microbench_sniff(struct pool *pool, struct str bytes);

/* Adds the measurements to `report`, whose name must be set. Fails with ERR_CORRUPT if the bytes cannot be read or hold
 * no measurement. */
void microbench_read(struct pool *pool, struct str bytes, struct report *report);
