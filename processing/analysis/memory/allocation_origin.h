/* allocation_origin.h - finds what made an allocation, from the event's own arguments and from the calls that were open
 * on its thread. */
#pragma once

#include "processing/analysis/memory/allocators.h"

/* Where something is unknown, a text is "" and the number is NaN. */
struct allocation_origin {
    const char *name;                     /* the op, or else the program or the call */
    const char *op, *program_id, *module; /* as the op profile and the graph know them */
    const char *call;                     /* the innermost open call */
    const char *scope, *source, *shape, *region;
    double requested_bytes;
};

/* Caches what many allocations of one allocator share. Set `pool` and `allocator`, and zero the rest. A finder serves
 * one thread. */
struct origin_finder {
    struct pool *pool;
    const struct allocator *allocator;
    struct map origins_by_stack; /* by a hash of the labels of the open calls */
    struct map ops_by_name;
};

/* `index` is that of an event of the finder's allocator. */
struct allocation_origin allocation_origin(struct origin_finder *finder, size_t index);
