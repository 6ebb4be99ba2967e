#include "processing/model/tiles/counter_index.h"

#include <math.h>

enum { FANOUT_BITS = 5, FANOUT = 1 << FANOUT_BITS, COUNTER_LEVELS = 6 };

/* An element of level L covers FANOUT^(L+1) samples. The samples after the last full element have none. */
struct counter_index {
    struct value_range *levels[COUNTER_LEVELS];
};

HOT_INLINE void widen(struct value_range *range, struct value_range part)
{
    range->least = MIN(part.least, range->least);
    range->greatest = MAX(part.greatest, range->greatest);
}

HOT_INLINE struct value_range range_of_sample(const struct track *counter, size_t index)
{
    double value = track_sample_value(counter, index);
    return (struct value_range){value, value};
}

static void *build_index(struct pool *pool, const void *context)
{
    const struct track *counter = context;
    struct counter_index *index = NEW(pool, struct counter_index);
    for (size_t level = 0, count = counter->count; level < COUNTER_LEVELS && (count >>= FANOUT_BITS) > 0; level++) {
        index->levels[level] = NEW_ARRAY(pool, struct value_range, count);
        for (size_t i = 0; i < count; i++) {
            struct value_range range = {INFINITY, -INFINITY};
            for (size_t part = i * FANOUT; part < (i + 1) * FANOUT; part++)
                widen(&range, level ? index->levels[level - 1][part] : range_of_sample(counter, part));
            index->levels[level][i] = range;
        }
    }
    return index;
}

struct value_range counter_extremes(const struct track *counter, struct sample_range range)
{
    const struct counter_index *index =
        lazy_get((struct lazy *)&counter->tile_index, counter->pool, build_index, counter);
    struct value_range extremes = {INFINITY, -INFINITY};
    for (size_t at = range.from; at < range.to;) {
        struct value_range part = range_of_sample(counter, at);
        size_t taken = 1;
        for (size_t level = 0, size = FANOUT; level < COUNTER_LEVELS && !(at & (size - 1)) && at + size <= range.to;
             level++, size <<= FANOUT_BITS) {
            part = index->levels[level][at >> (FANOUT_BITS * (level + 1))];
            taken = size;
        }
        widen(&extremes, part);
        at += taken;
    }
    return extremes;
}
