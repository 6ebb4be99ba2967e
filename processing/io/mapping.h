/* mapping.h - a file as read-only memory, safe against the file being cut while it is mapped.
 *
 * Pages that vanish read as zeros instead of raising SIGBUS. Bytes may therefore change at any time, and readers check
 * bounds on every pass. At least MAPPING_PADDING readable bytes follow the data, so that scanners may read ahead. */
#pragma once

#include "processing/base/text.h"

enum { MAPPING_PADDING = 64 };

/* Unmapped with `pool`. Fails with ERR_IO. */
struct str mapping_open(struct pool *pool, const char *path);

/* A padded copy, for bytes that did not come from a file. */
struct str mapping_copy(struct pool *pool, struct str bytes);
