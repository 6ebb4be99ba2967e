#include "processing/store/host_cache.h"

#include "processing/base/budget.h"
#include "processing/base/system.h"
#include "processing/io/mapping.h"
#include "processing/io/remote.h"
#include "processing/read/chrome_json/exported.h"
#include "processing/store/host_index.h"
#include "processing/store/oom_history.h"

enum {
    BUCKET_COUNT = 1024,
    MAX_IDLE_ENTRIES = 4096, /* Each entry has a mapping, and the kernel limits their number. */
    MAX_IDLE_STAMPS = 2,     /* A growing file must not fill the budget with its old versions. */
    FINGERPRINT_BYTES = 4096,
    SLACK_BYTES = 64 << 10, /* Requests differ by about this much, and none can be answered in less. */
};

struct host_cache_entry {
    struct pool *pool;
    const char *path;
    uint64_t path_hash, stamp, markers_hash;
    _Atomic(float) progress, download_progress;
    atomic_bool is_overwritten, is_written;
    struct budget_account account; /* of the host, and of all that is built on it */

    /* Guarded by `lock`. */
    struct host_cache_entry *next_in_bucket;
    struct host_cache_entry *older, *newer; /* in the idle list, while nobody holds it */
    size_t holders;
    uint64_t last_use;
    enum load_state state;
    struct error err;
    size_t loaded_bytes; /* what the host took before anything was built on it */

    /* Only the thread that loads writes these, and they are constant once the state is LOAD_READY. */
    const struct host_file *source; /* valid only while the host loads */
    bool will_be_drawn;
    struct pool *host_pool;
    const struct host *host;
    struct str file;
    uint64_t fingerprint;
    const char *index_path; /* or NULL */
};

/* Nothing allocates under this lock, because an allocation may evict. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t load_ended = PTHREAD_COND_INITIALIZER, eviction_ended = PTHREAD_COND_INITIALIZER;
static struct host_cache_entry *buckets[BUCKET_COUNT], *oldest_idle, *newest_idle;
static size_t idle_count, evictions_under_way, loads_under_way;
static uint64_t use_count, loads_begun;
static bool is_loading_alone;

#define EACH_ENTRY_OF_FILE(entry, hash)                                                                                \
    for (struct host_cache_entry *entry = buckets[(hash) % BUCKET_COUNT]; entry; entry = entry->next_in_bucket)        \
        if (entry->path_hash == (hash))

static struct host_cache_entry *find(uint64_t path_hash, uint64_t stamp)
{
    struct host_cache_entry *entry = buckets[path_hash % BUCKET_COUNT];
    while (entry && (entry->path_hash != path_hash || entry->stamp != stamp || atomic_load(&entry->is_overwritten)))
        entry = entry->next_in_bucket;
    return entry;
}

static void idle_add(struct host_cache_entry *entry)
{
    entry->older = newest_idle;
    entry->newer = NULL;
    *(newest_idle ? &newest_idle->newer : &oldest_idle) = entry;
    newest_idle = entry;
    idle_count++;
}

static void idle_remove(struct host_cache_entry *entry)
{
    *(entry->older ? &entry->older->newer : &oldest_idle) = entry->newer;
    *(entry->newer ? &entry->newer->older : &newest_idle) = entry->older;
    idle_count--;
}

/* Frees an idle entry. The lock is released meanwhile, because returning gigabytes to the system takes a while. */
static void remove_entry(struct host_cache_entry *entry, bool trims)
{
    idle_remove(entry);
    struct host_cache_entry **link = &buckets[entry->path_hash % BUCKET_COUNT];
    while (*link != entry)
        link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    evictions_under_way++;
    pthread_mutex_unlock(&lock);
    bool was_loaded = entry->state == LOAD_READY;
    pool_free(entry->pool);
    if (was_loaded && trims)
        system_heap_trim();
    pthread_mutex_lock(&lock);
    evictions_under_way--;
    pthread_cond_broadcast(&eviction_ended);
}

static void evict(struct host_cache_entry *entry)
{
    remove_entry(entry, true);
}

/* The budget calls this when memory runs out. If another thread is already freeing a host, waiting for that is better
 * than evicting a second one or giving up. */
static bool reclaim(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    bool freed = evictions_under_way || oldest_idle;
    if (evictions_under_way)
        pthread_cond_wait(&eviction_ended, &lock);
    else if (oldest_idle)
        evict(oldest_idle);
    pthread_mutex_unlock(&lock);
    return freed;
}

void host_cache_open(size_t memory_limit_bytes)
{
    budget_configure(memory_limit_bytes, reclaim, NULL);
}

void host_cache_close(void)
{
    while (reclaim(NULL))
        continue;
    oom_history_forget_all();
}

