/* summary_cache.h - the opened summaries and the clock offsets of the most recently used sessions.
 *
 * Opening the summaries of a thousand hosts and aligning their clocks takes too long to repeat for each request, and
 * the result is small, so it is cached by the session's version. Any thread may call these. */
#pragma once

#include "processing/loader/indexer.h"
#include "processing/store/host_cache.h"
#include "processing/store/session_version.h"

/* Both arrays are by host number. */
struct session_summaries {
    const struct session_host *members; /* with their summaries, infos and clocks; no host is loaded */
    const struct indexed_host *hosts;   /* only their errors may be read, since their files belonged to a request */
    bool has_previews;                  /* some of the summaries are previews (summary_store.h) */
};

struct summaries_request {
    const struct session_version *version;
    bool accepts_previews;
    bool retains_hosts; /* as for summary_store_get_preview() */
    bool logs_progress;
};

/* Makes the summaries that are missing, once however many threads ask. While any of those threads waits for whole
 * summaries, no more previews are made, so that no host is loaded twice for it. The result is valid until `pool` is
 * freed. */
const struct session_summaries *summary_cache_get(struct pool *pool, struct summaries_request request);

/* Whether the session was opened from previews, and still lacks its whole summaries. */
bool summary_cache_is_unfinished(struct pool *pool, const struct session_version *version);

/* Like summary_cache_is_unfinished(), but true only once for a session, so that finishing it is tried once. */
bool summary_cache_take_unfinished(struct pool *pool, const struct session_version *version);

/* Builds the result in `pool` and leaves the cache alone, so that a pass over many sessions does not evict the ones
 * that are in use. */
const struct session_summaries *session_summaries_new(struct pool *pool, const struct session_version *version);

/* Never waits. The state is LOAD_UNLOADED if nobody has asked for the session's summaries. */
struct load_status summary_cache_status(struct pool *pool, const struct session_version *version);

/* Does what session_estimate_clocks() does, once for each version. The session is aligned, and all its hosts are
 * loaded. */
void summary_cache_set_clocks(struct pool *pool, struct session *session);

void summary_cache_forget_all(void);
