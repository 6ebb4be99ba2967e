/* shared.h - reference-counted objects that outlive the request that made them, and a small LRU cache of them.
 *
 * A shared object has a pool of its own, which is freed with the last reference. A request's references belong to the
 * request's pool, so a failure releases them like anything else. Any thread may call these. */
#pragma once

#include <stdatomic.h>

#include "processing/base/pool.h"

/* This is the first member of every shared object. */
struct shared {
    struct pool *pool; /* holds the object and all that it points to */
    atomic_size_t references;
};

/* Returns a zeroed object of `size` bytes, with one reference that belongs to `holder`. */
void *shared_new(struct pool *holder, size_t size);

#define SHARED_NEW(holder, type) ((type *)shared_new((holder), sizeof(type)))

struct lru_slot {
    uint64_t key;
    size_t bytes;
    struct shared *object;
};

enum { LRU_MAX_ENTRIES = 512 };

/* Lookups scan the slots, which is fast enough for a few hundred. Declare one with LRU_CACHE(). */
struct lru_cache {
    pthread_mutex_t lock;
    size_t max_entries; /* at most LRU_MAX_ENTRIES */
    size_t max_bytes;   /* of all entries but the newest, so that even one that is too large is kept for now */
    size_t count;
    struct lru_slot slots[LRU_MAX_ENTRIES]; /* the most recently used comes first */
};

#define LRU_CACHE(entries, bytes)                                                                                      \
    {                                                                                                                  \
        .lock = PTHREAD_MUTEX_INITIALIZER, .max_entries = (entries), .max_bytes = (bytes)                              \
    }

/* Returns the object under `key`, with a reference that belongs to `holder`, or NULL. */
void *lru_cache_get(struct lru_cache *cache, struct pool *holder, uint64_t key);

/* Returns the most recently used object whatever its key, in the same way, or NULL if the cache is empty. */
void *lru_cache_get_newest(struct lru_cache *cache, struct pool *holder);

/* Adds `object` unless the key is taken. Returns whichever object the key has afterwards, with a reference that
 * belongs to `holder`, so that threads that race to add agree on one. */
void *lru_cache_add(struct lru_cache *cache, struct pool *holder, uint64_t key, struct shared *object, size_t bytes);

/* Removes `object` if the cache still has it under `key`. Those who hold it may go on using it. */
void lru_cache_remove(struct lru_cache *cache, uint64_t key, const struct shared *object);

void lru_cache_clear(struct lru_cache *cache);
