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

struct indexer_options {
    atomic_size_t *done; /* one is added for each host */
    bool logs_progress;  /* on standard error, every few seconds */
    /* The number of requests that wait for whole summaries. While it is 0, previews will do. NULL if they never do. */
    const atomic_size_t *whole_waiter_count;
    bool retains_hosts; /* as for summary_store_get_preview() */
};

/* Leaves alone the rows that already have a whole summary or an error. A file that cannot be loaded is recorded in its
 * row, so this fails only with ERR_NO_MEMORY and ERR_CHANGED, and with ERR_LIMIT if the client of the calling thread's
 * deadline has gone. */
void index_hosts(struct pool *pool, struct indexed_host *hosts, size_t count, struct indexer_options options);

/* Writes the index of a loaded host now, if one is wanted. Returns 0 or an errno. */
int index_write(struct pool *scratch, const struct host_file *file, const struct host *host);
