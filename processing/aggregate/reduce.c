#include "processing/aggregate/reduce.h"

#include "processing/aggregate/summary.h"
#include "processing/base/deadline.h"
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

struct summary_task {
    const struct aggregate_fetch *fetch;
    struct pool *scratch; /* holds the host */
};

static void run_summary(void *context)
{
    const struct summary_task *task = context;
    const struct aggregate_fetch *fetch = task->fetch;
    struct reduction *reduction = fetch->reduction;
    const struct session *session = reduction->selection->session;
    struct session_host member = *reduction_member(reduction, fetch->place);
    member.host = load_member(session, task->scratch, member.number);
    struct str bytes =
        summary_write(reduction->pool, aggregator_new(task->scratch, reduction->selection, &member),
                      (struct summary_plan){.extra = fetch->type,
                                            .types = reduction->has_one_question ? NULL : session->summary_contents});
    reduction->sources[fetch->place].summary = summary_in_memory(reduction->pool, bytes);
}

/* Loads the host, computes all the aggregates that the request may ask for, and releases the host again. It is released
 * after a failure too, because the request's pool may outlive the session. */
static void summarize_for_request(const struct aggregate_fetch *fetch)
{
    struct summary_task task = {fetch, pool_new(fetch->pool)};
    struct error err;
    bool is_done = guard_run(run_summary, &task, &err);
    pool_free(task.scratch);
    if (!is_done)
        fail_with(&err);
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
    summarize_for_request(fetch);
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
