#include "processing/analysis/timeline/curve.h"

#include "processing/model/cursor.h"

struct sample_range counter_samples_in(const struct track *counter, struct interval window, bool with_earlier)
{
    struct sample_range range = {track_count_before(counter, window.start_ps),
                                 track_count_before(counter, window.end_ps)};
    bool is_replaced = range.from < range.to && counter_point_at(counter, range.from).time_ps == window.start_ps;
    range.from -= with_earlier && range.from > 0 && !is_replaced;
    return range;
}

size_t counter_peak(const struct track *counter, struct sample_range range)
{
    double greatest = counter_extremes(counter, range).greatest;
    while (range.to - range.from > 1) {
        size_t middle = range.from + (range.to - range.from) / 2;
        if (counter_extremes(counter, (struct sample_range){range.from, middle}).greatest == greatest)
            range.to = middle;
        else
            range.from = middle;
    }
    return range.from;
}

sample_ranges counter_buckets(struct pool *pool, const struct track *counter, struct interval window, size_t buckets)
{
    sample_ranges ranges = {0};
    struct sample_range all = counter_samples_in(counter, window, false);
    if (all.from > 0)
        VEC_PUSH(pool, ranges, (struct sample_range){all.from - 1, all.from});
    wide_t length_ps = (wide_t)window.end_ps - window.start_ps;
    for (size_t at = all.from, next; at < all.to; at = next) {
        next = at + 1;
        if (all.to - all.from > buckets) {
            wide_t bucket = ((wide_t)counter_point_at(counter, at).time_ps - window.start_ps) * buckets / length_ps;
            int64_t edge_ps = (int64_t)(window.start_ps + ((bucket + 1) * length_ps + buckets - 1) / buckets);
            next = MIN(track_count_before(counter, edge_ps), all.to);
        }
        VEC_PUSH(pool, ranges, (struct sample_range){at, next});
    }
    return ranges;
}
