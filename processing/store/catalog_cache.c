#include "processing/store/catalog_cache.h"

#include <stdatomic.h>

struct snapshot {
    struct pool *pool;
    const struct catalog *catalog;
    uint64_t scan_number;
    atomic_size_t users;
};

static const char *const *searched;
static size_t searched_count;

static pthread_mutex_t scan_lock = PTHREAD_MUTEX_INITIALIZER, latest_lock = PTHREAD_MUTEX_INITIALIZER;
static struct snapshot *latest; /* written under both locks, read under either */
static _Atomic(uint64_t) scans_begun;
static atomic_bool scanning;

static void snapshot_drop(struct snapshot *snapshot)
{
    if (snapshot && atomic_fetch_sub(&snapshot->users, 1) == 1)
        pool_free(snapshot->pool);
}

static void drop_held(void *object)
{
    snapshot_drop(*(struct snapshot **)object);
}

void catalog_cache_open(const char *const *paths, size_t path_count)
{
    searched = paths;
    searched_count = path_count;
}

void catalog_cache_close(void)
{
    snapshot_drop(latest);
    latest = NULL;
}

const struct catalog *catalog_cache_current(struct pool *pool)
{
    struct snapshot **held = pool_defer(pool, sizeof(struct snapshot *), drop_held);
    pthread_mutex_lock(&latest_lock);
    *held = latest;
    if (latest)
        atomic_fetch_add(&latest->users, 1);
    pthread_mutex_unlock(&latest_lock);
    return *held ? (*held)->catalog : NULL;
}

static void scan(void *context)
{
    struct pool **pool = context;
    *pool = pool_new(NULL);
    struct snapshot *fresh = NEW(*pool, struct snapshot), *old = latest;
    *fresh = (struct snapshot){.pool = *pool, .scan_number = atomic_fetch_add(&scans_begun, 1) + 1, .users = 1};
    fresh->catalog = catalog_scan(*pool, searched, searched_count, old ? old->catalog : NULL);
    pthread_mutex_lock(&latest_lock);
    latest = fresh;
    pthread_mutex_unlock(&latest_lock);
    snapshot_drop(old);
}

static const struct catalog *scan_after(struct pool *pool, uint64_t begun_before)
{
    guard_lock(&scan_lock);
    if (!latest || latest->scan_number <= begun_before) {
        struct pool *scan_pool = NULL;
        struct error err;
        atomic_store(&scanning, true);
        bool scanned = guard_run(scan, &scan_pool, &err);
        atomic_store(&scanning, false);
        if (!scanned) {
            pool_free(scan_pool);
            fail_with(&err);
        }
    }
    guard_unlock(&scan_lock);
    return catalog_cache_current(pool);
}

const struct catalog *catalog_cache_rescan(struct pool *pool)
{
    return scan_after(pool, atomic_load(&scans_begun));
}

const struct catalog *catalog_cache_scan_once(struct pool *pool)
{
    return scan_after(pool, 0);
}

bool catalog_cache_is_scanning(void)
{
    return atomic_load(&scanning);
}
