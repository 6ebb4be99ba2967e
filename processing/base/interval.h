/* interval.h - ranges of time, and the only implementation of their union, intersection and difference.
 *
 * An interval is half open: it holds its start and not its end. One whose start equals its end is an instant. */
#pragma once

#include "processing/base/pool.h"

struct interval {
    int64_t start_ps, end_ps;
};

static inline int64_t interval_length(struct interval interval)
{
    return interval.end_ps - interval.start_ps;
}

/* Whether an event belongs to the interval: a span does if the two share time, and an instant if it lies inside. */
static inline bool interval_touches(struct interval interval, int64_t start_ps, int64_t end_ps)
{
    return start_ps < interval.end_ps && (end_ps > interval.start_ps || start_ps >= interval.start_ps);
}

/* How much of a span lies inside the interval. */
static inline int64_t interval_overlap(struct interval interval, int64_t start_ps, int64_t end_ps)
{
    return MAX(0, MIN(end_ps, interval.end_ps) - MAX(start_ps, interval.start_ps));
}

/* Finds the last of `count` intervals that starts at or before `time_ps`, and returns its position if it holds that
 * time, or else -1. The intervals ascend by start, and are members of an array's items, `stride` bytes apart. */
static inline ptrdiff_t intervals_find(const struct interval *first, size_t count, size_t stride, int64_t time_ps)
{
    const struct interval *found = NULL;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct interval *interval = (const struct interval *)((const char *)first + middle * stride);
        if (interval->start_ps <= time_ps) {
            found = interval;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && time_ps < found->end_ps ? (ptrdiff_t)low - 1 : -1;
}

/* intervals_find() over a vector of structs that each have an interval named `window`. */
#define VEC_FIND_INTERVAL(vec, time_ps)                                                                                \
    ((vec).count ? intervals_find(&(vec).items->window, (vec).count, sizeof *(vec).items, (time_ps)) : -1)

/* A union of intervals. Its items ascend and do not overlap, which the functions below rely on and preserve. */
typedef VEC(struct interval) interval_list;

/* Turns intervals in any order into a union, in place. Intervals that touch become one, and instants are kept. */
void intervals_merge(interval_list *intervals);

/* Adds a span that starts no earlier than the last one added. An instant adds nothing. */
static inline void intervals_append(struct pool *pool, interval_list *intervals, int64_t start_ps, int64_t end_ps)
{
    if (intervals->count && start_ps <= VEC_LAST(*intervals).end_ps)
        VEC_LAST(*intervals).end_ps = MAX(VEC_LAST(*intervals).end_ps, end_ps);
    else if (end_ps > start_ps)
        VEC_PUSH(pool, *intervals, (struct interval){start_ps, end_ps});
}

/* The time that is in both `a` and `b`. */
interval_list intervals_intersect(struct pool *pool, interval_list a, interval_list b);

/* The time that is in `a` and not in `b`. */
interval_list intervals_subtract(struct pool *pool, interval_list a, interval_list b);

/* How much of `window` the intervals cover. The cost follows the number of intervals that touch the window. */
int64_t intervals_length_within(interval_list intervals, struct interval window);

/* A union with running totals, for callers that ask about many windows: each answer takes two searches, however many
 * intervals the window holds. */
struct interval_index {
    interval_list intervals;
    int64_t *lengths_before_ps; /* for each interval, the total length of the earlier ones */
};

/* The index refers to the items of `intervals`, so they must not change afterwards. */
struct interval_index interval_index_new(struct pool *pool, interval_list intervals);

/* Gives the same answer as intervals_length_within(). */
int64_t interval_index_length_within(const struct interval_index *index, struct interval window);
