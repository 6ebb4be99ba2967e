#include "processing/analysis/power/meter_row.h"

#include <math.h>

#include "processing/derive/readings.h"

static bool is_timed(const struct aligned_meter *aligned)
{
    return !aligned->log || aligned->log->file.log->clock != LOG_UNTIMED;
}

/* Readings without times all have the same weight in the mean, and cover no time. */
static struct reading_stats measure(const struct aligned_meter *aligned, enum gauge gauge, struct interval_ns range)
{
    const struct readings *readings = &aligned->meter->gauges[gauge];
    struct reading_stats stats = readings_measure(readings, range);
    if (is_timed(aligned) || !stats.count)
        return stats;
    double sum = 0;
    for (size_t i = 0; i < stats.count; i++)
        sum += readings->values[i];
    stats.mean = sum / (double)stats.count;
    stats.covered_ns = 0;
    return stats;
}

static void add_throttling(struct pool *pool, struct meter_row *row, struct interval_ns range)
{
    static const char *const causes[] = {"power", "thermal", "hardware", "unstated", "at_limit"};
    const struct readings *states = &row->aligned->meter->gauges[GAUGE_THROTTLE];
    struct {
        double ns, clocked_ns, cycles;
    } sums[2] = {0};
    for (size_t at = readings_at(states, range.start_ns); at < states->count && states->times_ns[at] < range.end_ns;
         at++) {
        int64_t held_ns = readings_held_ns(states, at, range), start_ns = MAX(states->times_ns[at], range.start_ns);
        if (isnan(states->values[at]) || (!held_ns && states->times_ns[at] < range.start_ns))
            continue;
        bool is_throttled = states->values[at] > 0;
        struct reading_stats clock = readings_measure(&row->aligned->meter->gauges[GAUGE_CLOCK],
                                                      (struct interval_ns){start_ns, start_ns + held_ns});
        row->throttles |= (unsigned)states->values[at];
        sums[is_throttled].ns += (double)held_ns;
        sums[is_throttled].clocked_ns += (double)clock.covered_ns;
        sums[is_throttled].cycles += clock.integral * 1e9;
    }
    struct buffer names = {.pool = pool};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (row->throttles >> i & 1)
            buffer_add_format(&names, "%s%s", names.size ? " " : "", causes[i]);
    row->throttle_causes = buffer_text(&names);
    double known_ns = is_timed(row->aligned) ? sums[0].ns + sums[1].ns : 0;
    row->throttled_ps = known_ns > 0 ? (wide_t)(int64_t)sums[1].ns * 1000 : TIME_UNKNOWN;
    row->throttled_share = known_ns > 0 ? sums[1].ns / known_ns : NAN;
    row->unthrottled_mhz = sums[0].clocked_ns > 0 ? sums[0].cycles / sums[0].clocked_ns : NAN;
    row->throttled_mhz = sums[1].clocked_ns > 0 ? sums[1].cycles / sums[1].clocked_ns : NAN;
}

struct meter_row power_measure_meter(struct pool *pool, const struct aligned_meter *aligned, struct interval window)
{
    const struct meter *meter = aligned->meter;
    struct interval_ns range = ALL_TIME_NS;
    if (aligned->member)
        range = (struct interval_ns){meter_time_ns(aligned, window.start_ps), meter_time_ns(aligned, window.end_ps)};
    struct reading_stats power = measure(aligned, GAUGE_POWER, range),
                         heat = measure(aligned, GAUGE_TEMPERATURE, range);
    struct reading_stats clock = measure(aligned, GAUGE_CLOCK, range);
    int64_t interval_ns = 0;
    for (int gauge = 0; gauge < GAUGE_COUNT && !interval_ns && is_timed(aligned); gauge++)
        interval_ns = meter->gauges[gauge].interval_ns;
    size_t count = meter->gauges[GAUGE_POWER].count ? power.count : MAX(heat.count, clock.count);
    struct meter_row row = {
        .aligned = aligned,
        .name = *meter->name || !aligned->log ? meter->name : aligned->log->file.name,
        .log = aligned->log ? aligned->log->file.name : NULL,
        .host = *meter->machine && !aligned->device ? meter->machine
                : aligned->member                   ? aligned->member->name
                                                    : NULL,
        .device = aligned->device ? aligned->device->name : NULL,
        .model = *meter->model || !aligned->device ? meter->model : aligned->device->model,
        .status = log_status_name(aligned->log ? aligned->log->status : LOG_PLACED),
        .power_column = meter->power_column,
        .count = (int64_t)count,
        .start_ps = aligned->member ? window.start_ps : TIME_UNKNOWN,
        .end_ps = aligned->member ? window.end_ps : TIME_UNKNOWN,
        .interval_ps = interval_ns ? (wide_t)interval_ns * 1000 : TIME_UNKNOWN,
        .covered_ps = interval_ns || aligned->member ? (wide_t)power.covered_ns * 1000 : TIME_UNKNOWN,
        .mean_w = power.mean,
        .min_w = power.least,
        .peak_w = power.most,
        .swing_w = interval_ns || count > 1 ? power.most - power.least : NAN,
        .limit_w = measure(aligned, GAUGE_POWER_LIMIT, range).most,
        .energy_j = power.covered_ns ? power.integral : NAN,
        .energy_per_step_j = NAN,
        .compute_w = NAN,
        .communication_w = NAN,
        .mean_c = heat.mean,
        .min_c = heat.least,
        .peak_c = heat.most,
        .swing_c = interval_ns || count > 1 ? heat.most - heat.least : NAN,
        .memory_peak_c = measure(aligned, GAUGE_MEMORY_TEMPERATURE, range).most,
        .mean_mhz = clock.mean,
        .min_mhz = clock.least,
        .max_mhz = clock.most,
        .memory_mean_mhz = measure(aligned, GAUGE_MEMORY_CLOCK, range).mean,
    };
    add_throttling(pool, &row, range);
    return row;
}
