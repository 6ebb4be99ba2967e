/* allocation_origin.h - what made an allocation: from its own arguments, and from the calls that were open around it.
 */
#pragma once

#include "processing/analysis/memory/allocators.h"

/* Texts are "" where unknown. */
struct allocation_origin {
    const char *name;                     /* the op, or else the program or the call */
    const char *op, *program_id, *module; /* as the op profile and the graph know them */
    const char *call;                     /* the innermost one */
    const char *scope, *source, *shape, *region;
    double requested_bytes;
};

/* Set `pool` and `allocator`, and zero the rest. */
struct origin_finder {
    struct pool *pool;
    const struct allocator *allocator;
    struct map places, ops_by_name;
};

struct allocation_origin allocation_origin(struct origin_finder *finder, size_t index);