/* Returns the entry that should be evicted now that `released` has become idle, or NULL. */
static struct host_cache_entry *surplus_entry(struct host_cache_entry *released)
{
    if (released->state == LOAD_UNLOADED || atomic_load(&released->is_overwritten))
        return released;
    struct host_cache_entry *oldest = released;
    size_t idle_stamps = 0;
    EACH_ENTRY_OF_FILE(entry, released->path_hash)
    {
        idle_stamps += !entry->holders;
        if (!entry->holders && entry->last_use < oldest->last_use)
            oldest = entry;
    }
    if (idle_stamps > MAX_IDLE_STAMPS)
        return oldest;
    return idle_count > MAX_IDLE_ENTRIES ? oldest_idle : NULL;
}

static void release(void *object)
{
    struct host_cache_entry *entry = *(struct host_cache_entry **)object;
    if (!entry)
        return;
    pthread_mutex_lock(&lock);
    if (--entry->holders == 0) {
        idle_add(entry);
        struct host_cache_entry *surplus = surplus_entry(entry);
        if (surplus)
            evict(surplus);
    }
    pthread_mutex_unlock(&lock);
}

static struct host_cache_entry *hold(struct host_cache_entry *entry)
{
    if (entry->holders++ == 0)
        idle_remove(entry);
    entry->last_use = ++use_count;
    return entry;
}

static bool is_resident(const struct host_cache_entry *entry)
{
    return (entry->state == LOAD_READY || entry->state == LOAD_FAILED) && !atomic_load(&entry->is_overwritten);
}

struct host_cache_entry *host_cache_hold_resident(struct pool *pool, const struct host_file *file)
{
    struct host_cache_entry **held = pool_defer(pool, sizeof(struct host_cache_entry *), release);
    pthread_mutex_lock(&lock);
    struct host_cache_entry *entry = find(host_file_key(file->real_path, file->part), file->stamp);
    if (entry && is_resident(entry))
        *held = hold(entry);
    pthread_mutex_unlock(&lock);
    return *held;
}

static void free_held_pool(void *object)
{
    pool_free(*(struct pool **)object);
}

struct host_cache_entry *host_cache_hold(struct pool *pool, const struct host_file *file)
{
    struct host_cache_entry *entry = host_cache_hold_resident(pool, file);
    if (entry)
        return entry;

    /* Until the new entry is in the table, the caller's pool owns it, so that a failure or a lost race frees it. */
    struct host_cache_entry **held = pool_defer(pool, sizeof(struct host_cache_entry *), release);
    struct pool **unclaimed = pool_defer(pool, sizeof(struct pool *), free_held_pool);
    *unclaimed = pool_new(NULL);
    size_t path_bytes = strlen(file->real_path) + 1;
    struct host_cache_entry *fresh = pool_alloc(*unclaimed, 1, sizeof *fresh + path_bytes);
    fresh->pool = *unclaimed;
    fresh->path = memcpy(fresh + 1, file->real_path, path_bytes);
    fresh->path_hash = host_file_key(file->real_path, file->part);
    fresh->stamp = file->stamp;
    fresh->markers_hash = file->markers->hash;

    pthread_mutex_lock(&lock);
    entry = find(fresh->path_hash, fresh->stamp);
    if (!entry) {
        entry = fresh;
        *unclaimed = NULL;
        entry->next_in_bucket = buckets[entry->path_hash % BUCKET_COUNT];
        buckets[entry->path_hash % BUCKET_COUNT] = entry;
        idle_add(entry);
    }
    *held = hold(entry);
    pthread_mutex_unlock(&lock);
    return entry;
}

void host_cache_drop(const struct host_file *file)
{
    pthread_mutex_lock(&lock);
    struct host_cache_entry *entry = find(host_file_key(file->real_path, file->part), file->stamp);
    if (entry && !entry->holders)
        remove_entry(entry, false); /* The heap is not trimmed, because the next host will use it again. */
    pthread_mutex_unlock(&lock);
}

uint64_t host_cache_last_stamp(uint64_t path_hash, uint64_t markers_hash)
{
    uint64_t stamp = 0, last_use = 0;
    pthread_mutex_lock(&lock);
    EACH_ENTRY_OF_FILE(entry, path_hash)
    {
        if (entry->last_use > last_use && entry->markers_hash == markers_hash && is_resident(entry)) {
            last_use = entry->last_use;
            stamp = entry->stamp;
        }
    }
    pthread_mutex_unlock(&lock);
    return stamp;
}

/* Hashes both ends of the file, which is enough to notice that it was cut or rewritten in place. The copy of an object
 * is never rewritten. */
