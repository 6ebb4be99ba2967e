/* shape.h - the type, sizes and layout of an XLA value. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/data_type.h"

enum { MAX_TUPLE_DEPTH = 16 }; /* a shape nested deeper reads as "?" from there on */

#define SIZE_LIMIT_BYTES ((int64_t)1 << 56) /* sizes stop here, so that a few can be added without overflow */

struct numbers {
    const int64_t *items;
    size_t count;
};

struct shape {
    const char *text;      /* as XLA prints it, such as "bf16[8,128]{1,0:T(8,128)S(1)}" */
    const char *bare_text; /* without layouts, such as "bf16[8,128]" */
    const char *type;      /* "f32", "bf16", "pred", "tuple", "token"... or "unknown" */
    enum data_type data_type;
    int element_bits;          /* as stored; 0 unless it is an array */
    struct numbers dimensions; /* none is negative */
    int64_t memory_space;
    double elements; /* of a tuple, those of all its parts */
    int64_t bytes;   /* without padding; of a tuple, those of all its parts */
    bool is_tuple;
    VEC(const struct shape *) parts;
};

static inline int64_t size_clamp(int64_t bytes)
{
    return bytes < 0 ? 0 : MIN(bytes, SIZE_LIMIT_BYTES);
}

/* The size along an axis, or 1 if the shape has no such axis. */
static inline int64_t shape_size(const struct shape *shape, int64_t axis)
{
    return axis >= 0 && (size_t)axis < shape->dimensions.count ? shape->dimensions.items[axis] : 1;
}
