/* indexer.h - the summaries of many hosts, on all cores and with only a few hosts in memory at a time. */
#pragma once

#include "processing/loader/summary_store.h"

struct indexed_host {
    const struct session_version *session_version; /* these two are the caller's */
    size_t number;

    struct stored stored; /* its summary is NULL if the file cannot be loaded */
    enum error_code code; /* and then these say why */
    const char *cause;
};

/* Adds one to `done` for each host, and says on standard error how far it is if `says_progress` and it takes a while.
 * Fails only with ERR_NO_MEMORY and ERR_CHANGED. */
void index_hosts(struct pool *pool, struct indexed_host *hosts, size_t count, atomic_size_t *done, bool says_progress);
