/* span_index.h - finds the latest span that covers an interval. The spans may nest or cross. */
#pragma once

#include "processing/base/interval.h"
#include "processing/derive/call_stack.h"

struct indexed_span {
    struct interval time;
    const struct call *call; /* if the span is an annotation */
    uint32_t run;            /* if the span is an operator: 1 + its run */
    uint32_t outer;          /* 1 + the latest earlier span that ends no sooner, or 0 */
};

typedef VEC(struct indexed_span) span_index;

/* Spans must be added in the order of their starts. Adding takes amortised constant time. */
static inline void span_index_add(struct pool *pool, span_index *index, struct indexed_span span)
{
    span.outer = (uint32_t)index->count;
    while (span.outer && index->items[span.outer - 1].time.end_ps < span.time.end_ps)
        span.outer = index->items[span.outer - 1].outer;
    VEC_PUSH(pool, *index, span);
}

/* Returns a zeroed span if none covers `time`. */
static inline struct indexed_span span_index_find(const span_index *index, struct interval time)
{
    enum { MAX_DEPTH_SEARCHED = 64 };
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->items[middle].time.start_ps <= time.start_ps)
            low = middle + 1;
        else
            high = middle;
    }
    for (int depth = 0; low && depth < MAX_DEPTH_SEARCHED; low = index->items[low - 1].outer, depth++)
        if (index->items[low - 1].time.end_ps >= time.end_ps)
            return index->items[low - 1];
    return (struct indexed_span){0};
}
