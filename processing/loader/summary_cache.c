#include "processing/loader/summary_cache.h"

#include "processing/aggregate/host_info_aggregate.h"
#include "processing/analysis/fleet/clocks.h"
#include "processing/analysis/fleet/part_aggregate.h"
#include "processing/base/terminal.h"
#include "processing/loader/summary_contents.h"

enum { MOST_KEPT = 8 };

struct kept {
    struct pool *pool;
    uint64_t version;
    struct lazy roster, clocks;
    atomic_size_t users, builders, done;
    atomic_bool is_doubtful; /* a file could not be read for a reason that may pass */
    uint64_t last_use;       /* guarded by `lock` */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kept *kept[MOST_KEPT];
static uint64_t use_count;
static atomic_bool has_warned;

static void let_go(struct kept *entry)
{
    if (entry && atomic_fetch_sub(&entry->users, 1) == 1)
        pool_free(entry->pool);
}

static void let_go_held(void *object)
{
    let_go(*(struct kept **)object);
}

static bool is_sound(struct kept *entry, size_t host_count)
{
    const struct roster *roster = atomic_load(&entry->roster.value);
    for (size_t i = 0; roster && i < host_count; i++)
        if (roster->members[i].summary && summary_is_spoiled(roster->members[i].summary))
            return false;
    return !roster || !atomic_load(&entry->is_doubtful);
}

/* The slot of this version, or else the one to give it. Call it with the lock. */
static struct kept **slot_of(uint64_t version)
{
    struct kept **stalest = kept;
    for (struct kept **slot = kept; slot < kept + MOST_KEPT; slot++) {
        if (*slot && (*slot)->version == version)
            return slot;
        if (*stalest && (!*slot || (*slot)->last_use < (*stalest)->last_use))
            stalest = slot;
    }
    return stalest;
}

static void free_held_pool(void *object)
{
    pool_free(*(struct pool **)object);
}

/* Nothing may fail under the lock, so a spare entry is made beforehand. */
static struct kept *hold(struct pool *pool, const char *version, size_t host_count)
{
    struct kept **held = pool_defer(pool, sizeof(struct kept *), let_go_held);
    struct pool **unclaimed = pool_defer(pool, sizeof(struct pool *), free_held_pool);
    *unclaimed = pool_new(NULL);
    struct kept *spare = pool_alloc(*unclaimed, 1, sizeof *spare), *replaced = NULL;
    *spare = (struct kept){.pool = *unclaimed, .version = hash_text(version, 0), .users = 1};

    pthread_mutex_lock(&lock);
    struct kept **slot = slot_of(spare->version);
    if (!*slot || (*slot)->version != spare->version || !is_sound(*slot, host_count)) {
        replaced = *slot;
        *slot = spare;
        *unclaimed = NULL;
    }
    *held = *slot;
    atomic_fetch_add(&(*held)->users, 1);
    (*held)->last_use = ++use_count;
    pthread_mutex_unlock(&lock);
    let_go(replaced);
    return *held;
}

struct building {
    struct pool *pool;
    struct kept *entry;
    const struct session_version *session_version;
    bool says_progress;
    struct session_host *members;
    struct indexed_host *hosts;
};

struct reading {
    struct pool *pool;
    struct session_host *member;
};

static void read_member(void *context)
{
    const struct reading *reading = context;
    struct session_host *member = reading->member;
    member->stored_info = summary_read(reading->pool, member->summary, NULL, &host_info_aggregate);
    codec_require(member->stored_info);
    member->extent = member->stored_info->extent;
    member->fleet_part = summary_read(reading->pool, member->summary, member->stored_info, &fleet_aggregate);
    codec_require(member->fleet_part);
}

static void open_member(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct building *building = context;
    const struct indexed_host *host = &building->hosts[index];
    struct reading reading = {building->pool, &building->members[index]};
    struct error err;
    reading.member->summary = host->stored.summary;
    if (host->code == ERR_IO)
        atomic_store(&building->entry->is_doubtful, true);
    if (!host->stored.summary || guard_run(read_member, &reading, &err))
        return;
    if (err.code == ERR_NO_MEMORY)
        fail_with(&err);
    summary_spoil(host->stored.summary);
    reading.member->summary = store_remake(building->pool, building->session_version, index).summary;
    read_member(&reading);
}

static void *build_roster(struct pool *pool, const void *context)
{
    struct building building = *(const struct building *)context;
    size_t count = building.session_version->file_count;
    building.pool = pool;
    building.members = NEW_ARRAY(pool, struct session_host, count);
    building.hosts = NEW_ARRAY(pool, struct indexed_host, count);
    for (size_t i = 0; i < count; i++)
        building.hosts[i] = (struct indexed_host){.session_version = building.session_version, .number = i};
    atomic_store(&building.entry->done, 0);
    index_hosts(pool, building.hosts, count, &building.entry->done, building.says_progress);
    parallel_for(count, open_member, &building);
    for (size_t i = 0; i < count; i++)
        if (building.hosts[i].stored.unsaved && !atomic_exchange(&has_warned, true))
            log_message("summaries are kept only in memory: %s", building.hosts[i].stored.unsaved);

    struct session session = {.hosts = building.members, .host_count = count};
    session_align(&session);
    session_estimate_clocks(pool, &session);
    struct roster *roster = NEW(pool, struct roster);
    *roster = (struct roster){building.members, building.hosts};
    return roster;
}

static void stop_building(void *object)
{
    atomic_fetch_sub(&(*(struct kept **)object)->builders, 1);
}

const struct roster *roster_hold(struct pool *pool, const struct session_version *session_version, bool says_progress)
{
    struct kept *entry = hold(pool, session_version->version, session_version->file_count);
    *(struct kept **)pool_defer(pool, sizeof(struct kept *), stop_building) = entry;
    atomic_fetch_add(&entry->builders, 1);
    return lazy_get(
        &entry->roster, entry->pool, build_roster,
        &(struct building){.entry = entry, .session_version = session_version, .says_progress = says_progress});
}

const struct roster *roster_new(struct pool *pool, const struct session_version *session_version)
{
    return build_roster(pool, &(struct building){.entry = NEW(pool, struct kept), .session_version = session_version});
}

struct load_status roster_status(const struct session_version *session_version)
{
    struct load_status status = {LOAD_UNLOADED, 0, NULL};
    uint64_t version = hash_text(session_version->version, 0);
    pthread_mutex_lock(&lock);
    struct kept *entry = *slot_of(version);
    entry = entry && entry->version == version ? entry : NULL;
    const struct roster *roster = entry ? atomic_load(&entry->roster.value) : NULL;
    for (size_t i = 0; roster && i < session_version->file_count && status.state != LOAD_READY; i++)
        status = roster->members[i].stored_info ? (struct load_status){LOAD_READY, 1, NULL} : status;
    if (entry && !roster && atomic_load(&entry->builders))
        status = (struct load_status){LOAD_LOADING,
                                      (double)atomic_load(&entry->done) / (double)session_version->file_count, NULL};
    pthread_mutex_unlock(&lock);
    return status;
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

void roster_set_clocks(struct pool *pool, struct session *session)
{
    struct kept *entry = hold(pool, session->version, session->host_count);
    const struct clock_estimate *clocks = lazy_get(&entry->clocks, entry->pool, estimate_clocks, session);
    for (size_t i = 0; i < session->host_count; i++)
        session->hosts[i].clock = clocks[i];
}

void roster_forget_all(void)
{
    for (size_t i = 0; i < MOST_KEPT; i++) {
        let_go(kept[i]);
        kept[i] = NULL;
    }
}
