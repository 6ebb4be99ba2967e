/* session_loader.h - turns a session's files into the `struct session` that a view works on.
 *
 * For each host it decides whether to load the file or to let the host's summary stand in for it. A small session is
 * simply loaded. A fleet, which is a session with too many or too large hosts to keep in memory, is answered from
 * summaries, and a view that reads events visits the hosts (aggregate/host_visit.h). Any thread may call these. */
#pragma once

#include "processing/model/session.h"
#include "processing/store/host_cache.h"
#include "processing/store/session_version.h"

/* What a view reads of each host. */
enum host_access {
    ACCESS_VISITS,            /* its events, in a visit */
    ACCESS_AGGREGATES,        /* only aggregates, but some that no summary holds, such as those of a range of time */
    ACCESS_STORED_AGGREGATES, /* only aggregates that every summary holds */
};

/* What the command line says about loading. */
struct loader_options {
    size_t memory_limit_bytes;
    bool never_summarizes;  /* --no-index */
    bool always_summarizes; /* --index-dir */
    bool logs_progress;
    bool expects_more_requests; /* a visited host stays in memory if there is room for it */
};

struct load_request {
    const struct session_version *version;
    const struct loader_options *options;
    enum host_access access;
    const bool *held_hosts; /* by host number, or NULL: the hosts that are loaded even if summaries are used */
    bool names_some_hosts;  /* the view will not read the events of every host */
    bool has_lacked_memory; /* an earlier attempt did not fit in memory, so the session is treated as a fleet */
    bool is_pinned;         /* the client named this version, so a file that has changed since is an error */
    bool accepts_previews;  /* the view reads no aggregate but those of a preview (summary_store.h) */
    bool draws_timeline;    /* the view needs the lanes of the tracks */
    bool keeps_file_clocks; /* clock offsets are estimated but not applied */
    /* The session is one of a long series. It is read from summaries whatever its size, and nothing of it is cached in
     * memory. */
    bool summaries_only;
};

struct loaded_session {
    const struct session *session;
    struct host_cache_group held; /* by host number; NULL for a host that was not needed */
    bool has_previews;            /* previews stand in for the summaries of some hosts */
    bool has_io_error;            /* a file could not be read for a reason that may be temporary */
};

/* The loaded hosts stay in memory until `pool` is freed. Fails if none of the files can be read. */
struct loaded_session session_load(struct pool *pool, const struct load_request *request);

/* Whether the request would hold several hosts that it could do without if `has_lacked_memory` were set. */
bool session_load_can_shrink(struct pool *pool, const struct load_request *request);

/* Whether a file was cut or overwritten in place while its host was in use. `loaded` may be all zero. */
bool session_was_overwritten(const struct loaded_session *loaded);

/* How far the session has loaded. It never waits. */
struct load_status session_load_status(struct pool *pool, const struct session_version *version);
