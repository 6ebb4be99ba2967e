/* parallelism_signs.h - which kinds of parallelism a host shows signs of, so that a page is offered only where it may
 * have something to show. Only labels and properties are read, and no event. */
#pragma once

#include "processing/model/host.h"

enum parallelism_sign { SIGN_PIPELINE = 1, SIGN_EXPERTS = 2, SIGN_SLICES = 4, ALL_PARALLELISM_SIGNS = 7 };

/* Returns a set of enum parallelism_sign. */
unsigned host_parallelism_signs(struct pool *pool, const struct host *host);
