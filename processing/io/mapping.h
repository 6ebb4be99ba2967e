/* mapping.h - a file as read-only memory that stays safe to read if the file is cut while it is mapped.
 *
 * Pages that vanish read as zeros instead of raising SIGBUS. The bytes may therefore change at any time, so readers
 * check bounds on every pass. At least MAPPING_PADDING readable bytes follow the data, so that scanners may read
 * ahead. */
#pragma once

#include "processing/base/text.h"

enum { MAPPING_PADDING = 64 };

/* The file is unmapped when `pool` is freed. Fails with ERR_IO. */
struct str mapping_open(struct pool *pool, const char *path);

/* Returns a copy with the same padding, for bytes that did not come from a file. */
struct str mapping_copy(struct pool *pool, struct str bytes);
