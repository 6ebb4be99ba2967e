/* summary.h - a host's aggregates as one run of bytes, from which the views of a whole fleet are answered without it.
 *
 * docs/reference/summaries.md describes the format. A summary is input like any other: nothing in it is trusted. */
#pragma once

#include "processing/aggregate/reduce.h"

struct summary;

struct summary_plan {
    const struct host_aggregate_type *const *types; /* ends with NULL; or NULL for none */
    const struct host_aggregate_type *extra;        /* one to hold beside the stored aggregates, or NULL */
    uint64_t source;                                /* says what it was made from, and by what */
};

struct str summary_write(struct pool *pool, struct aggregator *aggregator, struct summary_plan plan);

/* Keeps `bytes`. */
const struct summary *summary_in_memory(struct pool *pool, struct str bytes);

/* Checks all of the file, and keeps only its table of contents. Fails with ERR_IO, with ERR_CORRUPT, or with
 * ERR_CHANGED if it is of another source. */
const struct summary *summary_open(struct pool *pool, struct pool *scratch, const char *path, uint64_t source);

/* NULL if it holds no such aggregate. Fails with ERR_IO or ERR_CORRUPT. Any thread may call it. */
const void *summary_read(struct pool *pool, const struct summary *summary, const struct host_info *info,
                         const struct host_aggregate_type *type);

/* Deletes a file that could not be read after all, so that it is made anew. Any thread may call these. */
void summary_discard(const struct summary *summary);
bool summary_is_discarded(const struct summary *summary);
