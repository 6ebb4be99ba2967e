/* catalog_cache.h - the latest catalog of the paths that the process was given.
 *
 * A scan builds a new catalog beside the old one, so requests for sessions that are already known never wait for it.
 * Each catalog that these functions return stays valid until `pool` is freed. Any thread may call them, except where
 * noted. */
#pragma once

#include "processing/store/catalog.h"

/* Call these two while there is only one thread. `paths` must stay valid until the cache is closed. */
void catalog_cache_open(const char *const *paths, size_t path_count);
void catalog_cache_close(void);

/* Returns the latest catalog, or NULL before the first scan has ended. */
const struct catalog *catalog_cache_current(struct pool *pool);

/* Returns a catalog whose scan began after this call did. Callers that wait at the same time share one scan. */
const struct catalog *catalog_cache_rescan(struct pool *pool);

/* Returns the latest catalog, and scans only if there has never been one. */
const struct catalog *catalog_cache_scan_once(struct pool *pool);

bool catalog_cache_is_scanning(void);
