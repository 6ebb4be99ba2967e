/* meter_row.c - the figures of one meter. */
#include <math.h>

#include "processing/analysis/power/figures.h"
#include "processing/derive/readings.h"

static bool is_timed(const struct placed_meter *placed)
{
    return !placed->log || placed->log->file.log->clock != LOG_UNTIMED;
}

/* Readings without times count the same. */
static struct reading_figures measure(const struct placed_meter *placed, enum gauge gauge, struct span span)
{
    const struct readings *readings = &placed->meter->gauges[gauge];
    struct reading_figures figures = readings_measure(readings, span);
    if (is_timed(placed) || !figures.count)
        return figures;
    double sum = 0;
    for (size_t i = 0; i < figures.count; i++)
        sum += readings->values[i];
    figures.mean = sum / (double)figures.count;
    figures.covered_ns = 0;
    return figures;
}

static void add_throttling(struct pool *pool, struct meter_row *row, struct span span)
{
    static const char *const causes[] = {"power", "thermal", "hardware", "unstated", "at_limit"};
    const struct readings *states = &row->placed->meter->gauges[GAUGE_THROTTLE];
    struct {
        double ns, clocked_ns, cycles;
    } sums[2] = {0};
    for (size_t at = readings_at(states, span.start_ns); at < states->count && states->times_ns[at] < span.end_ns;
         at++) {
        int64_t held_ns = readings_held_ns(states, at, span), start_ns = MAX(states->times_ns[at], span.start_ns);
        if (isnan(states->values[at]) || (!held_ns && states->times_ns[at] < span.start_ns))
            continue;
        bool is_throttled = states->values[at] > 0;
        struct reading_figures clock =
            readings_measure(&row->placed->meter->gauges[GAUGE_CLOCK], (struct span){start_ns, start_ns + held_ns});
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
    double known_ns = is_timed(row->placed) ? sums[0].ns + sums[1].ns : 0;
    row->throttled_ps = known_ns > 0 ? (wide_t)(int64_t)sums[1].ns * 1000 : TIME_UNKNOWN;
    row->throttled_share = known_ns > 0 ? sums[1].ns / known_ns : NAN;
    row->unthrottled_mhz = sums[0].clocked_ns > 0 ? sums[0].cycles / sums[0].clocked_ns : NAN;
    row->throttled_mhz = sums[1].clocked_ns > 0 ? sums[1].cycles / sums[1].clocked_ns : NAN;
}

struct meter_row power_measure_meter(struct pool *pool, const struct placed_meter *placed, struct interval window)
{
    const struct meter *meter = placed->meter;
    struct span span = ALL_TIME;
    if (placed->member)
        span = (struct span){meter_time_ns(placed, window.start_ps), meter_time_ns(placed, window.end_ps)};
    struct reading_figures power = measure(placed, GAUGE_POWER, span), heat = measure(placed, GAUGE_TEMPERATURE, span);
    struct reading_figures clock = measure(placed, GAUGE_CLOCK, span);
    int64_t interval_ns = 0;
    for (int gauge = 0; gauge < GAUGE_COUNT && !interval_ns && is_timed(placed); gauge++)
        interval_ns = meter->gauges[gauge].interval_ns;
    size_t count = meter->gauges[GAUGE_POWER].count ? power.count : MAX(heat.count, clock.count);
    struct meter_row row = {
        .placed = placed,
        .name = *meter->name || !placed->log ? meter->name : placed->log->file.name,
        .log = placed->log ? placed->log->file.name : NULL,
        .host = *meter->machine && !placed->device ? meter->machine
                : placed->member                   ? placed->member->name
                                                   : NULL,
        .device = placed->device ? placed->device->name : NULL,
        .model = *meter->model || !placed->device ? meter->model : placed->device->model,
        .status = log_status_name(placed->log ? placed->log->status : LOG_PLACED),
        .power_column = meter->power_column,
        .count = (int64_t)count,
        .start_ps = placed->member ? window.start_ps : TIME_UNKNOWN,
        .end_ps = placed->member ? window.end_ps : TIME_UNKNOWN,
        .interval_ps = interval_ns ? (wide_t)interval_ns * 1000 : TIME_UNKNOWN,
        .covered_ps = interval_ns || placed->member ? (wide_t)power.covered_ns * 1000 : TIME_UNKNOWN,
        .mean_w = power.mean,
        .min_w = power.least,
        .peak_w = power.most,
        .swing_w = interval_ns || count > 1 ? power.most - power.least : NAN,
        .limit_w = measure(placed, GAUGE_POWER_LIMIT, span).most,
        .energy_j = power.covered_ns ? power.integral : NAN,
        .energy_per_step_j = NAN,
        .compute_w = NAN,
        .communication_w = NAN,
        .mean_c = heat.mean,
        .min_c = heat.least,
        .peak_c = heat.most,
        .swing_c = interval_ns || count > 1 ? heat.most - heat.least : NAN,
        .memory_peak_c = measure(placed, GAUGE_MEMORY_TEMPERATURE, span).most,
        .mean_mhz = clock.mean,
        .min_mhz = clock.least,
        .max_mhz = clock.most,
        .memory_mean_mhz = measure(placed, GAUGE_MEMORY_CLOCK, span).mean,
    };
    add_throttling(pool, &row, span);
    return row;
}
