/* host_provider.h - loads hosts one at a time for a request that does not keep them all in memory.
 *
 * A request about a large session is answered from summaries. When a summary lacks what is asked, such as a range of
 * time, the host is loaded, used and dropped again. Any thread may call this. */
#pragma once

#include <stdatomic.h>

#include "processing/store/host_file.h"

/* Set `files` and zero the rest. */
struct host_provider {
    const struct host_file *files; /* by host number */
    /* Set once a file turns out to have been cut or overwritten while its host was in use. Nothing that was computed
     * from the provider's hosts may be used after that. */
    atomic_bool was_overwritten;
    atomic_size_t hosts_in_use;
};

/* Returns the host, which stays in memory until `pool` is freed. Unless it was in the host cache already, it is then
 * dropped, so that a pass over a fleet does not evict the hosts that people are looking at. Fails as loading does.
 * The caller must free `pool` before the provider, also after a failure. */
const struct host *host_provider_load(struct host_provider *provider, struct pool *pool, size_t number);

/* A file is checked when its host is released, so every host must have been released by now. */
bool host_provider_was_overwritten(struct host_provider *provider);
