#include "processing/loader/summary_cache.h"

#include "processing/aggregate/host_info_aggregate.h"
#include "processing/analysis/fleet/clocks.h"
#include "processing/analysis/fleet/host_collectives_aggregate.h"
#include "processing/base/deadline.h"
#include "processing/base/shared.h"
#include "processing/base/terminal.h"

enum { MAX_CACHED_SESSIONS = 8 };

struct summary_cache_entry {
    struct shared shared;
    struct lazy first; /* the summaries with which the session was first opened */
    struct lazy whole; /* built only if `first` has previews */
    struct lazy clocks;
    atomic_size_t waiter_count, whole_waiter_count; /* of the threads in summary_cache_get() */
    atomic_size_t indexed_count;                    /* the progress of a build */
    atomic_bool has_io_error;                       /* a file could not be read for a reason that may be temporary */
    atomic_bool is_taken;                           /* see summary_cache_take_unfinished() */
};

static struct lru_cache cache = LRU_CACHE(MAX_CACHED_SESSIONS, 0);

/* Returns NULL if no summaries have been built. */
static const struct session_summaries *best_summaries(struct summary_cache_entry *entry)
{
    const struct session_summaries *whole = atomic_load(&entry->whole.value);
    return whole ? whole : atomic_load(&entry->first.value);
}

static bool needs_rebuild(struct summary_cache_entry *entry, size_t host_count)
{
    const struct session_summaries *summaries = best_summaries(entry);
    for (size_t i = 0; summaries && i < host_count; i++)
        if (summaries->members[i].summary && summary_is_discarded(summaries->members[i].summary))
            return true;
    return summaries && atomic_load(&entry->has_io_error);
}

static struct summary_cache_entry *hold_entry(struct pool *pool, const char *tag, size_t host_count)
{
    uint64_t key = hash_text(tag, 0);
    struct summary_cache_entry *entry = lru_cache_get(&cache, pool, key);
    if (entry && !needs_rebuild(entry, host_count))
        return entry;
    if (entry)
        lru_cache_remove(&cache, key, &entry->shared);
    return lru_cache_add(&cache, pool, key, &SHARED_NEW(pool, struct summary_cache_entry)->shared, 0);
}

struct summaries_build {
    struct pool *pool;
    struct summary_cache_entry *entry;
    struct summaries_request request;
    struct client_watch *client;             /* that waits for the build, or NULL */
    const struct session_summaries *earlier; /* those whose previews are to be replaced, or NULL */
    struct session_host *members;
    struct indexed_host *hosts;
};

struct member_read {
    struct pool *pool;
    struct session_host *member;
    const struct indexed_host *host;
};

/* These two aggregates are needed by every request, to align the hosts' clocks and to list their devices. */
static void read_member(void *context)
{
    const struct member_read *read = context;
    struct session_host *member = read->member;
    member->stored_info = summary_read(read->pool, member->summary, NULL, &host_info_aggregate);
    codec_require(member->stored_info);
    member->extent = member->stored_info->extent;
    member->collectives =
        summary_read(read->pool, member->summary, member->stored_info,
                     read->host->stored.is_preview ? &collective_times_aggregate : &host_collectives_aggregate);
    codec_require(member->collectives);
}

static void open_member(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct summaries_build *build = context;
    struct indexed_host *host = &build->hosts[index];
    struct member_read read = {build->pool, &build->members[index], host};
    struct error err;
    read.member->summary = host->stored.summary;
    if (host->error_code == ERR_IO)
        atomic_store(&build->entry->has_io_error, true);
    if (!host->stored.summary || guard_run(read_member, &read, &err))
        return;
    if (err.code == ERR_NO_MEMORY)
        fail_with(&err);
    summary_discard(host->stored.summary);
    host->stored = summary_store_rebuild(build->pool, host->file);
    read.member->summary = host->stored.summary;
    read_member(&read);
}

static void *build_summaries(struct pool *pool, const void *context)
{
    static atomic_bool has_warned;
    struct summaries_build build = *(const struct summaries_build *)context;
    size_t count = build.request.version->file_count;
    build.pool = pool;
    build.members = NEW_ARRAY(pool, struct session_host, count);
    build.hosts = NEW_ARRAY(pool, struct indexed_host, count);
    for (size_t i = 0; i < count; i++) {
        if (build.earlier)
            build.hosts[i] = build.earlier->hosts[i];
        build.hosts[i].file = &build.request.version->files[i];
    }
    atomic_store(&build.entry->indexed_count, 0);
    index_hosts(pool, build.hosts, count,
                (struct indexer_options){.done = &build.entry->indexed_count,
                                         .logs_progress = build.request.logs_progress,
                                         .whole_waiter_count =
                                             build.request.accepts_previews ? &build.entry->whole_waiter_count : NULL,
                                         .retains_hosts = build.request.retains_hosts});
    parallel_for(count, open_member, &build);
    bool has_previews = false;
    for (size_t i = 0; i < count; i++) {
        has_previews |= build.hosts[i].stored.is_preview;
        if (build.hosts[i].stored.unsaved_reason && !atomic_exchange(&has_warned, true))
            log_message("summaries are kept only in memory: %s", build.hosts[i].stored.unsaved_reason);
    }

    struct session session = {.hosts = build.members, .host_count = count};
    session_align(&session);
    session_estimate_clocks(pool, &session);
    struct session_summaries *summaries = NEW(pool, struct session_summaries);
    *summaries = (struct session_summaries){build.members, build.hosts, has_previews};
    return summaries;
}

