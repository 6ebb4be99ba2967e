/* collective_axes.h - the mesh axes of the XLA collectives that a host ran.
 *
 * The names may need a second program to be parsed (derive/mesh_axes.h), so they are an aggregate of their own, which
 * only the table of collectives asks for. Each row needs the aggregate of one host, and most rows share that host. */
#pragma once

#include "processing/aggregate/aggregator.h"
#include "processing/analysis/fleet/collective_op.h"

extern const struct host_aggregate_type collective_axes_aggregate;

/* Set the pool, and zero the rest. */
struct collective_axis_cache {
    struct pool *pool;
    struct map read_hosts, axes;
};

/* Returns the name of the collective's mesh axes or process group, or NULL if the capture records none. */
const char *collective_axis(struct collective_axis_cache *cache, const struct session *session,
                            const struct session_host *member, const struct collective *collective);
