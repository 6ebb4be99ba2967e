/* catalog_walk.h - the first stage of a scan: finds the files whose names suggest a profile.
 *
 * Each folder is read once. Symbolic links to folders wait until everything else is done, so that a folder that can be
 * reached without a link is listed under its own name. */
#pragma once

#include "processing/store/catalog.h"

/* A folder that holds candidates. */
struct catalog_folder {
    const char *path, *real_path;
    const char *name; /* of its session */
    uint64_t stamp;   /* from before it was listed; 0 if it was not, since only files in it were given */
    file_list files, programs;
    VEC(struct catalog_skip) by_products; /* these are mentioned only if the folder has no profile */
};

typedef VEC(struct catalog_folder *) catalog_folders;

/* The folders live in `scratch`, and their files in the catalog's pool. */
catalog_folders catalog_walk(struct catalog *catalog, struct pool *scratch);
