/* indexer.h - gets the summaries of many hosts, on all cores and with only a few hosts in memory at a time. */
#pragma once

#include "processing/loader/summary_store.h"

struct indexed_host {
    const struct host_file *file; /* set by the caller */
    bool wants_index;             /* set by the caller, to have the host's index written too */
    struct stored_summary stored; /* its summary is NULL if the file cannot be loaded */
    enum error_code error_code;   /* ERR_NONE unless the file cannot be loaded */
    const char *error_message;
};

/* Adds one to `done` for each host. With `logs_progress` it also reports on standard error every few seconds. A file
 * that cannot be loaded is recorded in its row, so this fails only with ERR_NO_MEMORY and ERR_CHANGED. */
void index_hosts(struct pool *pool, struct indexed_host *hosts, size_t count, atomic_size_t *done, bool logs_progress);
