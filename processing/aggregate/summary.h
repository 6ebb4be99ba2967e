/* summary.h - a host's aggregates as one run of bytes, from which a fleet's views are answered without loading the
 * host.
 *
 * docs/internals/summary-format.md describes the format. A summary is input like any other: its version, its checksums
 * and every number in it are checked before they are used. */
#pragma once

#include "processing/aggregate/aggregator.h"

struct summary;

struct summary_plan {
    const struct host_aggregate_type *const *types; /* ends with NULL; it may itself be NULL, for none */
    const struct host_aggregate_type *extra;        /* one more to hold unless it is among `types`, or NULL */
    uint64_t source;                                /* a hash of the file and the build that it is made from */
};

/* Computes the aggregates and returns the summary's bytes, in `pool`. */
struct str summary_write(struct pool *pool, struct aggregator *aggregator, struct summary_plan plan);

/* The summary points into `bytes`, so they must outlive it. */
const struct summary *summary_in_memory(struct pool *pool, struct str bytes);

/* Checks the whole file, and keeps only its table of contents in memory. Fails with ERR_IO, with ERR_CORRUPT, or with
 * ERR_CHANGED if it was made from another source. */
const struct summary *summary_open(struct pool *pool, struct pool *scratch, const char *path, uint64_t source);

/* Returns NULL if the summary holds no such aggregate. Fails with ERR_IO or ERR_CORRUPT. Any thread may call it. */
const void *summary_read(struct pool *pool, const struct summary *summary, const struct host_info *info,
                         const struct host_aggregate_type *type);

/* Deletes the file of a summary that turned out to be unreadable, so that it is built again. Any thread may call these.
 */
void summary_discard(const struct summary *summary);
bool summary_is_discarded(const struct summary *summary);
