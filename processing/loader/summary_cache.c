#include "processing/loader/summary_cache.h"

#include "processing/aggregate/host_info_aggregate.h"
#include "processing/analysis/fleet/clocks.h"
#include "processing/analysis/fleet/host_collectives_aggregate.h"
#include "processing/base/shared.h"
#include "processing/base/terminal.h"

enum { MAX_CACHED_SESSIONS = 8 };

struct summary_cache_entry {
    struct shared shared;
    struct lazy summaries, clocks;
    atomic_size_t builder_count, indexed_count; /* these two give the progress of a build */
    atomic_bool has_io_error;                   /* a file could not be read for a reason that may be temporary */
};

static struct lru_cache cache = LRU_CACHE(MAX_CACHED_SESSIONS, 0);

static bool needs_rebuild(struct summary_cache_entry *entry, size_t host_count)
{
    const struct session_summaries *summaries = atomic_load(&entry->summaries.value);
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
    const struct session_version *version;
    bool logs_progress;
    struct session_host *members;
    struct indexed_host *hosts;
};

struct member_read {
    struct pool *pool;
    struct session_host *member;
};

/* These two aggregates are needed by every request, to align the hosts' clocks and to list their devices. */
static void read_member(void *context)
{
    const struct member_read *read = context;
    struct session_host *member = read->member;
    member->stored_info = summary_read(read->pool, member->summary, NULL, &host_info_aggregate);
    codec_require(member->stored_info);
    member->extent = member->stored_info->extent;
    member->collectives = summary_read(read->pool, member->summary, member->stored_info, &host_collectives_aggregate);
    codec_require(member->collectives);
}

static void open_member(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct summaries_build *build = context;
    const struct indexed_host *host = &build->hosts[index];
    struct member_read read = {build->pool, &build->members[index]};
    struct error err;
    read.member->summary = host->stored.summary;
    if (host->error_code == ERR_IO)
        atomic_store(&build->entry->has_io_error, true);
    if (!host->stored.summary || guard_run(read_member, &read, &err))
        return;
    if (err.code == ERR_NO_MEMORY)
        fail_with(&err);
    summary_discard(host->stored.summary);
    read.member->summary = summary_store_rebuild(build->pool, host->file).summary;
    read_member(&read);
}

static void *build_summaries(struct pool *pool, const void *context)
{
    static atomic_bool has_warned;
    struct summaries_build build = *(const struct summaries_build *)context;
    size_t count = build.version->file_count;
    build.pool = pool;
    build.members = NEW_ARRAY(pool, struct session_host, count);
    build.hosts = NEW_ARRAY(pool, struct indexed_host, count);
    for (size_t i = 0; i < count; i++)
        build.hosts[i].file = &build.version->files[i];
    atomic_store(&build.entry->indexed_count, 0);
    index_hosts(pool, build.hosts, count, &build.entry->indexed_count, build.logs_progress);
    parallel_for(count, open_member, &build);
    for (size_t i = 0; i < count; i++)
        if (build.hosts[i].stored.unsaved_reason && !atomic_exchange(&has_warned, true))
            log_message("summaries are kept only in memory: %s", build.hosts[i].stored.unsaved_reason);

    struct session session = {.hosts = build.members, .host_count = count};
    session_align(&session);
    session_estimate_clocks(pool, &session);
    struct session_summaries *summaries = NEW(pool, struct session_summaries);
    *summaries = (struct session_summaries){build.members, build.hosts};
    return summaries;
}

static void stop_building(void *object)
{
    atomic_fetch_sub(&(*(struct summary_cache_entry **)object)->builder_count, 1);
}

const struct session_summaries *summary_cache_get(struct pool *pool, const struct session_version *version,
                                                  bool logs_progress)
{
    struct summary_cache_entry *entry = hold_entry(pool, version->tag, version->file_count);
    *(struct summary_cache_entry **)pool_defer(pool, sizeof entry, stop_building) = entry;
    atomic_fetch_add(&entry->builder_count, 1);
    return lazy_get(&entry->summaries, entry->shared.pool, build_summaries,
                    &(struct summaries_build){.entry = entry, .version = version, .logs_progress = logs_progress});
}

const struct session_summaries *session_summaries_new(struct pool *pool, const struct session_version *version)
{
    return build_summaries(
        pool, &(struct summaries_build){.entry = NEW(pool, struct summary_cache_entry), .version = version});
}

struct load_status summary_cache_status(struct pool *pool, const struct session_version *version)
{
    struct summary_cache_entry *entry = lru_cache_get(&cache, pool, hash_text(version->tag, 0));
    const struct session_summaries *summaries = entry ? atomic_load(&entry->summaries.value) : NULL;
    for (size_t i = 0; summaries && i < version->file_count; i++)
        if (summaries->members[i].stored_info)
            return (struct load_status){LOAD_READY, 1, NULL};
    if (entry && !summaries && atomic_load(&entry->builder_count))
        return (struct load_status){LOAD_LOADING,
                                    (double)atomic_load(&entry->indexed_count) / (double)version->file_count, NULL};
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
