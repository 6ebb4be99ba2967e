#include "processing/findings/power.h"

#include <math.h>

#include "processing/analysis/power/meter_row.h"
#include "processing/model/power/readings.h"

#define LEAST_THROTTLED_SHARE 0.05
#define LEAST_CLOCK_LOSS 0.01

static struct finding describe_throttling(struct pool *pool, const struct meter_row *row, double top_mhz,
                                          size_t device_count)
{
    bool is_hot = row->throttles & THROTTLE_THERMAL, is_capped = row->throttles & THROTTLE_POWER;
    bool is_at_limit = row->throttles == THROTTLE_AT_LIMIT;
    const char *subject = row->device
                              ? text_shorten(pool, row->device, 60)
                              : text_format(pool, "The device that %s calls %s", text_shorten(pool, row->log, 60),
                                            text_shorten(pool, row->name, 60));
    struct buffer text = {.pool = pool};
    buffer_add_format(&text, "%s was %s%s for %.0f%% of the measured time", subject,
                      is_at_limit ? "at its power limit" : "throttled",
                      is_hot && is_capped ? " by heat and by its power limit"
                      : is_hot            ? " by heat"
                      : is_capped         ? " by its power limit"
                                          : "",
                      100 * row->throttled_share);
    if (row->throttled_mhz < top_mhz)
        buffer_add_format(&text, ", at %.0f MHz where it reaches %.0f MHz", row->throttled_mhz, top_mhz);
    if (device_count > 1)
        buffer_add_format(&text, ". It is the worst of %zu such devices", device_count);
    buffer_add_char(&text, '.');
    const char *advice = is_hot ? "Check the cooling, and compare its temperature with that of the other devices."
                         : is_capped || is_at_limit
                             ? "Raise the power limit if it is below the default. Otherwise judge the ops against the "
                               "lower clock, not the published peak."
                             : "Look at its temperature and power at those times.";
    return (struct finding){
        .text = buffer_text(&text), .next_step = advice, .link = {.view = "power", .plotted = row->id}};
}

/* Reports the device that loses the most time to a lowered clock. */
bool check_throttling(struct finding_context *context, struct finding *finding)
{
    struct pool *pool = context->pool;
    const struct overview *overview = context->overview;
    struct meter_row worst = {0};
    double worst_ps = 0, worst_top_mhz = NAN;
    struct map devices = {0};
    VEC_EACH (aligned, context->power->meters) {
        if (!aligned->meter->gauges[GAUGE_THROTTLE].count || !meter_measures_selection(aligned, overview->selection))
            continue;
        struct meter_row row = power_measure_meter(pool, aligned, overview->active);
        if (!(row.throttled_share >= LEAST_THROTTLED_SHARE))
            continue;
        /* Without readings of the clock, all of the throttled time is at stake. */
        const struct meter *meter = aligned->meter;
        double top_mhz = meter->totals ? meter->totals->gauges[GAUGE_CLOCK].most
                                       : readings_measure(&meter->gauges[GAUGE_CLOCK], ALL_TIME_NS).most;
        double loss = row.throttled_mhz < top_mhz ? 1 - row.throttled_mhz / top_mhz : 0;
        bool is_unknown = isnan(row.throttled_mhz);
        if (!is_unknown && loss < LEAST_CLOCK_LOSS &&
            (row.throttles == THROTTLE_AT_LIMIT || !isnan(row.unthrottled_mhz)))
            continue;
        double stake_ps = (double)row.throttled_ps * (loss < LEAST_CLOCK_LOSS ? 1 : loss);
        map_number(pool, &devices, (uintptr_t)meter_counted_device(aligned));
        if (stake_ps > worst_ps) {
            worst = row;
            worst_ps = stake_ps;
            worst_top_mhz = top_mhz;
        }
    }
    if (!worst.aligned)
        return false;
    *finding = describe_throttling(pool, &worst, worst_top_mhz, devices.count);
    finding->at_stake_ps = (wide_t)llround(worst_ps / 1000) * 1000;
    finding->share = MIN(worst_ps / (double)(overview->active.end_ps - overview->active.start_ps), 1);
    return true;
}
