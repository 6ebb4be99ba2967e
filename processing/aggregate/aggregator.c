#include "processing/aggregate/aggregator.h"

#include <assert.h>

struct aggregator *aggregator_new(struct pool *pool, const struct selection *selection,
                                  const struct session_host *member)
{
    struct aggregator *aggregator = NEW(pool, struct aggregator);
    *aggregator = (struct aggregator){.pool = pool, .member = member, .selection = *selection};
    aggregator->selection.hosts.items = &aggregator->member;
    aggregator->selection.hosts.count = aggregator->selection.hosts.capacity = 1;
    return aggregator;
}

struct aggregator *aggregator_for_whole_host(struct pool *pool, const struct host *host)
{
    struct session_host *member = NEW(pool, struct session_host);
    *member = (struct session_host){.name = "", .file_name = "", .host = host};
    struct session *session = NEW(pool, struct session);
    *session = (struct session){.hosts = member, .host_count = 1};
    return aggregator_new(pool, &(struct selection){.session = session}, member);
}

const void *aggregator_peek(const struct aggregator *aggregator, const struct host_aggregate_type *type)
{
    for (size_t i = 0; i < aggregator->count; i++)
        if (aggregator->aggregates[i].type == type)
            return aggregator->aggregates[i].value;
    return NULL;
}

const void *aggregator_get(struct aggregator *aggregator, const struct host_aggregate_type *type)
{
    const void *known = aggregator->uses_cache ? aggregate_cache_get(aggregator->member->host, type) : NULL;
    known = known ? known : aggregator_peek(aggregator, type);
    if (known)
        return known;
    void *value = pool_small(aggregator->pool, type->size);
    type->map(aggregator, value);
    assert(aggregator->count < MAX_AGGREGATES);
    aggregator->aggregates[aggregator->count].type = type;
    aggregator->aggregates[aggregator->count++].value = value;
    return value;
}

/* A type claims the first free slot with a compare-and-swap, and keeps it for the life of the host. */
struct aggregate_cache {
    _Atomic(const struct host_aggregate_type *) types[MAX_AGGREGATES];
    struct lazy aggregates[MAX_AGGREGATES];
};

static void *aggregate_cache_new(struct pool *pool, const void *host)
{
    (void)host;
    return NEW(pool, struct aggregate_cache);
}

struct cache_miss {
    const struct host *host;
    const struct host_aggregate_type *type;
};

static void *compute_for_cache(struct pool *pool, const void *context)
{
    const struct cache_miss *miss = context;
    struct aggregator *aggregator = aggregator_for_whole_host(pool, miss->host);
    aggregator->uses_cache = true;
    void *aggregate = pool_small(pool, miss->type->size);
    miss->type->map(aggregator, aggregate);
    return aggregate;
}

const void *aggregate_cache_get(const struct host *host, const struct host_aggregate_type *type)
{
    if (!type->is_cached)
        return NULL;
    struct aggregate_cache *cache = (struct aggregate_cache *)host_memoize(host, aggregate_cache_new);
    for (size_t i = 0;; i++) {
        assert(i < MAX_AGGREGATES);
        const struct host_aggregate_type *owner = NULL;
        if (atomic_compare_exchange_strong(&cache->types[i], &owner, type) || owner == type)
            return lazy_get(&cache->aggregates[i], host->pool, compute_for_cache, &(struct cache_miss){host, type});
    }
}
