#include "processing/aggregate/aggregate_cache.h"

#include <assert.h>

struct keeper {
    struct session_host member;
    struct session session;
    _Atomic(const struct host_aggregate_type *) types[MAX_AGGREGATES];
    struct lazy aggregates[MAX_AGGREGATES];
};

static void *make_keeper(struct pool *pool, const void *host)
{
    struct keeper *keeper = NEW(pool, struct keeper);
    keeper->member = (struct session_host){.name = "", .file_name = "", .host = host};
    keeper->session = (struct session){.hosts = &keeper->member, .host_count = 1};
    return keeper;
}

struct order {
    const struct keeper *keeper;
    const struct host_aggregate_type *type;
};

static void *map_aggregate(struct pool *pool, const void *context)
{
    const struct order *order = context;
    struct aggregator *aggregator =
        aggregator_new(pool, &(struct selection){.session = &order->keeper->session}, &order->keeper->member);
    aggregator->uses_cache = true;
    void *aggregate = pool_small(pool, order->type->size);
    order->type->map(aggregator, aggregate);
    return aggregate;
}

const void *aggregate_cache_get(const struct host *host, const struct host_aggregate_type *type)
{
    if (!type->is_cached)
        return NULL;
    struct keeper *keeper = (struct keeper *)host_memoize(host, make_keeper);
    for (size_t i = 0;; i++) {
        assert(i < MAX_AGGREGATES);
        const struct host_aggregate_type *owner = NULL;
        if (atomic_compare_exchange_strong(&keeper->types[i], &owner, type) || owner == type)
            return lazy_get(&keeper->aggregates[i], host->pool, map_aggregate, &(struct order){keeper, type});
    }
}
