/* sort.h - a stable merge sort of indices, a heap, and selection. The comparison is inlined into each use. */
#pragma once

#include <string.h>

#include "processing/base/pool.h"

typedef bool precedes_fn(const void *context, uint32_t a, uint32_t b);

HOT_INLINE void merge_halves(uint32_t *order, uint32_t *spare, size_t middle, size_t count, precedes_fn *precedes,
                             const void *context)
{
    if (!precedes(context, order[middle], order[middle - 1]))
        return;
    /* The items at the start of the left half that no item of the right half precedes stay where they are. */
    size_t left = 0;
    for (size_t high = middle - 1; left < high;) {
        size_t at = left + (high - left) / 2;
        if (precedes(context, order[middle], order[at]))
            high = at;
        else
            left = at + 1;
    }
    memcpy(spare + left, order + left, (middle - left) * sizeof *order);
    size_t right = middle, out = left;
    while (left < middle && right < count)
        order[out++] = precedes(context, order[right], spare[left]) ? order[right++] : spare[left++];
    memcpy(order + out, spare + left, (middle - left) * sizeof *order);
}

/* Returns the indices 0 to count-1 in sorted order. Nearly sorted input takes nearly linear time. */
HOT_INLINE uint32_t *sorted_order(struct pool *pool, size_t count, precedes_fn *precedes, const void *context)
{
    uint32_t *order = NEW_ARRAY(pool, uint32_t, count), *spare = pool_alloc_sparse(pool, count, sizeof *spare);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    for (size_t width = 1; width < count; width *= 2)
        for (size_t at = 0; at + width < count; at += 2 * width)
            merge_halves(order + at, spare, width, MIN(2 * width, count - at), precedes, context);
    pool_release(pool, spare);
    return order;
}

/* Restores a binary heap, whose root precedes every other item, after the item at `at` has moved later in the order. */
HOT_INLINE void heap_sink(uint32_t *heap, size_t count, size_t at, precedes_fn *precedes, const void *context)
{
    uint32_t item = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(context, heap[child + 1], heap[child]);
        if (!precedes(context, heap[child], item))
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

/* Restores a heap after an item was put at its end, `at`. */
HOT_INLINE void heap_raise(uint32_t *heap, size_t at, precedes_fn *precedes, const void *context)
{
    uint32_t item = heap[at];
    for (; at > 0 && precedes(context, item, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

/* Puts the first `wanted` of `count` items at the front, sorted, and overwrites the rest. No two items may tie. */
HOT_INLINE void sort_first(uint32_t *items, size_t count, size_t wanted, precedes_fn *follows, const void *context)
{
    for (size_t at = wanted / 2; at-- > 0;)
        heap_sink(items, wanted, at, follows, context);
    for (size_t i = wanted; wanted && i < count; i++)
        if (follows(context, items[0], items[i])) {
            items[0] = items[i];
            heap_sink(items, wanted, 0, follows, context);
        }
    while (wanted > 1) {
        uint32_t last = items[0];
        items[0] = items[--wanted];
        heap_sink(items, wanted, 0, follows, context);
        items[wanted] = last;
    }
}

/* Returns the smallest value that at least `share` of the values do not exceed (the nearest rank). It reorders the
 * values, and needs at least one. */
int64_t quantile(int64_t *values, size_t count, double share);

/* Returns the first position in ascending `values` that holds `value` or more. */
size_t lower_bound(const int64_t *values, size_t count, int64_t value);

/* Calls qsort(), but also accepts an empty array whose pointer is NULL. */
void sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

#define VEC_SORT(vec, compare) sort_items((vec).items, (vec).count, sizeof *(vec).items, (compare))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
