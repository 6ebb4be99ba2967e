/* session_access.h - opens the session that a request names, and keeps it open while a view works on it.
 *
 * Files may change at any moment. What was read from a file that was cut or overwritten meanwhile is never sent. A
 * request without a `version` then starts again, and one with a version fails with ERR_CHANGED. */
#pragma once

#include "handlers/request.h"
#include "processing/loader/session_loader.h"

/* What a request holds while its session is open. */
struct open_session {
    const struct session_version *version; /* NULL for the empty session of request_run_without_hosts() */
    struct loaded_session loaded;
    const struct power_alignment *power; /* set when a view first asks for it */
    bool can_shrink;                     /* see session_load_can_shrink() */
    bool has_read_side_files;            /* no version covers those, so the reply must not be cached */
};

struct session_task {
    enum host_access access;
    bool summaries_only; /* as in struct load_request */
    void (*run)(struct request *request, void *context);
    void *context;
    bool accepts_previews, draws_timeline; /* as in struct load_request */
};

/* Calls `attempt` with an empty body and a new `request->lease`. If that fails because files have changed, and the
 * request names no version, the paths are scanned again and it is called again, a few times at most. */
void request_retry_on_change(struct request *request, void (*attempt)(struct request *, void *context), void *context);

/* Sets `request->session` and runs the task within the request's time limit, with retries as above. The session stays
 * in memory until `request->lease` is freed. */
void request_run_with_session(struct request *request, struct session_task task);

/* Runs the task on a session that has no hosts, for a view that can answer from side files alone. */
void request_run_without_hosts(struct request *request, struct session_task task);

/* Fails with ERR_CHANGED if a file of the open session has been overwritten. A streamed reply checks after each piece.
 */
void request_check_files(const struct request *request);

/* Whether the same URL will never give another reply. Call it after the view has run. */
bool request_reply_is_immutable(const struct request *request);

/* The markers that the request itself gives. Fails if one is malformed. */
struct markers request_markers(const struct request *request);

/* How far the request's session has loaded. It never waits for a load, nor for a scan that is under way. */
struct load_status request_load_status(const struct request *request);

/* Finds a session by `key` in the latest catalog, and scans again if it is not there. Fails, naming `parameter`, if it
 * is still missing. `catalog` receives the catalog that holds the session, and may be NULL. */
const struct catalog_session *find_session(struct pool *pool, const char *parameter, const char *key,
                                           const struct catalog **catalog);
