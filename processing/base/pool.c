#include "processing/base/pool.h"

#include <stdlib.h>
#include <string.h>

#include "processing/base/budget.h"
#include "processing/base/system.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED 1
#endif
#endif

/* Under a sanitizer every object is its own malloc block, so that the sanitizer sees overruns. */
#if defined(SANITIZED) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define PAGES_FROM_BYTES SIZE_MAX
#define LARGEST_SMALL_OBJECT 0
#else
#define PAGES_FROM_BYTES ((size_t)MAPPED_FROM_BYTES)
#define LARGEST_SMALL_OBJECT 1024
#endif

enum { SLAB_BYTES = 16 << 10, ALIGNMENT = 16, MAX_SPARE_BYTES = 6 << 20 };

struct block {
    struct block *previous, *next;
    size_t bytes; /* this header included */
    void (*clean_up)(void *);
};

struct pool {
    struct pool *parent;
    struct budget_account *account; /* or NULL */
    pthread_mutex_t lock;
    struct block blocks; /* the head of a ring, newest first */
    char *slab;
    size_t slab_left;
};

static size_t block_bytes(size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX / 4)
        return SIZE_MAX / 2;
    return bytes + sizeof(struct block);
}

static _Noreturn void fail_for_system(size_t bytes)
{
    budget_refund(bytes);
    fail(ERR_NO_MEMORY, "the system refused %zu MiB of memory. Close other programs, or open fewer files", bytes >> 20);
}

/* `pool` may be NULL. */
static void charge(const struct pool *pool, size_t bytes)
{
    struct budget_account *account = pool ? pool->account : NULL;
    if (account) {
        size_t wanted = atomic_load(&account->held_bytes) + bytes, most = atomic_load(&account->wanted_bytes);
        while (wanted > most && !atomic_compare_exchange_weak(&account->wanted_bytes, &most, wanted))
            continue;
    }
    budget_charge(bytes);
}

/* The pages of the mapped block that was freed last, unless it was huge. Replies of megabytes often follow each other,
 * and the first touch of their memory would cost more than writing them. */
static _Atomic(struct block *) spare_pages;

static void *take_pages(size_t bytes, bool zeroed, bool dense)
{
    struct block *spare = zeroed || bytes > MAX_SPARE_BYTES ? NULL : atomic_exchange(&spare_pages, NULL);
    if (!spare)
        return system_pages_new(bytes, dense);
    void *pages = system_pages_resize(spare, spare->bytes, bytes);
    if (!pages)
        system_pages_free(spare, spare->bytes);
    return pages;
}

static void give_back_pages(struct block *block)
{
    if (block->bytes <= MAX_SPARE_BYTES)
        block = atomic_exchange(&spare_pages, block);
    if (block)
        system_pages_free(block, block->bytes);
}

static struct block *block_new(const struct pool *pool, size_t bytes, bool zeroed, bool dense)
{
    charge(pool, bytes);
    struct block *block = bytes >= PAGES_FROM_BYTES ? take_pages(bytes, zeroed, dense)
                          : zeroed                  ? calloc(1, bytes)
                                                    : malloc(bytes);
    if (!block)
        fail_for_system(bytes);
    *block = (struct block){.bytes = bytes};
    return block;
}

static void block_free(struct block *block)
{
    if (block->clean_up)
        block->clean_up(block + 1);
    budget_refund(block->bytes);
    if (block->bytes >= PAGES_FROM_BYTES)
        give_back_pages(block);
    else
        free(block);
}

static void *adopt(struct pool *pool, struct block *block)
{
    if (pool->account)
        atomic_fetch_add(&pool->account->held_bytes, block->bytes);
    pthread_mutex_lock(&pool->lock);
    block->previous = &pool->blocks;
    block->next = pool->blocks.next;
    block->next->previous = block;
    pool->blocks.next = block;
    pthread_mutex_unlock(&pool->lock);
    return block + 1;
}

static void uncount(const struct pool *pool, const struct block *block)
{
    if (pool->account)
        atomic_fetch_sub(&pool->account->held_bytes, block->bytes);
}

