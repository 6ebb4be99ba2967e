#include "processing/base/interval.h"

#include "processing/base/sort.h"

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct interval *)a)->start_ps, ((const struct interval *)b)->start_ps);
}

void intervals_merge(interval_list *intervals)
{
    VEC_SORT(*intervals, compare_starts);
    size_t kept = 0;
    VEC_EACH (interval, *intervals)
        if (kept && interval->start_ps <= intervals->items[kept - 1].end_ps)
            intervals->items[kept - 1].end_ps = MAX(intervals->items[kept - 1].end_ps, interval->end_ps);
        else
            intervals->items[kept++] = *interval;
    intervals->count = kept;
}

interval_list intervals_intersect(struct pool *pool, interval_list a, interval_list b)
{
    interval_list both = {0};
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        struct interval shared = {MAX(a.items[i].start_ps, b.items[j].start_ps),
                                  MIN(a.items[i].end_ps, b.items[j].end_ps)};
        if (shared.start_ps < shared.end_ps)
            VEC_PUSH(pool, both, shared);
        if (a.items[i].end_ps < b.items[j].end_ps)
            i++;
        else
            j++;
    }
    return both;
}

interval_list intervals_subtract(struct pool *pool, interval_list a, interval_list b)
{
    interval_list rest = {0};
    size_t next = 0;
    VEC_EACH (interval, a) {
        int64_t from_ps = interval->start_ps;
        while (next < b.count && b.items[next].end_ps <= from_ps)
            next++;
        for (size_t i = next; i < b.count && b.items[i].start_ps < interval->end_ps; i++) {
            intervals_append(pool, &rest, from_ps, MAX(from_ps, b.items[i].start_ps));
            from_ps = b.items[i].end_ps;
        }
        if (from_ps < interval->end_ps)
            intervals_append(pool, &rest, from_ps, interval->end_ps);
    }
    return rest;
}

int64_t intervals_length_within(interval_list intervals, struct interval window)
{
    size_t low = 0;
    for (size_t high = intervals.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (intervals.items[middle].end_ps <= window.start_ps)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t length_ps = 0;
    for (; low < intervals.count && intervals.items[low].start_ps < window.end_ps; low++)
        length_ps += interval_overlap(window, intervals.items[low].start_ps, intervals.items[low].end_ps);
    return length_ps;
}

struct interval_index interval_index_new(struct pool *pool, interval_list intervals)
{
    struct interval_index index = {intervals, NEW_ARRAY(pool, int64_t, intervals.count)};
    for (size_t i = 1; i < intervals.count; i++)
        index.lengths_before_ps[i] = index.lengths_before_ps[i - 1] + interval_length(intervals.items[i - 1]);
    return index;
}

static int64_t length_before(const struct interval_index *index, int64_t time_ps)
{
    const struct interval *items = index->intervals.items;
    size_t count = index->intervals.count;
    if (count == 0 || time_ps <= items[0].start_ps)
        return 0;
    /* The work of a training run repeats, so the search begins where an even spread would put the time, and doubles
     * its range from there. That touches fewer cache lines than a binary search of the whole. */
    double first_ps = (double)items[0].start_ps, range_ps = (double)items[count - 1].end_ps - first_ps + 1;
    size_t low = (size_t)(MIN(((double)time_ps - first_ps) / range_ps, 1) * (double)(count - 1)), high = low + 1;
    for (size_t step = 1; items[low].start_ps >= time_ps; step *= 2) {
        high = low;
        low -= MIN(step, low);
    }
    for (size_t step = 1; high < count && items[high].start_ps < time_ps; step *= 2) {
        low = high;
        high = MIN(high + step, count);
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].start_ps < time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return index->lengths_before_ps[low - 1] + (MIN(items[low - 1].end_ps, time_ps) - items[low - 1].start_ps);
}

int64_t interval_index_length_within(const struct interval_index *index, struct interval window)
{
    if (window.end_ps <= window.start_ps)
        return 0;
    return length_before(index, window.end_ps) - length_before(index, window.start_ps);
}
