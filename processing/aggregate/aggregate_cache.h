/* aggregate_cache.h - the aggregates of a whole host that stay with it while it is loaded, so that each is mapped only
 * once.
 *
 * They are mapped in the host's own time, for a member of its own that has no name. Any thread may ask. */
#pragma once

#include "processing/aggregate/reduce.h"

/* NULL if aggregates of this type are not kept. */
const void *aggregate_cache_get(const struct host *host, const struct host_aggregate_type *type);
