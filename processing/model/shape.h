/* shape.h - the data type, dimensions and layout of an XLA value. A shape never changes, so many values may share one.
 */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/data_type.h"

/* A reader stops at this depth of nested tuples, and uses `unreadable_shape` for what lies deeper. */
enum { MAX_TUPLE_DEPTH = 16 };

/* Sizes are clamped to this limit, so that a few of them can be added without overflow. */
#define SIZE_LIMIT_BYTES ((int64_t)1 << 56)

/* Integers that something else owns. */
struct numbers {
    const int64_t *items;
    size_t count;
};

struct shape {
    const char *text;      /* as XLA prints it, such as "bf16[8,128]{1,0:T(8,128)S(1)}" */
    const char *bare_text; /* without layouts, such as "bf16[8,128]" */
    const char *type;      /* the name of `data_type`, or "unknown" */
    enum data_type data_type;
    int element_bits;          /* as stored; 0 unless the shape is an array */
    struct numbers dimensions; /* none is negative */
    int64_t memory_space;
    double elements; /* for a tuple, the total of its parts */
    int64_t bytes;   /* without padding; for a tuple, the total of its parts */
    bool is_tuple;
    VEC(const struct shape *) parts;
};

/* Stands for a shape that is missing or damaged. Its text is "?". */
extern const struct shape unreadable_shape;

/* An array as a file describes it. Only `data_type` is required. */
struct array_spec {
    enum data_type data_type;
    struct numbers dimensions; /* a negative size is unbounded, and counts as 0 */
    const bool *is_dynamic;    /* for each dimension, whether its size is only an upper bound; or NULL */
    struct str layout;         /* as HLO text, such as "{1,0:S(1)}" */
    int64_t memory_space;      /* the layout's S(...) */
    int64_t element_bits;      /* the layout's E(...), or 0 */
};

/* Both functions copy what they are given, except that a tuple refers to the shapes of its parts. */
const struct shape *shape_new_array(struct pool *pool, const struct array_spec *spec);
const struct shape *shape_new_tuple(struct pool *pool, const struct shape *const *parts, size_t count);

/* The shape itself or, for a tuple, its first array. */
const struct shape *shape_first_array(const struct shape *shape);

/* The size along an axis, or 1 if the shape has no such axis. */
static inline int64_t shape_size(const struct shape *shape, int64_t axis)
{
    return axis >= 0 && (size_t)axis < shape->dimensions.count ? shape->dimensions.items[axis] : 1;
}

static inline int64_t size_clamp(int64_t bytes)
{
    return bytes < 0 ? 0 : MIN(bytes, SIZE_LIMIT_BYTES);
}

struct numbers numbers_copy(struct pool *pool, struct numbers numbers);

/* Writes what HLO text puts before an item of a tuple or an operand list: a comma, and the index of every fifth item.
 */
void tuple_add_separator(struct buffer *out, size_t index);
