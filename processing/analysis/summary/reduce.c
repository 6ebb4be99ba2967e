#include "processing/analysis/summary/reduce.h"

#include <assert.h>

#include "processing/analysis/summary/kept.h"
#include "processing/analysis/summary/summary.h"

enum { HOSTS_AT_ONCE = 32 };

struct digest_source {
    struct host_work *work;        /* of a loaded host */
    const struct summary *summary; /* the stored one if it covers the scope, or one made for this request */
};

struct host_work *work_new(struct pool *pool, const struct scope *scope, const struct session_host *member)
{
    struct host_work *work = NEW(pool, struct host_work);
    *work = (struct host_work){.pool = pool, .member = member, .scope = *scope};
    work->scope.hosts.items = &work->member;
    work->scope.hosts.count = work->scope.hosts.capacity = 1;
    return work;
}

const void *work_peek(const struct host_work *work, const struct digest_type *type)
{
    for (size_t i = 0; i < work->count; i++)
        if (work->digests[i].type == type)
            return work->digests[i].value;
    return NULL;
}

const void *work_digest(struct host_work *work, const struct digest_type *type)
{
    const void *known = work->uses_kept ? kept_digest(work->member->host, type) : NULL;
    known = known ? known : work_peek(work, type);
    if (known)
        return known;
    void *value = pool_small(work->pool, type->size);
    type->map(work, value);
    assert(work->count < MOST_DIGESTS);
    work->digests[work->count].type = type;
    work->digests[work->count++].value = value;
    return value;
}

struct reduction *reduction_new(struct pool *pool, const struct scope *scope)
{
    struct reduction *reduction = NEW(pool, struct reduction);
    *reduction = (struct reduction){
        .pool = pool, .scope = scope, .sources = NEW_ARRAY(pool, struct digest_source, scope->hosts.count)};
    for (size_t i = 0; i < scope->hosts.count; i++) {
        const struct session_host *member = scope->hosts.items[i];
        bool is_whole = !scope->has_window && !scope->device;
        if (member->host) {
            reduction->sources[i].work = work_new(pool, scope, member);
            reduction->sources[i].work->uses_kept = is_whole;
        } else if (is_whole) {
            reduction->sources[i].summary = member->summary;
        }
    }
    return reduction;
}

struct preparing {
    const struct reduction *reduction;
    const struct digest_type *const *types;
};

static void prepare_digest(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct preparing *preparing = context;
    size_t host_count = preparing->reduction->scope->hosts.count;
    const struct host_work *work = preparing->reduction->sources[index % host_count].work;
    if (work && work->uses_kept)
        kept_digest(work->member->host, preparing->types[index / host_count]);
}

void reduction_prepare(const struct reduction *reduction, const struct digest_type *const *types, size_t count)
{
    parallel_for(count * reduction->scope->hosts.count, prepare_digest, &(struct preparing){reduction, types});
}

struct fetch {
    struct reduction *reduction;
    const struct digest_type *type;
    size_t place;
    struct pool *pool; /* of a digest that is read */
    const void *digest;
};

static void read_digest(void *context)
{
    struct fetch *fetch = context;
    const struct summary *summary = fetch->reduction->sources[fetch->place].summary;
    const struct host *outline = reduction_member(fetch->reduction, fetch->place)->outline;
    fetch->digest = summary ? summary_read(fetch->pool, summary, outline, fetch->type) : NULL;
}

/* The host is loaded once for all of the request's digests, and let go. */
static void summarize_anew(struct fetch *fetch)
{
    struct reduction *reduction = fetch->reduction;
    const struct session *session = reduction->scope->session;
    struct session_host member = *reduction_member(reduction, fetch->place);
    struct pool *scratch = pool_new(fetch->pool);
    member.host = session->borrow_host(session->lender, scratch, member.number);
    struct str bytes =
        summary_write(reduction->pool, work_new(scratch, reduction->scope, &member),
                      (struct summary_plan){.extra = fetch->type, .is_only_extra = reduction->has_one_question});
    pool_free(scratch);
    reduction->sources[fetch->place].summary = summary_in_memory(reduction->pool, bytes);
}

static void fetch_digest(void *context)
{
    struct fetch *fetch = context;
    const struct digest_source *source = &fetch->reduction->sources[fetch->place];
    if (source->work) {
        fetch->digest = work_digest(source->work, fetch->type);
        return;
    }
    fetch->pool = pool_new(fetch->reduction->pool);
    struct error err;
    if (!guard_run(read_digest, fetch, &err)) {
        if (err.code != ERR_CORRUPT && err.code != ERR_IO)
            fail_with(&err);
        summary_spoil(source->summary);
    }
    if (fetch->digest)
        return;
    summarize_anew(fetch);
    read_digest(fetch);
}

/* What does not fit in memory beside the others is left for its turn. */
static void fetch_ahead(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct fetch *fetch = (struct fetch *)context + index;
    struct error err;
    if (guard_run(fetch_digest, fetch, &err))
        return;
    if (err.code != ERR_NO_MEMORY || fetch->reduction->sources[fetch->place].work)
        fail_with(&err);
    pool_free(fetch->pool);
}

void reduce_hosts(struct reduction *reduction, const struct digest_type *type, reduce_fn *add, void *context)
{
    size_t host_count = reduction->scope->hosts.count;
    for (size_t first = 0; first < host_count; first += HOSTS_AT_ONCE) {
        struct fetch fetches[HOSTS_AT_ONCE];
        size_t count = MIN(host_count - first, HOSTS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            fetches[i] = (struct fetch){.reduction = reduction, .type = type, .place = first + i};
        parallel_for(count, fetch_ahead, fetches);
        for (struct fetch *fetch = fetches; fetch < fetches + count; fetch++) {
            if (!fetch->digest)
                fetch_digest(fetch);
            if (!add(context, fetch->place, fetch->digest))
                pool_free(fetch->pool);
        }
    }
}

const void *reduction_digest(struct reduction *reduction, size_t place, const struct digest_type *type)
{
    struct fetch fetch = {.reduction = reduction, .type = type, .place = place};
    fetch_digest(&fetch);
    return fetch.digest;
}
