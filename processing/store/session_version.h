/* session_version.h - a session's files at one moment, which is what a `version` names. Any thread may call these.
 *
 * The latest editions are remembered, so that a page can go on with its version after the files have changed. */
#pragma once

#include "processing/store/catalog.h"
#include "processing/store/host_cache.h"

struct host_file {
    const char *host_name, *file_name, *note, *path, *real_path;
    uint64_t stamp;        /* of the file and of the session's programs, which are loaded with it */
    struct file_mark mark; /* zeroed if it is gone */
    int64_t size_bytes;
};

struct session_version {
    const char *id, *name, *version;
    struct host_file *files;
    size_t file_count;
    struct companions companions;
    uint64_t programs_stamp;
};

/* The session's files as they are now. One that is gone keeps the stamp under which it was last loaded. */
const struct session_version *session_version_new(struct pool *pool, const struct catalog_session *session);

/* Whether the file on disk still has this stamp. */
bool session_version_file_is_current(const struct session_version *session_version, const struct host_file *file);

_Noreturn void session_version_fail_as_changed(const struct session_version *session_version);

/* `key` is the text by which the request named the session. */
void session_version_remember(struct pool *pool, const struct session_version *session_version, const char *key);
/* NULL unless it is remembered and `key` names its session. Valid until `pool` is freed. */
const struct session_version *session_version_recall(struct pool *pool, const char *version, const char *key);
void session_version_forget_all(void);