static uint64_t fingerprint(const struct host_cache_entry *entry)
{
    if (path_is_remote(entry->path))
        return 0;
    struct str file = entry->file;
    size_t size = MIN(file.size, FINGERPRINT_BYTES);
    return hash_bytes(file.data + file.size - size, size, hash_bytes(file.data, size, 0));
}

static bool is_unchanged_or_grown(const struct host_cache_entry *entry)
{
    struct file_version now = file_version_of(entry->path), then = entry->source->version;
    return now.stamp == then.stamp || (now.identity == then.identity && now.size_bytes > then.size_bytes);
}

static void open_file(void *context)
{
    struct host_cache_entry *entry = context;
    entry->file = mapping_open_lazily(entry->host_pool, entry->path);
    entry->file.size = MIN(entry->file.size, (size_t)entry->source->version.size_bytes);
    entry->fingerprint = fingerprint(entry);
}

static void read_file(void *context)
{
    struct host_cache_entry *entry = context;
    const struct host_file *source = entry->source;
    struct str bytes = entry->file;
    if (source->part) {
        mapping_fetch_all(mapping_find_lazy(bytes.data), &entry->download_progress);
        bytes = export_host_text(entry->host_pool, bytes, source->part - 1);
    }
    struct host *host = source->programs->has_no_capture ? load_empty_host(entry->host_pool)
                                                         : host_index_read(entry->host_pool, source, bytes);
    if (!host) {
        mapping_fetch_all(mapping_find_lazy(entry->file.data), &entry->download_progress);
        host = load_host(entry->host_pool, bytes,
                         (struct load_options){source->markers->names, &entry->progress, entry->will_be_drawn});
    }
    entry->index_path = host_index_path(entry->host_pool, source);
    load_program_files(host, entry->source->programs->files);
    entry->host = host;
}

/* A file that changes under the reader looks damaged, so a change is checked for even after a failure, and is reported
 * in its place. */
static void load(void *context)
{
    struct host_cache_entry *entry = context;
    struct error err;
    entry->host_pool = pool_new(entry->pool);
    pool_set_account(entry->host_pool, &entry->account);
    bool is_open = guard_run(open_file, entry, &err);
    if (!is_unchanged_or_grown(entry))
        fail(ERR_CHANGED, "it changed before it could be read");
    bool is_read = is_open && guard_run(read_file, entry, &err);
    if (is_open && fingerprint(entry) != entry->fingerprint)
        fail(ERR_CHANGED, "it changed while it was read");
    if (!is_read)
        fail_with(&err);
}

/* The caller holds the lock, which is released while the file is read. */
static bool try_load(struct host_cache_entry *entry, struct error *err)
{
    loads_under_way++;
    loads_begun++;
    pthread_mutex_unlock(&lock);
    bool loaded = guard_run(load, entry, err);
    if (!loaded) {
        pool_free(entry->host_pool);
        entry->host_pool = NULL;
        entry->host = NULL;
        atomic_store(&entry->progress, 0);
        atomic_store(&entry->download_progress, 0);
    }
    pthread_mutex_lock(&lock);
    loads_under_way--;
    entry->loaded_bytes = atomic_load(&entry->account.held_bytes);
    pthread_cond_broadcast(&load_ended);
    return loaded;
}

/* The memory that the hosts of a group take now. The callers of the next three functions hold the lock. */
struct group_memory {
    uint64_t key;
    size_t loaded_bytes, loading_bytes;
};

static struct group_memory measure_group(struct host_cache_group group)
{
    struct group_memory memory = {0};
    for (size_t i = 0; i < group.count; i++) {
        const struct host_cache_entry *entry = group.entries[i];
        if (!entry)
            continue;
        memory.key += hash_pair(entry->path_hash, entry->stamp);
        memory.loaded_bytes += entry->state == LOAD_READY ? entry->loaded_bytes : 0;
        memory.loading_bytes += entry->state == LOAD_LOADING ? atomic_load(&entry->account.held_bytes) : 0;
    }
    return memory;
}

/* Whether the group is known to need more memory than it would have if every idle host were evicted. A load that ran
 * out only because other requests were using the memory had reached a small size, so it is tried again later. */
static bool cannot_fit(struct host_cache_group group)
{
    size_t needed_bytes = oom_history_needed_bytes(measure_group(group).key);
    if (!needed_bytes)
        return false;
    while (evictions_under_way)
        pthread_cond_wait(&eviction_ended, &lock);
    struct group_memory memory = measure_group(group);
    size_t room_bytes = budget_limit_bytes() + memory.loaded_bytes + memory.loading_bytes;
    for (const struct host_cache_entry *idle = oldest_idle; idle; idle = idle->newer)
        room_bytes += sizeof *idle + atomic_load(&idle->account.held_bytes);
    return budget_used_bytes() + needed_bytes + SLACK_BYTES > room_bytes;
}

