/* session_version.h - the files of a session at one moment, which is what the API's `version` names.
 *
 * A job may still be writing while a page is open. The page therefore sends the version with each request, and the
 * most recent versions are remembered, so that all its replies come from the same bytes. Any thread may call these. */
#pragma once

#include "processing/store/catalog.h"
#include "processing/store/host_file.h"
#include "processing/store/side_files.h"

struct session_version {
    const char *session_id, *session_name;
    const char *tag;         /* the text that the API gives as `version` */
    struct host_file *files; /* by host number */
    size_t file_count;
    skip_list lost_files; /* as in struct catalog_session */
    struct session_programs programs;
    struct session_markers markers;
};

/* Where a session's markers come from. A request overrides a flag, which overrides the settings files that lie beside
 * or above the session's first host. */
struct marker_sources {
    struct markers request, flags;
    struct search_roots roots;
};

/* Examines the session's files as they are now. A file that has been deleted keeps the stamp under which it was last
 * loaded, so the session goes on working while that host stays in memory. Fails if a settings file that mentions
 * a marker is malformed. */
const struct session_version *session_version_new(struct pool *pool, const struct catalog_session *session,
                                                  struct marker_sources sources);

/* The path of the first host file in each folder, for searches that need to visit a folder only once. */
text_list session_version_one_path_per_folder(struct pool *pool, const struct session_version *version);

_Noreturn void session_version_fail_as_changed(const struct session_version *version);

/* A version points into the catalog and into its request's pool. The copy outlives both. */
void session_version_copy(struct pool *pool, const struct session_version *from, struct session_version *to);

/* `key` is the text by which the request named the session: its id, its name, or the ids of its files. `requested` are
 * the request's own markers. */
void session_version_remember(struct pool *pool, const struct session_version *version, const char *key,
                              struct markers requested);

/* Returns NULL unless the tag is remembered for these markers and `key` names its session. The result is valid until
 * `pool` is freed. */
const struct session_version *session_version_recall(struct pool *pool, const char *tag, const char *key,
                                                     struct markers requested);

void session_version_forget_all(void);
