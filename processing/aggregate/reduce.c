#include "processing/aggregate/reduce.h"

#include <assert.h>

#include "processing/aggregate/aggregate_cache.h"
#include "processing/aggregate/summary.h"
#include "processing/base/deadline.h"
#include "processing/store/host_provider.h"

enum { HOSTS_AT_ONCE = 32 };

struct aggregate_source {
    struct aggregator *aggregator; /* of a loaded host */
    const struct summary *summary; /* the stored one if it covers the scope, or one made for this request */
};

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

struct reduction *reduction_new(struct pool *pool, const struct selection *selection)
{
    struct reduction *reduction = NEW(pool, struct reduction);
    *reduction = (struct reduction){.pool = pool,
                                    .selection = selection,
                                    .sources = NEW_ARRAY(pool, struct aggregate_source, selection->hosts.count)};
    for (size_t i = 0; i < selection->hosts.count; i++) {
        const struct session_host *member = selection->hosts.items[i];
        bool is_whole = !selection->has_window && !selection->device;
        if (member->host) {
            reduction->sources[i].aggregator = aggregator_new(pool, selection, member);
            reduction->sources[i].aggregator->uses_cache = is_whole;
        } else if (is_whole) {
            reduction->sources[i].summary = member->summary;
        }
    }
    return reduction;
}

struct preparing {
    const struct reduction *reduction;
    const struct host_aggregate_type *const *types;
};

static void prepare_aggregate(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct preparing *preparing = context;
    size_t host_count = preparing->reduction->selection->hosts.count;
    const struct aggregator *aggregator = preparing->reduction->sources[index % host_count].aggregator;
    if (aggregator && aggregator->uses_cache)
        aggregate_cache_get(aggregator->member->host, preparing->types[index / host_count]);
}

void reduction_prepare(const struct reduction *reduction, const struct host_aggregate_type *const *types, size_t count)
{
    parallel_for(count * reduction->selection->hosts.count, prepare_aggregate, &(struct preparing){reduction, types});
}

struct fetch {
    struct reduction *reduction;
    const struct host_aggregate_type *type;
    size_t place;
    struct pool *pool; /* of an aggregate that is read */
    const void *aggregate;
};

static void read_aggregate(void *context)
{
    struct fetch *fetch = context;
    const struct summary *summary = fetch->reduction->sources[fetch->place].summary;
    const struct host_info *info = reduction_member(fetch->reduction, fetch->place)->stored_info;
    fetch->aggregate = summary ? summary_read(fetch->pool, summary, info, fetch->type) : NULL;
}

struct member_load {
    struct host_provider *provider;
    struct pool *pool;
    size_t number;
    const struct host *host;
};

static void run_load(void *context)
{
    struct member_load *load = context;
    load->host = host_provider_load(load->provider, load->pool, load->number);
}

static const struct host *load_member(const struct session *session, struct pool *pool, size_t number)
{
    struct member_load load = {session->host_provider, pool, number, NULL};
    struct error err;
    /* The host cache remembers a failed load, so the request's time limit must not be what makes this one fail. */
    struct deadline paused = deadline_pause();
    bool is_loaded = guard_run(run_load, &load, &err);
    deadline_resume(paused);
    if (!is_loaded)
        fail(err.code, "%s: %s", session->host_provider->files[number].path, err.message);
    return load.host;
}

/* The host is loaded once for all of the request's aggregates, and let go. */
static void summarize_anew(struct fetch *fetch)
{
    struct reduction *reduction = fetch->reduction;
    const struct session *session = reduction->selection->session;
    struct session_host member = *reduction_member(reduction, fetch->place);
    struct pool *scratch = pool_new(fetch->pool);
    member.host = load_member(session, scratch, member.number);
    struct str bytes =
        summary_write(reduction->pool, aggregator_new(scratch, reduction->selection, &member),
                      (struct summary_plan){.extra = fetch->type,
                                            .types = reduction->has_one_question ? NULL : session->summary_contents});
    pool_free(scratch);
    reduction->sources[fetch->place].summary = summary_in_memory(reduction->pool, bytes);
}

static void fetch_aggregate(void *context)
{
    struct fetch *fetch = context;
    const struct aggregate_source *source = &fetch->reduction->sources[fetch->place];
    if (source->aggregator) {
        fetch->aggregate = aggregator_get(source->aggregator, fetch->type);
        return;
    }
    fetch->pool = pool_new(fetch->reduction->pool);
    struct error err;
    if (!guard_run(read_aggregate, fetch, &err)) {
        if (err.code != ERR_CORRUPT && err.code != ERR_IO)
            fail_with(&err);
        summary_discard(source->summary);
    }
    if (fetch->aggregate)
        return;
    summarize_anew(fetch);
    read_aggregate(fetch);
}

/* What does not fit in memory beside the others is left for its turn. */
static void fetch_ahead(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct fetch *fetch = (struct fetch *)context + index;
    struct error err;
    if (guard_run(fetch_aggregate, fetch, &err))
        return;
    if (err.code != ERR_NO_MEMORY || fetch->reduction->sources[fetch->place].aggregator)
        fail_with(&err);
    pool_free(fetch->pool);
}

void reduce_hosts(struct reduction *reduction, const struct host_aggregate_type *type, reduce_fn *add, void *context)
{
    size_t host_count = reduction->selection->hosts.count;
    for (size_t first = 0; first < host_count; first += HOSTS_AT_ONCE) {
        struct fetch fetches[HOSTS_AT_ONCE];
        size_t count = MIN(host_count - first, HOSTS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            fetches[i] = (struct fetch){.reduction = reduction, .type = type, .place = first + i};
        parallel_for(count, fetch_ahead, fetches);
        for (struct fetch *fetch = fetches; fetch < fetches + count; fetch++) {
            if (!fetch->aggregate)
                fetch_aggregate(fetch);
            if (!add(context, fetch->place, fetch->aggregate))
                pool_free(fetch->pool);
        }
    }
}

const void *reduction_aggregate(struct reduction *reduction, size_t place, const struct host_aggregate_type *type)
{
    struct fetch fetch = {.reduction = reduction, .type = type, .place = place};
    fetch_aggregate(&fetch);
    return fetch.aggregate;
}
