/* catalog_cache.h - the process's current catalog. Any thread may call these, except where noted.
 *
 * A scan builds a new catalog beside the old one, so requests for known sessions never wait for it. */
#pragma once

#include "processing/store/catalog.h"

/* Call these while there is one thread. `paths` must outlive the library. */
void catalog_cache_open(const char *const *paths, size_t path_count);
void catalog_cache_close(void);

/* Each catalog stays valid until `pool` is freed. */

/* The latest catalog, or NULL before the first scan ends. */
const struct catalog *catalog_cache_current(struct pool *pool);
/* A catalog whose scan began after this call did. Callers that wait together share one scan. */
const struct catalog *catalog_cache_rescan(struct pool *pool);
/* The latest catalog, scanning only if there has never been one. */
const struct catalog *catalog_cache_scan_once(struct pool *pool);
bool catalog_cache_is_scanning(void);
