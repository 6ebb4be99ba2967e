/* reduce.h - answers a question about many hosts: each host is mapped to an aggregate (aggregator.h), and the
 * aggregates are merged in the order of the hosts.
 *
 * An aggregate is computed from the loaded host or read from the host's summary, and the code that merges cannot tell
 * which. That code must not follow `member->host`, which is NULL for a host that is not loaded; it uses member_info().
 * Only a few hosts' aggregates are in memory at a time, so the memory follows the answer and not the fleet. */
#pragma once

#include "processing/aggregate/aggregator.h"

/* One request's access to the aggregates of the selected hosts. Only one thread at a time may use it. A host's `place`
 * is its position in `selection->hosts`. */
struct reduction {
    struct pool *pool;
    const struct selection *selection;
    struct aggregate_source *sources; /* by place */
    /* A host that has to be loaded is normally mapped to every stored aggregate, so that it is loaded only once. The
     * caller sets this if it will ask for just one aggregate. */
    bool has_one_question;
};

struct reduction *reduction_new(struct pool *pool, const struct selection *selection);

/* Merges one host's aggregate. Returns whether it keeps a pointer into the aggregate, which is otherwise freed. */
typedef bool reduce_fn(void *context, size_t place, const void *aggregate);

/* Calls `add` for each host in order, on the calling thread. The aggregates are computed or read on all cores. */
void reduce_hosts(struct reduction *reduction, const struct host_aggregate_type *type, reduce_fn *add, void *context);

/* Computes several cached aggregates in parallel ahead of their use, because one alone may not fill the cores. */
void reduction_prepare(const struct reduction *reduction, const struct host_aggregate_type *const *types, size_t count);

/* Returns the aggregate of one host. It stays valid as long as the reduction does. */
const void *reduction_aggregate(struct reduction *reduction, size_t place, const struct host_aggregate_type *type);

static inline const struct session_host *reduction_member(const struct reduction *reduction, size_t place)
{
    return reduction->selection->hosts.items[place];
}
