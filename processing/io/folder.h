/* folder.h - listing and creating folders. Any thread may call these. */
#pragma once

#include "processing/io/file.h"

struct folder_entry {
    const char *name;
    enum file_type type; /* of the entry itself, so a symbolic link is FILE_LINK */
};

struct folder_listing {
    VEC(struct folder_entry) entries; /* without "." and ".." */
    int error_number;                 /* not 0 if the folder could not be opened */
};

/* The entries are sorted by name, so that no result depends on the order in which a file system keeps them. */
struct folder_listing folder_list(struct pool *pool, const char *path);

/* Creates the folder and any missing folders above it. A problem shows when the caller writes there. */
void folder_create(struct pool *scratch, const char *path, bool is_private);
