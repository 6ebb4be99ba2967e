/* narrow.h - a column of 64-bit numbers of which nearly all fit 31 bits, at 4 bytes each.
 *
 * A negative cell stands for a number that does not fit, and gives its place in the overflow. Cells may be moved within
 * their column. Threads may set different cells at once. */
#pragma once

#include "processing/base/pool.h"

struct overflow;

struct narrow {
    int32_t *cells;
    struct overflow *overflow;
};

/* Zeroed. With a count of 0 the caller provides the cells. */
struct narrow narrow_new(struct pool *pool, size_t count);

int64_t *overflow_at(const struct overflow *overflow, int32_t cell) __attribute__((pure));
int32_t overflow_add(struct overflow *overflow, int64_t value);

HOT_INLINE int64_t narrow_get(const struct narrow *column, size_t index)
{
    int32_t cell = column->cells[index];
    return UNLIKELY(cell < 0) ? *overflow_at(column->overflow, cell) : cell;
}

/* It does not read the cell, since reading a fresh page before writing it costs a second fault. */
HOT_INLINE void narrow_set(const struct narrow *column, size_t index, int64_t value)
{
    column->cells[index] =
        UNLIKELY((uint64_t)value > INT32_MAX) ? overflow_add(column->overflow, value) : (int32_t)value;
}

/* For a cell that is set again and again. */
HOT_INLINE void narrow_replace(const struct narrow *column, size_t index, int64_t value)
{
    if (UNLIKELY(column->cells[index] < 0))
        *overflow_at(column->overflow, column->cells[index]) = value;
    else
        narrow_set(column, index, value);
}