static void refuse(void *unused)
{
    (void)unused;
    budget_refuse();
}

/* Loading takes more memory than the loaded host does, so a load that does not fit beside other loads is tried again
 * when they have ended. */
static bool load_or_retry_alone(struct host_cache_entry *entry, struct host_cache_group group, struct error *err)
{
    if (cannot_fit(group))
        return guard_run(refuse, NULL, err);
    while (is_loading_alone)
        pthread_cond_wait(&load_ended, &lock);
    uint64_t ended_before = loads_begun - loads_under_way;
    bool is_loaded = try_load(entry, err);
    if (err->code == ERR_NO_MEMORY && loads_begun - ended_before > 1) {
        while (is_loading_alone)
            pthread_cond_wait(&load_ended, &lock);
        is_loading_alone = true;
        while (loads_under_way)
            pthread_cond_wait(&load_ended, &lock);
        is_loaded = cannot_fit(group) ? guard_run(refuse, NULL, err) : try_load(entry, err);
        is_loading_alone = false;
    }
    if (err->code == ERR_NO_MEMORY) {
        struct group_memory memory = measure_group(group);
        oom_history_note(memory.key, memory.loaded_bytes + atomic_load(&entry->account.wanted_bytes));
    }
    return is_loaded;
}

const struct host *host_cache_load(struct host_cache_entry *entry, struct host_cache_group group,
                                   const struct host_file *file, bool will_be_drawn, struct error *err)
{
    pthread_mutex_lock(&lock);
    while (entry->state == LOAD_LOADING)
        pthread_cond_wait(&load_ended, &lock);
    if (entry->state == LOAD_UNLOADED || (entry->state == LOAD_FAILED && entry->err.code == ERR_IO)) {
        entry->state = LOAD_LOADING;
        entry->source = file;
        entry->will_be_drawn = will_be_drawn;
        bool is_loaded = load_or_retry_alone(entry, group, err),
             is_transient = err->code == ERR_NO_MEMORY || err->code == ERR_CHANGED;
        entry->state = is_loaded ? LOAD_READY : is_transient ? LOAD_UNLOADED : LOAD_FAILED;
        pthread_cond_broadcast(&load_ended);
        entry->err = *err;
    }
    const struct host *host = entry->host;
    if (!host)
        *err = entry->err;
    pthread_mutex_unlock(&lock);
    return host;
}

const struct host *host_cache_peek(struct host_cache_entry *entry)
{
    pthread_mutex_lock(&lock);
    const struct host *host = entry->state == LOAD_READY ? entry->host : NULL;
    pthread_mutex_unlock(&lock);
    return host;
}

size_t host_cache_peak_bytes(const struct host_cache_entry *entry)
{
    return atomic_load(&entry->account.wanted_bytes);
}

bool host_cache_is_overwritten(struct host_cache_entry *entry)
{
    const struct host *host = host_cache_peek(entry);
    /* The file may have kept its size and its time, and then its index would be taken for fresh again. */
    if (host && atomic_load(&host->is_overwritten) && entry->index_path)
        file_delete(entry->index_path);
    if (host && (atomic_load(&host->is_overwritten) || fingerprint(entry) != entry->fingerprint))
        atomic_store(&entry->is_overwritten, true);
    return atomic_load(&entry->is_overwritten);
}

bool host_cache_take_unwritten(struct host_cache_entry *entry)
{
    return !atomic_exchange(&entry->is_written, true);
}

static float progress_of(const struct host_cache_entry *entry)
{
    float download_share = path_is_remote(entry->path) ? 0.8F : 0;
    return download_share * atomic_load(&entry->download_progress) +
           (1 - download_share) * atomic_load(&entry->progress);
}

struct load_status host_cache_status(struct pool *pool, const struct host_file *file)
{
    uint64_t path_hash = host_file_key(file->real_path, file->part);
    struct load_status status = {LOAD_UNLOADED, 0, NULL};
    struct error err = {0};
    pthread_mutex_lock(&lock);
    const struct host_cache_entry *found = find(path_hash, file->stamp);
    EACH_ENTRY_OF_FILE(entry, path_hash)
    {
        if (!found && entry->state == LOAD_LOADING)
            found = entry;
    }
    if (found) {
        /* An unloaded entry exists only while a request is about to load it. */
        status.state = found->state == LOAD_UNLOADED ? LOAD_LOADING : found->state;
        status.progress = status.state == LOAD_LOADING ? progress_of(found) : 1;
        if (status.state == LOAD_FAILED)
            err = found->err;
    }
    pthread_mutex_unlock(&lock);
    if (status.state == LOAD_FAILED)
        status.failure = text_copy(pool, str_of(err.message));
    return status;
}
