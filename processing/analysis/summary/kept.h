/* kept.h - the digests of a whole host that stay with it while it is loaded, so that each is mapped only once.
 *
 * They are mapped in the host's own time, for a member of its own that has no name. Any thread may ask. */
#pragma once

#include "processing/analysis/summary/reduce.h"

/* NULL if digests of this type are not kept. */
const void *kept_digest(const struct host *host, const struct digest_type *type);