static void disown(struct pool *pool, struct block *block)
{
    uncount(pool, block);
    pthread_mutex_lock(&pool->lock);
    block->previous->next = block->next;
    block->next->previous = block->previous;
    pthread_mutex_unlock(&pool->lock);
}

static void empty_pool(void *object)
{
    struct pool *pool = object;
    for (struct block *block = pool->blocks.next, *next; block != &pool->blocks; block = next) {
        next = block->next;
        uncount(pool, block);
        block_free(block);
    }
    pthread_mutex_destroy(&pool->lock);
}

struct pool *pool_new(struct pool *parent)
{
    struct block *block = block_new(parent, block_bytes(1, sizeof(struct pool)), true, true);
    struct pool *pool = (struct pool *)(block + 1);
    block->clean_up = empty_pool;
    pool->parent = parent;
    pool->account = parent ? parent->account : NULL;
    pool->blocks.previous = pool->blocks.next = &pool->blocks;
    pthread_mutex_init(&pool->lock, NULL);
    return parent ? adopt(parent, block) : pool;
}

void pool_set_account(struct pool *pool, struct budget_account *account)
{
    pool->account = account;
}

void pool_free(struct pool *pool)
{
    if (pool && pool->parent)
        pool_release(pool->parent, pool);
    else if (pool)
        block_free((struct block *)pool - 1);
}

void *pool_alloc(struct pool *pool, size_t count, size_t item_size)
{
    return adopt(pool, block_new(pool, block_bytes(count, item_size), true, true));
}

void *pool_alloc_sparse(struct pool *pool, size_t count, size_t item_size)
{
    return adopt(pool, block_new(pool, block_bytes(count, item_size), true, false));
}

void *pool_resize(struct pool *pool, void *memory, size_t count, size_t item_size)
{
    size_t bytes = block_bytes(count, item_size);
    struct block *old = memory ? (struct block *)memory - 1 : NULL;
    if (!old || (old->bytes < PAGES_FROM_BYTES) != (bytes < PAGES_FROM_BYTES)) {
        void *copy = adopt(pool, block_new(pool, bytes, false, true));
        if (old)
            memcpy(copy, memory, MIN(old->bytes, bytes) - sizeof *old);
        pool_release(pool, memory);
        return copy;
    }
    size_t added = bytes - MIN(bytes, old->bytes);
    if (added)
        charge(pool, added);
    disown(pool, old);
    struct block *moved = bytes < PAGES_FROM_BYTES ? realloc(old, bytes) : system_pages_resize(old, old->bytes, bytes);
    if (!moved) {
        adopt(pool, old);
        fail_for_system(added);
    }
    budget_refund(moved->bytes + added - bytes);
    moved->bytes = bytes;
    return adopt(pool, moved);
}

void pool_release(struct pool *pool, void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)memory - 1;
    disown(pool, block);
    block_free(block);
}

void *pool_small(struct pool *pool, size_t size)
{
    if (size == 0 || size > LARGEST_SMALL_OBJECT)
        return pool_alloc(pool, 1, size);
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    pthread_mutex_lock(&pool->lock);
    if (pool->slab_left < size) {
        pthread_mutex_unlock(&pool->lock);
        char *slab = pool_alloc(pool, 1, SLAB_BYTES);
        pthread_mutex_lock(&pool->lock);
        pool->slab = slab;
        pool->slab_left = SLAB_BYTES;
    }
    pool->slab_left -= size;
    void *object = pool->slab + pool->slab_left;
    pthread_mutex_unlock(&pool->lock);
    return object;
}

void *pool_defer(struct pool *pool, size_t size, void (*clean_up)(void *))
{
    struct block *block = block_new(pool, block_bytes(1, size), true, true);
    block->clean_up = clean_up;
    return adopt(pool, block);
}

void *vec_grow(struct pool *pool, void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t larger = MAX(needed, *capacity + *capacity / 2 + 8);
    items = pool_resize(pool, items, larger, item_size);
    *capacity = larger;
    return items;
}

void *vec_shrink(struct pool *pool, void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (*capacity * item_size <= needed * item_size + SLAB_BYTES)
        return items;
    items = pool_resize(pool, items, needed, item_size);
    *capacity = needed;
    return items;
}