/* Unlike other cached values, summaries are given up when their client has gone, since each host's is saved as it is
 * made. A thread that still waits then takes over. lazy_get() restores the deadline. */
static void *build_for_client(struct pool *pool, const void *context)
{
    deadline_set((struct deadline){.client = ((const struct summaries_build *)context)->client});
    return build_summaries(pool, context);
}

static void get_summaries(void *context)
{
    struct summaries_build *build = context;
    struct summary_cache_entry *entry = build->entry;
    build->client = deadline_get().client;
    build->earlier = lazy_get(&entry->first, entry->shared.pool, build_for_client, build);
    if (build->earlier->has_previews && !build->request.accepts_previews)
        lazy_get(&entry->whole, entry->shared.pool, build_for_client, build);
}

const struct session_summaries *summary_cache_get(struct pool *pool, struct summaries_request request)
{
    struct summary_cache_entry *entry = hold_entry(pool, request.version->tag, request.version->file_count);
    atomic_fetch_add(&entry->waiter_count, 1);
    atomic_fetch_add(&entry->whole_waiter_count, !request.accepts_previews);
    struct error err;
    bool is_done = guard_run(get_summaries, &(struct summaries_build){.entry = entry, .request = request}, &err);
    atomic_fetch_sub(&entry->whole_waiter_count, !request.accepts_previews);
    atomic_fetch_sub(&entry->waiter_count, 1);
    if (!is_done)
        fail_with(&err);
    return best_summaries(entry);
}

const struct session_summaries *session_summaries_new(struct pool *pool, const struct session_version *version)
{
    return build_summaries(
        pool, &(struct summaries_build){.entry = NEW(pool, struct summary_cache_entry), .request.version = version});
}

/* Returns NULL unless the session has an entry that is unfinished. */
static struct summary_cache_entry *find_unfinished(struct pool *pool, const struct session_version *version)
{
    struct summary_cache_entry *entry = lru_cache_get(&cache, pool, hash_text(version->tag, 0));
    const struct session_summaries *summaries = entry ? best_summaries(entry) : NULL;
    return summaries && summaries->has_previews ? entry : NULL;
}

bool summary_cache_is_unfinished(struct pool *pool, const struct session_version *version)
{
    return find_unfinished(pool, version) != NULL;
}

bool summary_cache_take_unfinished(struct pool *pool, const struct session_version *version)
{
    struct summary_cache_entry *entry = find_unfinished(pool, version);
    return entry && !atomic_exchange(&entry->is_taken, true);
}

struct load_status summary_cache_status(struct pool *pool, const struct session_version *version)
{
    struct summary_cache_entry *entry = lru_cache_get(&cache, pool, hash_text(version->tag, 0));
    if (!entry)
        return (struct load_status){LOAD_UNLOADED, 0, NULL};
    const struct session_summaries *summaries = best_summaries(entry);
    if (summaries ? summaries->has_previews && atomic_load(&entry->whole_waiter_count)
                  : atomic_load(&entry->waiter_count))
        return (struct load_status){LOAD_LOADING,
                                    (double)atomic_load(&entry->indexed_count) / (double)version->file_count, NULL};
    for (size_t i = 0; summaries && i < version->file_count; i++)
        if (summaries->members[i].stored_info)
            return (struct load_status){LOAD_READY, 1, NULL};
    return (struct load_status){LOAD_UNLOADED, 0, NULL};
}

static void *estimate_clocks(struct pool *pool, const void *context)
{
    struct session *session = (struct session *)context;
    struct clock_estimate *clocks = NEW_ARRAY(pool, struct clock_estimate, session->host_count);
    session_estimate_clocks(pool, session);
    for (size_t i = 0; i < session->host_count; i++)
        clocks[i] = session->hosts[i].clock;
    return clocks;
}

void summary_cache_set_clocks(struct pool *pool, struct session *session)
{
    struct summary_cache_entry *entry = hold_entry(pool, session->version, session->host_count);
    const struct clock_estimate *clocks = lazy_get(&entry->clocks, entry->shared.pool, estimate_clocks, session);
    for (size_t i = 0; i < session->host_count; i++)
        session->hosts[i].clock = clocks[i];
}

void summary_cache_forget_all(void)
{
    lru_cache_clear(&cache);
}
