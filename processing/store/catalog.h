/* catalog.h - the profiles under some paths, grouped into sessions, found without loading any of them.
 *
 * A catalog is a snapshot. It never changes once scanned, so any thread may read it. */
#pragma once

#include "processing/base/map.h"
#include "processing/read/sniff.h"

typedef VEC(struct catalog_file *) file_list;

struct catalog_file {
    const char *id;
    const char *name;      /* without its folder */
    const char *path;      /* as reached from the path that was given */
    const char *real_path; /* absolute, without links */
    const char *stem;      /* the name without known suffixes */
    const char *format;    /* "xplane", "trace" or "hlo" */
    const char *note;      /* why it stands in for another file, or NULL */
    int64_t size_bytes, modified_s;
    uint64_t stamp;
    bool is_link, is_explicit;
    struct sniff sniff;
    file_list programs; /* the HLO files of its folder */
};

struct catalog_host {
    const char *name; /* unique in its session */
    const struct catalog_file *file;
};

struct catalog_session {
    const char *id, *name;
    int64_t modified_s;
    VEC(struct catalog_host) hosts; /* in natural order of name; never empty */
    file_list programs;             /* HLO files. If there is no capture, the first of them stands as the one host. */
};

struct catalog_skip {
    const char *path, *reason;
};

/* A capture that left only files with nothing to read, so that it is no session. */
struct catalog_loss {
    const char *name, *reason; /* the name is that which its session would have had */
    int64_t modified_s;
};

struct catalog {
    struct pool *pool;
    const char *const *paths;
    size_t path_count;
    VEC(struct catalog_session *) sessions; /* newest first */
    VEC(struct catalog_skip) skipped;       /* by path */
    VEC(struct catalog_loss) losses;
    struct map sessions_by_key; /* by the hash of an id or a name */
    struct map files_by_id;
    struct map sniffed; /* files by the hash of real path and stamp, profiles or not */
};

static inline bool catalog_is_program(const struct catalog_file *file)
{
    return text_is(file->format, "hlo");
}

/* The names that are looked for. */
text_list catalog_patterns(struct pool *pool);

/* Fails, saying what to do, if `path` is a URL, or if it `must_exist` and does not. */
void catalog_check_path(const char *path, bool must_exist);

/* The catalog lives in `pool`, and `paths` must live as long. Files that `previous` has seen, and that have not changed
 * since, are not read again; it may be NULL. Fails only for lack of memory. */
const struct catalog *catalog_scan(struct pool *pool, const char *const *paths, size_t path_count,
                                   const struct catalog *previous);

/* The session for an id, a name, or file ids between commas; NULL if there is none. It may point into both pools. */
const struct catalog_session *catalog_find(struct pool *pool, const struct catalog *catalog, const char *key);

/* All the files as one session, or NULL if there are none. */
const struct catalog_session *catalog_merge(struct pool *pool, const struct catalog *catalog);

/* Where it looked, for which names, and what it skipped and why. */
const char *catalog_explain_empty(struct pool *pool, const struct catalog *catalog);
