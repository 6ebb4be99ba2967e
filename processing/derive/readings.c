#include "processing/derive/readings.h"

#include <math.h>

struct reading_figures readings_measure(const struct readings *readings, struct span span)
{
    struct reading_figures figures = {.least = NAN, .most = NAN};
    double sum = 0, weighted = 0;
    for (size_t at = readings_at(readings, span.start_ns); at < readings->count && readings->times_ns[at] < span.end_ns;
         at++) {
        double value = readings->values[at];
        int64_t held_ns = readings_held_ns(readings, at, span);
        bool is_within = readings->times_ns[at] >= span.start_ns;
        if (isnan(value) || (!is_within && !held_ns))
            continue;
        figures.least = fmin(figures.least, value);
        figures.most = fmax(figures.most, value);
        figures.covered_ns += held_ns;
        figures.count += is_within;
        weighted += value * (double)held_ns;
        sum += value;
    }
    figures.integral = weighted / 1e9;
    figures.mean = figures.covered_ns ? weighted / (double)figures.covered_ns
                   : figures.count    ? sum / (double)figures.count
                                      : NAN;
    if (figures.least == figures.most)
        figures.mean = figures.least;
    return figures;
}

struct readings readings_cut(struct pool *pool, const struct readings *readings, struct span span, int64_t shift_ns)
{
    struct readings cut = {.interval_ns = readings->interval_ns};
    size_t at = readings_at(readings, span.start_ns);
    for (; at < readings->count && readings->times_ns[at] < span.end_ns; at++)
        if (cut.count || !isnan(readings->values[at]))
            readings_add(pool, &cut, MAX(readings->times_ns[at], span.start_ns) + shift_ns, readings->values[at]);
    if (cut.count && !isnan(cut.values[cut.count - 1]))
        readings_add(pool, &cut, span.end_ns + shift_ns, NAN);
    return cut;
}

struct readings readings_combine(struct pool *pool, const struct readings *parts, size_t count, bool as_sets)
{
    if (count == 1)
        return *parts;
    struct pool *scratch = pool_new(pool);
    struct readings halves[] = {readings_combine(scratch, parts, count / 2, as_sets),
                                readings_combine(scratch, parts + count / 2, count - count / 2, as_sets)};
    struct readings both = {.interval_ns = MAX(halves[0].interval_ns, halves[1].interval_ns)};
    size_t next[2] = {0};
    double values[] = {NAN, NAN};
    while (next[0] < halves[0].count || next[1] < halves[1].count) {
        int64_t time_ns = INT64_MAX;
        for (int i = 0; i < 2; i++)
            time_ns = next[i] < halves[i].count ? MIN(time_ns, halves[i].times_ns[next[i]]) : time_ns;
        for (int i = 0; i < 2; i++)
            if (next[i] < halves[i].count && halves[i].times_ns[next[i]] == time_ns)
                values[i] = halves[i].values[next[i]++];
        double sum = values[0] + values[1];
        if (!isnan(sum) || (both.count && !isnan(both.values[both.count - 1])))
            readings_add(pool, &both, time_ns,
                         as_sets && !isnan(sum) ? (double)((int)values[0] | (int)values[1]) : sum);
    }
    pool_free(scratch);
    return both;
}
