/* summary_cache.h - what is known of a session's hosts without loading them, kept for its latest versions. Any thread
 * may call these, except where noted. */
#pragma once

#include "processing/loader/indexer.h"

struct roster {
    const struct session_host *members; /* with their summaries and clocks, and none loaded */
    const struct indexed_host *hosts;   /* for the causes of failures; their editions are gone */
};

/* Makes the summaries that are missing, once however many ask. Valid until `pool` is freed. */
const struct roster *roster_hold(struct pool *pool, const struct session_version *session_version, bool says_progress);

/* The same, but in `pool`, so that a pass over many sessions does not push out those that are in use. */
const struct roster *roster_new(struct pool *pool, const struct session_version *session_version);

/* Never waits. LOAD_UNLOADED if nobody has asked for it. */
struct load_status roster_status(const struct session_version *session_version);

/* For an aligned session whose hosts are all loaded: session_estimate_clocks(), once for each version. */
void roster_set_clocks(struct pool *pool, struct session *session);

/* Call it while there is one thread. */
void roster_forget_all(void);
