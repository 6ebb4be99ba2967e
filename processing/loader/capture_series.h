/* capture_series.h - chooses the captures that a comparison of many runs, or a trend, will load.
 *
 * The names of sessions are paths, and a series is all the captures that lie under one folder. */
#pragma once

#include "processing/analysis/compare/trend.h"
#include "processing/store/catalog.h"

/* The series that holds every capture. */
#define WHOLE_SERIES "."

typedef VEC(const struct catalog_session *) session_list;

/* The sessions that hold a capture, and not only programs, sorted by name. */
session_list sessions_by_name(struct pool *pool, const struct catalog *catalog);

typedef VEC(session_list) session_rings;

/* Groups the other captures by the innermost folder that they share with `centre`, the nearest group first. Without a
 * centre, all captures are one group. A group begins with the newest capture of each of its subfolders, then has the
 * second newest of each, and so on, so that the start of a long group still covers every subfolder. */
session_rings sessions_around(struct pool *pool, const struct catalog *catalog, const struct catalog_session *centre);

struct series_member {
    const char *name;
    const struct catalog_session *session; /* NULL for a capture that left nothing to open */
    const char *loss;                      /* why there is no session */
    int64_t modified_s;
};

typedef VEC(struct series_member) series_member_list;

struct series_index {
    series_member_list members;        /* every capture, by name */
    VEC(struct series_choice) choices; /* the folders with more than one capture, by name */
};

struct series_index series_list(struct pool *pool, const struct catalog *catalog);

/* Returns the name of the series that `key` means. The key is a folder or a session in it, or NULL for the newest
 * session. Fails with ERR_NOT_FOUND. */
const char *series_resolve(struct pool *pool, const struct catalog *catalog, const struct series_index *index,
                           const char *key);

/* The captures of one series, by name. */
series_member_list series_members(struct pool *pool, const struct series_index *index, const char *series);

/* The `count` captures that were written last, in their order in `members`. */
series_member_list series_keep_newest(struct pool *pool, series_member_list members, size_t count);
