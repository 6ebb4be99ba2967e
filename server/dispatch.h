/* dispatch.h - gives a view what it needs, a catalog, a status or a loaded session, and runs it. HTTP and the command
 * line both come through here. Any thread may call it. */
#pragma once

#include "handlers/routes.h"
#include "processing/loader/session_loader.h"

struct dispatch {
    const struct route *route;
    struct request request; /* the caller sets `pool` and the parameters */
    /* The session to use when there is no `session` parameter, or NULL to require one. */
    const struct catalog_session *default_session;
    bool has_only_logs;  /* there is no capture, and the view gets a session without hosts */
    bool summaries_only; /* as in struct load_order */

    /* Set by dispatch_run(). */
    const struct session_version *session_version;
    struct loaded loaded;
    bool (*stream)(void *state, struct buffer *out); /* the handler's own, which the request's now calls */
    void *stream_state;
    struct pool *lease; /* holds the hosts in memory; a child of the request's pool, to be freed early if wanted */
    const struct power_placement *power; /* once a view has asked for it */
    bool is_immutable;                   /* the same URL will never give another reply */
};

/* Call it first. What `options` points to must outlive every request. */
void dispatch_open(const struct options *options);

bool dispatch_is_serving(void);

void dispatch_run(struct dispatch *dispatch);

/* Frees the catalog and every host. Call it while there is one thread, after freeing the requests. */
void dispatch_close(void);
