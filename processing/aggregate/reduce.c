#include "processing/aggregate/reduce.h"

#include "processing/aggregate/summary.h"
#include "processing/store/host_provider.h"

enum { HOSTS_AT_ONCE = 32 };

struct aggregate_source {
    struct aggregator *aggregator; /* NULL unless the host is loaded */
    const struct summary *summary; /* the stored one if it covers the selection, or else one made for this request */
};

struct reduction *reduction_new(struct pool *pool, const struct selection *selection)
{
    struct reduction *reduction = NEW(pool, struct reduction);
    *reduction = (struct reduction){.pool = pool,
                                    .selection = selection,
                                    .sources = NEW_ARRAY(pool, struct aggregate_source, selection->hosts.count)};
    for (size_t i = 0; i < selection->hosts.count; i++) {
        const struct session_host *member = selection->hosts.items[i];
        bool is_whole = selection_is_whole(selection);
        if (member->host) {
            reduction->sources[i].aggregator = aggregator_new(pool, selection, member);
            reduction->sources[i].aggregator->uses_cache = is_whole;
        } else if (is_whole) {
            reduction->sources[i].summary = member->summary;
        }
    }
    return reduction;
}

struct prepare_task {
    const struct reduction *reduction;
    const struct host_aggregate_type *const *types;
};

static void prepare_aggregate(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct prepare_task *task = context;
    size_t host_count = task->reduction->selection->hosts.count;
    const struct aggregator *aggregator = task->reduction->sources[index % host_count].aggregator;
    if (aggregator && aggregator->uses_cache)
        aggregate_cache_get(aggregator->member->host, task->types[index / host_count]);
}

void reduction_prepare(const struct reduction *reduction, const struct host_aggregate_type *const *types, size_t count)
{
    parallel_for(count * reduction->selection->hosts.count, prepare_aggregate,
                 &(struct prepare_task){reduction, types});
}

struct aggregate_fetch {
    struct reduction *reduction;
    const struct host_aggregate_type *type;
    size_t place;
    struct pool *pool; /* holds an aggregate that was read from a summary */
    const void *aggregate;
};

static void read_aggregate(void *context)
{
    struct aggregate_fetch *fetch = context;
    const struct summary *summary = fetch->reduction->sources[fetch->place].summary;
    const struct host_info *info = reduction_member(fetch->reduction, fetch->place)->stored_info;
    fetch->aggregate = summary ? summary_read(fetch->pool, summary, info, fetch->type) : NULL;
}

/* Computes all the aggregates that the request may ask for, so that the host is loaded only once. */
static void summarize_for_request(void *context, struct pool *scratch, const struct host *host)
{
    const struct aggregate_fetch *fetch = context;
    struct reduction *reduction = fetch->reduction;
    const struct session *session = reduction->selection->session;
    struct session_host member = *reduction_member(reduction, fetch->place);
    member.host = host;
    struct str bytes =
        summary_write(reduction->pool, aggregator_new(scratch, reduction->selection, &member),
                      (struct summary_plan){.extra = fetch->type,
                                            .types = reduction->has_one_question ? NULL : session->summary_contents});
    reduction->sources[fetch->place].summary = summary_in_memory(reduction->pool, bytes);
}

static void fetch_aggregate(void *context)
{
    struct aggregate_fetch *fetch = context;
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
    host_provider_visit(fetch->reduction->selection->session->host_provider,
                        reduction_member(fetch->reduction, fetch->place)->number, summarize_for_request, fetch);
    read_aggregate(fetch);
}

/* A host that does not fit in memory beside the others is skipped here, and reduce_hosts() then fetches it alone. */
static void fetch_ahead(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct aggregate_fetch *fetch = (struct aggregate_fetch *)context + index;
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
        struct aggregate_fetch fetches[HOSTS_AT_ONCE];
        size_t count = MIN(host_count - first, HOSTS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            fetches[i] = (struct aggregate_fetch){.reduction = reduction, .type = type, .place = first + i};
        parallel_for(count, fetch_ahead, fetches);
        for (struct aggregate_fetch *fetch = fetches; fetch < fetches + count; fetch++) {
            if (!fetch->aggregate)
                fetch_aggregate(fetch);
            if (!add(context, fetch->place, fetch->aggregate))
                pool_free(fetch->pool);
        }
    }
}

const void *reduction_aggregate(struct reduction *reduction, size_t place, const struct host_aggregate_type *type)
{
    struct aggregate_fetch fetch = {.reduction = reduction, .type = type, .place = place};
    fetch_aggregate(&fetch);
    return fetch.aggregate;
}
