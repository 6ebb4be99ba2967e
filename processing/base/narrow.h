/* narrow.h - a column of 64-bit numbers at 5 bytes each, for numbers of which nearly all fit in 39 bits.
 *
 * As picoseconds, 39 bits are half a second. With 4 bytes the limit would be 2 ms, and the branch for longer events
 * would often be mispredicted. A number that does not fit goes to an overflow area: its cell has a negative high
 * part, and the low part is its index there. Cells may be moved within their column, and threads may set different
 * cells at once. */
#pragma once

#include "processing/base/pool.h"

struct overflow;

struct __attribute__((packed)) narrow_cell {
    uint32_t low;
    int8_t high;
};

struct narrow {
    struct narrow_cell *cells;
    struct overflow *overflow;
};

/* Returns a column of zeros. With a count of 0, the caller provides the cells. */
struct narrow narrow_new(struct pool *pool, size_t count);

int64_t *overflow_at(const struct overflow *overflow, uint32_t number) __attribute__((pure, cold));
size_t overflow_count(const struct overflow *overflow);
uint32_t overflow_add(struct overflow *overflow, int64_t value) __attribute__((cold));

HOT_INLINE int64_t narrow_get(const struct narrow *column, size_t index)
{
    const struct narrow_cell *cell = &column->cells[index];
    return UNLIKELY(cell->high < 0) ? *overflow_at(column->overflow, cell->low) : (int64_t)cell->high << 32 | cell->low;
}

/* This does not read the cell, because reading a fresh page before writing it costs a second page fault. */
HOT_INLINE void narrow_set(const struct narrow *column, size_t index, int64_t value)
{
    column->cells[index] = UNLIKELY((uint64_t)value >> 39)
                               ? (struct narrow_cell){overflow_add(column->overflow, value), -1}
                               : (struct narrow_cell){(uint32_t)value, (int8_t)(value >> 32)};
}

/* Use this for a cell that is set repeatedly, so that each new value does not take another overflow entry. */
HOT_INLINE void narrow_replace(const struct narrow *column, size_t index, int64_t value)
{
    if (UNLIKELY(column->cells[index].high < 0))
        *overflow_at(column->overflow, column->cells[index].low) = value;
    else
        narrow_set(column, index, value);
}
