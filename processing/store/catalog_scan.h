/* catalog_scan.h - builds a catalog in three stages: walk the folders, look into each candidate file, and group the
 * files of each folder into sessions. Any thread may call these. */
#pragma once

#include "processing/store/catalog.h"

/* Fails, saying what to do, if `path` is a URL, or if it `must_exist` and does not. */
void catalog_check_path(const char *path, bool must_exist);

/* The catalog lives in `pool`, and `paths` must live as long. A file that the `previous` catalog has seen is not read
 * again unless it has changed; `previous` may be NULL. This fails only for lack of memory. */
const struct catalog *catalog_scan(struct pool *pool, const char *const *paths, size_t path_count,
                                   const struct catalog *previous);
