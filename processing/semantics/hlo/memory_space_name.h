/* memory_space_name.h - what XLA's numbers for memory spaces stand for, in words for users. */
#pragma once

#include "processing/base/text.h"

/* The device's main memory has this number on every kind of device. */
enum { MEMORY_SPACE_DEVICE = 0 };

/* Such as "HBM" or "Host memory". A space that has no known name is called "Space N". */
const char *memory_space_name(struct pool *pool, int64_t space, bool is_tpu);
