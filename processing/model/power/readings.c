#include "processing/model/power/readings.h"

#include <math.h>

struct reading_stats readings_measure(const struct readings *readings, struct interval_ns range)
{
    struct reading_stats stats = {.least = NAN, .most = NAN};
    double weighted = 0;
    for (size_t at = readings_at(readings, range.start_ns);
         at < readings->count && readings->times_ns[at] < range.end_ns; at++) {
        double value = readings->values[at];
        int64_t held_ns = readings_held_ns(readings, at, range);
        bool is_within = readings->times_ns[at] >= range.start_ns;
        if (isnan(value) || (!is_within && !held_ns))
            continue;
        stats.least = fmin(stats.least, value);
        stats.most = fmax(stats.most, value);
        stats.covered_ns += held_ns;
        stats.count += is_within;
        weighted += value * (double)held_ns;
        stats.sum += value;
    }
    stats.integral = weighted / 1e9;
    stats.mean = stats.covered_ns ? weighted / (double)stats.covered_ns
                 : stats.count    ? stats.sum / (double)stats.count
                                  : NAN;
    if (stats.least == stats.most)
        stats.mean = stats.least;
    return stats;
}

void reading_stats_add(struct reading_stats *stats, struct reading_stats other)
{
    if (!stats->count) {
        *stats = other;
        return;
    }
    stats->integral += other.integral;
    stats->sum += other.sum;
    stats->covered_ns += other.covered_ns;
    stats->count += other.count;
    stats->least = fmin(stats->least, other.least);
    stats->most = fmax(stats->most, other.most);
    stats->mean = stats->least == stats->most ? stats->least
                  : stats->covered_ns         ? stats->integral * 1e9 / (double)stats->covered_ns
                                              : stats->sum / (double)stats->count;
}

void readings_measure_throttling(const struct meter *meter, struct interval_ns range, struct throttle_stats *stats)
{
    const struct readings *states = &meter->gauges[GAUGE_THROTTLE];
    for (size_t at = readings_at(states, range.start_ns); at < states->count && states->times_ns[at] < range.end_ns;
         at++) {
        int64_t held_ns = readings_held_ns(states, at, range), start_ns = MAX(states->times_ns[at], range.start_ns);
        if (isnan(states->values[at]) || (!held_ns && states->times_ns[at] < range.start_ns))
            continue;
        struct clocked_time *time = states->values[at] > 0 ? &stats->throttled : &stats->unthrottled;
        struct reading_stats clock =
            readings_measure(&meter->gauges[GAUGE_CLOCK], (struct interval_ns){start_ns, start_ns + held_ns});
        stats->causes |= (unsigned)states->values[at];
        time->ns += (double)held_ns;
        time->clocked_ns += (double)clock.covered_ns;
        time->cycles += clock.integral * 1e9;
    }
}

struct readings readings_slice(struct pool *pool, const struct readings *readings, struct interval_ns range,
                               int64_t shift_ns)
{
    struct readings slice = {.interval_ns = readings->interval_ns};
    size_t at = readings_at(readings, range.start_ns);
    for (; at < readings->count && readings->times_ns[at] < range.end_ns; at++)
        if (slice.count || !isnan(readings->values[at]))
            readings_add(pool, &slice, MAX(readings->times_ns[at], range.start_ns) + shift_ns, readings->values[at]);
    if (slice.count && !isnan(slice.values[slice.count - 1]))
        readings_add(pool, &slice, range.end_ns + shift_ns, NAN);
    return slice;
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
