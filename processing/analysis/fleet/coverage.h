/* coverage.h - a union of spans, and how much of any window it covers. Zeroed is empty. */
#pragma once

#include "processing/analysis/scope.h"

struct covered_span {
    int64_t start_ps, end_ps, before_ps; /* the last is the length of all the earlier ones */
};

typedef VEC(struct covered_span) coverage;

/* Spans come in the order of their starts. */
static inline void coverage_add(struct pool *pool, coverage *spans, int64_t start_ps, int64_t end_ps)
{
    struct covered_span *last = spans->count ? &VEC_LAST(*spans) : NULL;
    if (last && start_ps <= last->end_ps) {
        last->end_ps = MAX(last->end_ps, end_ps);
    } else if (end_ps > start_ps) {
        int64_t before_ps = last ? last->before_ps + (last->end_ps - last->start_ps) : 0;
        VEC_PUSH(pool, *spans, (struct covered_span){start_ps, end_ps, before_ps});
    }
}

static inline int64_t coverage_before(const coverage *spans, int64_t time_ps)
{
    if (spans->count == 0 || time_ps <= spans->items[0].start_ps)
        return 0;
    /* Work repeats, so the search begins where an even spread would put the time, and widens from there. */
    double first_ps = (double)spans->items[0].start_ps, range_ps = (double)VEC_LAST(*spans).end_ps - first_ps + 1;
    size_t low = (size_t)(MIN(((double)time_ps - first_ps) / range_ps, 1) * (double)(spans->count - 1)), high = low + 1;
    for (size_t step = 1; spans->items[low].start_ps >= time_ps; step *= 2) {
        high = low;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < spans->count && spans->items[high].start_ps < time_ps; step *= 2) {
        low = high;
        high = MIN(high + step, spans->count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start_ps < time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    const struct covered_span *span = &spans->items[low - 1];
    return span->before_ps + (MIN(span->end_ps, time_ps) - span->start_ps);
}

static inline int64_t coverage_within(const coverage *spans, struct window window)
{
    return window.end_ps > window.start_ps
               ? coverage_before(spans, window.end_ps) - coverage_before(spans, window.start_ps)
               : 0;
}
