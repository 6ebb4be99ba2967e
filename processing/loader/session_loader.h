/* session_loader.h - from an edition to a session: which hosts are loaded, and for which summaries stand in. Any thread
 * may call these. */
#pragma once

#include "handlers/routes.h"
#include "processing/store/session_version.h"
#include "server/cli/options.h"

struct load_order {
    const struct session_version *session_version;
    const struct route *route;
    const struct request *request;
    const struct options *options;
    bool summaries_only; /* it is one of a series, so it is read from summaries, and what is learnt of it is not kept */
};

struct loaded {
    const struct session *session;
    struct host_cache_group held; /* by the number of the host; NULL for one that was not needed */
    bool may_recover;             /* a file could not be read for a reason that may pass */
};

/* The hosts stay in memory until `pool` is freed. Fails if none of the files can be read. */
struct loaded loading_run(struct pool *pool, const struct load_order *order);

/* Whether a file was cut or overwritten in place under a host that is held, or that was borrowed. `loaded` may be
 * zeroed. */
bool loading_was_overwritten(const struct loaded *loaded);

/* Never waits. */
struct load_status loading_status(struct pool *pool, const struct session_version *session_version);
