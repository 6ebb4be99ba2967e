#include "processing/model/block_cache.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Threads come and go, so their caches are kept for the next ones, with their pages touched. */
enum { MAX_SPARE_CACHES = 16 };

/* A thread starts with this cache, in which every lookup misses, so that a hit needs no test for NULL. */
static struct block_cache no_cache;
_Thread_local struct block_cache *thread_block_cache = &no_cache;

static pthread_once_t key_created = PTHREAD_ONCE_INIT;
static pthread_key_t thread_exit_key;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static struct block_cache *spare_caches;
static size_t spare_count;

uint64_t block_cache_new_key(void)
{
    static atomic_uint_least64_t last;
    return (atomic_fetch_add(&last, 1) + 1) << BLOCK_NUMBER_BITS;
}

static void return_cache(void *object)
{
    struct block_cache *cache = object;
    pthread_mutex_lock(&spare_lock);
    bool is_kept = spare_count < MAX_SPARE_CACHES;
    if (is_kept) {
        cache->next_spare = spare_caches;
        spare_caches = cache;
        spare_count++;
    }
    pthread_mutex_unlock(&spare_lock);
    if (!is_kept)
        free(cache);
}

static void create_key(void)
{
    pthread_key_create(&thread_exit_key, return_cache);
}

/* Like a thread's stack, a cache is not charged to the memory budget: reading an event must not evict a host. */
static struct block_cache *take_cache(void)
{
    pthread_once(&key_created, create_key);
    pthread_mutex_lock(&spare_lock);
    struct block_cache *cache = spare_caches;
    if (cache) {
        spare_caches = cache->next_spare;
        spare_count--;
    }
    pthread_mutex_unlock(&spare_lock);
    if (!cache && !(cache = calloc(1, sizeof *cache + BLOCK_CACHE_SLOTS * sizeof *cache->blocks)))
        fail(ERR_NO_MEMORY, "the system refused the memory to read events. Close other programs");
    pthread_setspecific(thread_exit_key, cache);
    return cache;
}

const struct event_block *block_cache_fill(const struct track *track, const struct block_source *source, size_t number)
{
    if (thread_block_cache == &no_cache)
        thread_block_cache = take_cache();
    struct block_cache *cache = thread_block_cache;
    size_t slot = block_cache_slot(source, number);
    cache->keys[slot] = 0;
    source->decode(track, number, &cache->blocks[slot]);
    cache->keys[slot] = source->cache_key + number;
    return &cache->blocks[slot];
}

void block_cache_release(void)
{
    if (thread_block_cache == &no_cache)
        return;
    pthread_setspecific(thread_exit_key, NULL);
    return_cache(thread_block_cache);
    thread_block_cache = &no_cache;
}
