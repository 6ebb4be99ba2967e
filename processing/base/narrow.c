#include "processing/base/narrow.h"

#include <stdatomic.h>

enum { FIRST_BITS = 5, SEGMENTS = 33 - FIRST_BITS };

/* Each segment is twice as long as the one before. Segments never move, so adding a number takes no lock. */
struct overflow {
    struct pool *pool;
    atomic_size_t count;
    _Atomic(int64_t *) segments[SEGMENTS];
};

struct overflow_position {
    unsigned segment;
    size_t at;
};

static struct overflow_position place_of(size_t number)
{
    size_t shifted = number + (1U << FIRST_BITS);
    unsigned bits = 63 - (unsigned)__builtin_clzll(shifted);
    return (struct overflow_position){bits - FIRST_BITS, shifted - ((size_t)1 << bits)};
}

struct narrow narrow_new(struct pool *pool, size_t count)
{
    struct overflow *overflow = NEW(pool, struct overflow);
    overflow->pool = pool;
    return (struct narrow){count ? NEW_ARRAY(pool, struct narrow_cell, count) : NULL, overflow};
}

int64_t *overflow_at(const struct overflow *overflow, uint32_t number)
{
    struct overflow_position place = place_of(number);
    return atomic_load((_Atomic(int64_t *) *)&overflow->segments[place.segment]) + place.at;
}

size_t overflow_count(const struct overflow *overflow)
{
    return atomic_load((atomic_size_t *)&overflow->count);
}

uint32_t overflow_add(struct overflow *overflow, int64_t value)
{
    size_t number = atomic_fetch_add(&overflow->count, 1);
    if (number > UINT32_MAX)
        fail(ERR_LIMIT, "one track holds too many events");
    struct overflow_position place = place_of(number);
    int64_t *segment = atomic_load(&overflow->segments[place.segment]);
    if (!segment) {
        int64_t *made = pool_alloc_sparse(overflow->pool, (size_t)1 << (place.segment + FIRST_BITS), sizeof *made);
        if (atomic_compare_exchange_strong(&overflow->segments[place.segment], &segment, made))
            segment = made;
        else
            pool_release(overflow->pool, made);
    }
    segment[place.at] = value;
    return (uint32_t)number;
}
