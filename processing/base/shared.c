#include "processing/base/shared.h"

#include <string.h>

static void release(struct shared *object)
{
    if (object && atomic_fetch_sub(&object->references, 1) == 1)
        pool_free(object->pool);
}

/* `unfinished` owns the pool of a new object until the object itself has been allocated. */
struct shared_reference {
    struct shared *object;
    struct pool *unfinished;
};

static void release_reference(void *context)
{
    const struct shared_reference *reference = context;
    pool_free(reference->unfinished);
    release(reference->object);
}

/* An allocation may fail or evict, so an empty reference is allocated first and filled under the lock. */
static struct shared_reference *reference_new(struct pool *holder)
{
    return pool_defer(holder, sizeof(struct shared_reference), release_reference);
}

void *shared_new(struct pool *holder, size_t size)
{
    struct shared_reference *reference = reference_new(holder);
    reference->unfinished = pool_new(NULL);
    struct shared *object = pool_alloc(reference->unfinished, 1, size);
    object->pool = reference->unfinished;
    atomic_init(&object->references, 1);
    *reference = (struct shared_reference){.object = object};
    return object;
}

/* Returns the key's position, or the count if it is absent. The caller holds the lock. */
static size_t find(const struct lru_cache *cache, uint64_t key)
{
    size_t at = 0;
    while (at < cache->count && cache->slots[at].key != key)
        at++;
    return at;
}

/* Puts `slot` first, in place of the one at `at`, and takes a reference for the caller, who holds the lock. */
static struct shared *use(struct lru_cache *cache, size_t at, struct lru_slot slot)
{
    memmove(cache->slots + 1, cache->slots, at * sizeof slot);
    cache->slots[0] = slot;
    atomic_fetch_add(&slot.object->references, 1);
    return slot.object;
}

void *lru_cache_get(struct lru_cache *cache, struct pool *holder, uint64_t key)
{
    struct shared_reference *reference = reference_new(holder);
    pthread_mutex_lock(&cache->lock);
    size_t at = find(cache, key);
    if (at < cache->count)
        reference->object = use(cache, at, cache->slots[at]);
    pthread_mutex_unlock(&cache->lock);
    return reference->object;
}

void *lru_cache_get_newest(struct lru_cache *cache, struct pool *holder)
{
    struct shared_reference *reference = reference_new(holder);
    pthread_mutex_lock(&cache->lock);
    if (cache->count)
        reference->object = use(cache, 0, cache->slots[0]);
    pthread_mutex_unlock(&cache->lock);
    return reference->object;
}

/* Keeps the most recently used entries that fit the limits, and moves the others to `evicted`. Returns their count. */
static size_t shrink(struct lru_cache *cache, size_t max_entries, struct shared **evicted)
{
    size_t kept = 0, evicted_count = 0, bytes = 0;
    for (size_t i = 0; i < cache->count; i++) {
        struct lru_slot slot = cache->slots[i];
        if (kept < max_entries && slot.bytes <= cache->max_bytes - bytes) {
            bytes += slot.bytes;
            cache->slots[kept++] = slot;
        } else {
            evicted[evicted_count++] = slot.object;
        }
    }
    cache->count = kept;
    return evicted_count;
}

void *lru_cache_add(struct lru_cache *cache, struct pool *holder, uint64_t key, struct shared *object, size_t bytes)
{
    struct shared_reference *reference = reference_new(holder);
    struct shared *evicted[LRU_MAX_ENTRIES];
    size_t evicted_count = 0;
    pthread_mutex_lock(&cache->lock);
    size_t at = find(cache, key);
    if (at < cache->count) {
        reference->object = use(cache, at, cache->slots[at]);
    } else {
        evicted_count = shrink(cache, cache->max_entries - 1, evicted);
        atomic_fetch_add(&object->references, 1);
        reference->object = use(cache, cache->count++, (struct lru_slot){key, bytes, object});
    }
    pthread_mutex_unlock(&cache->lock);
    /* Freeing a large object takes a while, so it is done outside the lock. */
    while (evicted_count)
        release(evicted[--evicted_count]);
    return reference->object;
}

void lru_cache_remove(struct lru_cache *cache, uint64_t key, const struct shared *object)
{
    struct shared *removed = NULL;
    pthread_mutex_lock(&cache->lock);
    size_t at = find(cache, key);
    if (at < cache->count && cache->slots[at].object == object) {
        removed = cache->slots[at].object;
        memmove(cache->slots + at, cache->slots + at + 1, (--cache->count - at) * sizeof *cache->slots);
    }
    pthread_mutex_unlock(&cache->lock);
    release(removed);
}

void lru_cache_clear(struct lru_cache *cache)
{
    struct shared *evicted[LRU_MAX_ENTRIES];
    pthread_mutex_lock(&cache->lock);
    size_t evicted_count = shrink(cache, 0, evicted);
    pthread_mutex_unlock(&cache->lock);
    while (evicted_count)
        release(evicted[--evicted_count]);
}
