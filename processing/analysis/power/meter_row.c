#include "processing/analysis/power/meter_row.h"

#include <math.h>

#include "processing/model/power/readings.h"

static bool is_timed(const struct aligned_meter *aligned)
{
    return !aligned->log || aligned->log->file.log->clock != LOG_UNTIMED;
}

/* A meter that is not aligned with the capture is measured over its whole log. */
static struct reading_stats measure(const struct aligned_meter *aligned, enum gauge gauge, struct interval_ns range)
{
    const struct meter *meter = aligned->meter;
    return aligned->member ? readings_measure(&meter->gauges[gauge], range) : meter->totals->gauges[gauge];
}

static double mean_mhz(struct clocked_time time)
{
    return time.clocked_ns > 0 ? time.cycles / time.clocked_ns : NAN;
}

static void add_throttling(struct pool *pool, struct meter_row *row, struct interval_ns range)
{
    static const char *const causes[] = {"power", "thermal", "hardware", "unstated", "at_limit"};
    struct throttle_stats stats = {0};
    if (row->aligned->member)
        readings_measure_throttling(row->aligned->meter, range, &stats);
    else
        stats = row->aligned->meter->totals->throttling;
    row->throttles = stats.causes;
    struct buffer names = {.pool = pool};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (row->throttles >> i & 1)
            buffer_add_format(&names, "%s%s", names.size ? " " : "", causes[i]);
    row->throttle_causes = buffer_text(&names);
    double known_ns = is_timed(row->aligned) ? stats.unthrottled.ns + stats.throttled.ns : 0;
    row->throttled_ps = known_ns > 0 ? (wide_t)(int64_t)stats.throttled.ns * 1000 : TIME_UNKNOWN;
    row->throttled_share = known_ns > 0 ? stats.throttled.ns / known_ns : NAN;
    row->unthrottled_mhz = mean_mhz(stats.unthrottled);
    row->throttled_mhz = mean_mhz(stats.throttled);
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
        interval_ns = meter->totals ? meter->totals->intervals_ns[gauge] : meter->gauges[gauge].interval_ns;
    bool has_power = meter->totals ? meter->totals->gauges[GAUGE_POWER].count : meter->gauges[GAUGE_POWER].count;
    size_t count = has_power ? power.count : MAX(heat.count, clock.count);
    struct meter_row row = {
        .aligned = aligned,
        .id = power_meter_id(pool, aligned),
        .name = *meter->name || !aligned->log ? meter->name : aligned->log->file.name,
        .log = aligned->log ? aligned->log->file.name : NULL,
        .host = *meter->machine && !aligned->device                ? meter->machine
                : aligned->member && meter_is_of_one_host(aligned) ? aligned->member->name
                                                                   : NULL,
        .device = aligned->device ? aligned->device->name : NULL,
        .model = *meter->model || !aligned->device ? meter->model : aligned->device->model,
        .status = log_status_name(aligned->log ? aligned->log->status : LOG_PLACED),
        .power_column = meter->power_column,
        .count = (int64_t)count,
        .start_ps = aligned->member ? window.start_ps : TIME_UNKNOWN,
        .end_ps = aligned->member ? window.end_ps : TIME_UNKNOWN,
        .interval_ps = interval_ns ? (wide_t)interval_ns * 1000 : TIME_UNKNOWN,
        .covered_ps = power.covered_ns || aligned->member ? (wide_t)power.covered_ns * 1000 : TIME_UNKNOWN,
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
