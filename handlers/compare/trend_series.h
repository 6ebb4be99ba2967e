/* trend_series.h - which captures make a series. Names of sessions are paths, and a series is all that lie under a
 * folder. */
#pragma once

#include "processing/store/catalog.h"

#define WHOLE_SERIES "."

struct series_member {
    const char *name;
    const struct catalog_session *session; /* NULL for a capture that left nothing to open */
    const char *loss;                      /* and then, why */
    int64_t modified_s;
};

typedef VEC(struct series_member) member_list;

struct series_choice {
    const char *name;
    int64_t count;
};

struct series_index {
    member_list members;               /* every capture, by name */
    VEC(struct series_choice) choices; /* the folders with more than one, by name */
};

struct series_index series_list(struct pool *pool, const struct catalog *catalog);

/* The name of the series that `key` means: a folder, or a session of it. Without a key, that of the newest session.
 * Fails with ERR_NOT_FOUND. */
const char *series_resolve(struct pool *pool, const struct catalog *catalog, const struct series_index *index,
                           const char *key);

/* By name. */
member_list series_members(struct pool *pool, const struct series_index *index, const char *series);
