/* pool.h - memory that is freed together (an arena), and growable arrays in it.
 *
 * A pool owns allocations, child pools and clean-up functions, and frees them newest first. Any thread may allocate
 * from any pool. Every allocation is charged to the memory budget, and none returns NULL: it fails instead
 * (error.h). */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "processing/base/error.h"

struct pool;

/* Allocations from this size on are mapped, so that freeing them returns the memory to the system. Eviction relies on
 * that. */
enum { MAPPED_FROM_BYTES = 1 << 20 };

/* Returns a pool that is freed with `parent` at the latest. With a NULL parent, the caller must free it. */
struct pool *pool_new(struct pool *parent);
void pool_free(struct pool *pool); /* accepts NULL */

/* Returns zeroed memory for `count` items. */
void *pool_alloc(struct pool *pool, size_t count, size_t item_size);
/* Like pool_alloc(), for a column of which little may be written, so that huge pages would be wasted on it. */
void *pool_alloc_sparse(struct pool *pool, size_t count, size_t item_size);
/* Keeps the contents; the added part is not zeroed. `memory` may be NULL. */
void *pool_resize(struct pool *pool, void *memory, size_t count, size_t item_size);
/* Frees one allocation early. Accepts NULL. */
void pool_release(struct pool *pool, void *memory);
/* Returns zeroed memory for a small object that is never resized or released. It is cheaper than pool_alloc(). */
void *pool_small(struct pool *pool, size_t size);

/* Returns a zeroed object of `size` bytes that is passed to `clean_up` when the pool is freed. Acquire the resource
 * after this call and store it in the object, so that no failure can come between acquiring it and owning it. */
void *pool_defer(struct pool *pool, size_t size, void (*clean_up)(void *));

#define NEW(pool, type) ((type *)pool_small((pool), sizeof(type)))
#define NEW_ARRAY(pool, type, count) ((type *)pool_alloc((pool), (count), sizeof(type)))

/* A growable array. A zeroed one is empty. Pushing may move the items. */
#define VEC(type)                                                                                                      \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

void *vec_grow(struct pool *pool, void *items, size_t *capacity, size_t needed, size_t item_size);
void *vec_shrink(struct pool *pool, void *items, size_t *capacity, size_t needed, size_t item_size);

#define VEC_RESERVE(pool, vec, needed)                                                                                 \
    ((needed) > (vec).capacity                                                                                         \
         ? (void)((vec).items = vec_grow((pool), (vec).items, &(vec).capacity, (needed), sizeof *(vec).items))         \
         : (void)0)

#define VEC_PUSH(pool, vec, ...)                                                                                       \
    do {                                                                                                               \
        VEC_RESERVE(pool, vec, (vec).count + 1);                                                                       \
        (vec).items[(vec).count] = (__VA_ARGS__);                                                                      \
        (vec).count++;                                                                                                 \
    } while (0)

/* Gives back the room beyond the items and `padding` more, unless that is little. */
#define VEC_SHRINK(pool, vec, padding)                                                                                 \
    ((vec).items = vec_shrink((pool), (vec).items, &(vec).capacity, (vec).count + (padding), sizeof *(vec).items))

#define VEC_LAST(vec) ((vec).items[(vec).count - 1])

/* Loops `item` over pointers to the items. */
#define VEC_EACH(item, vec)                                                                                            \
    for (__typeof__(*(vec).items) *item = (vec).items; item && item < (vec).items + (vec).count; item++)
