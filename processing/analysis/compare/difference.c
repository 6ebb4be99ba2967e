#include "processing/analysis/compare/difference.h"

#include "processing/analysis/compare/faults.h"

const char *share_text(struct pool *pool, double share)
{
    if (!isfinite(share))
        return isnan(share) ? "-" : "any rise";
    return share == 0 ? "0%"
                      : text_format(pool, "%+.*f%%", fabs(share) < 0.00995 ? 2 : fabs(share) < 0.9995, 100 * share);
}

const char *share_interval_text(struct pool *pool, struct change change)
{
    if (isnan(change.share_low))
        return "";
    return text_format(pool, "%s to %s", share_text(pool, change.share_low), share_text(pool, change.share_high));
}

static const char *summarise(struct pool *pool, const struct run_difference *difference)
{
    struct change wall = difference->wall;
    if (isnan(wall.share))
        return "Step times cannot be compared: a run has neither steps nor work on a device.";
    const char *times = text_format(pool, "A step takes %s against the baseline's %s: %s",
                                    text_duration(pool, 1000 * difference->run->steps.wall.estimate.mean),
                                    text_duration(pool, 1000 * difference->baseline->steps.wall.estimate.mean),
                                    share_text(pool, wall.share));
    if (steps_are_unlike(difference->baseline, difference->run))
        return text_format(pool, "%s. These are not the same kind of step, so that shows nothing.", times);
    if (isnan(wall.share_low))
        return text_format(pool, "%s. One step gives no interval, so this may be noise.", times);
    struct change device = difference->device;
    const char *outcome = wall.low > 0    ? "It is slower."
                          : wall.high < 0 ? "It is faster."
                                          : "That is within the noise.";
    if (wall.low <= 0 && wall.high >= 0 && (device.share_low > 0 || device.share_high < 0))
        outcome = text_format(pool, "That is within the noise, but the device's time in a step did change: %s (%s).",
                              share_text(pool, device.share), share_interval_text(pool, device));
    return text_format(pool, "%s (95%% interval %s). %s", times, share_interval_text(pool, wall), outcome);
}

static void compare_environments(struct pool *pool, struct run_difference *difference)
{
    const property_list *before = &difference->baseline->environment, *after = &difference->run->environment;
    VEC_EACH (property, *before) {
        const char *value = property_get(after, property->key);
        if (!text_is(value, property->value))
            VEC_PUSH(pool, difference->environment, (struct property_change){property->key, property->value, value});
    }
    VEC_EACH (property, *after)
        if (!*property_get(before, property->key))
            VEC_PUSH(pool, difference->environment, (struct property_change){property->key, "", property->value});
}

/* A measured peak is never compared with a planned one. Plans are used only if a run lacks a measurement. */
static void compare_memory(struct run_difference *difference)
{
    const double *before = difference->baseline->figures, *after = difference->run->figures;
    bool is_planned = isnan(before[RUN_PEAK_BYTES] + after[RUN_PEAK_BYTES]) &&
                      !isnan(before[RUN_PLANNED_BYTES] + after[RUN_PLANNED_BYTES]);
    difference->baseline_peak_bytes = before[is_planned ? RUN_PLANNED_BYTES : RUN_PEAK_BYTES];
    difference->peak_bytes = after[is_planned ? RUN_PLANNED_BYTES : RUN_PEAK_BYTES];
    difference->baseline_is_lower_bound = !is_planned && before[RUN_PEAK_IS_LOWER_BOUND] > 0;
    difference->peak_is_lower_bound = !is_planned && after[RUN_PEAK_IS_LOWER_BOUND] > 0;
    double change_bytes = difference->peak_bytes - difference->baseline_peak_bytes;
    difference->change_low_bytes = difference->baseline_is_lower_bound ? NAN : change_bytes;
    difference->change_high_bytes = difference->peak_is_lower_bound ? NAN : change_bytes;
    difference->change_bytes =
        difference->baseline_is_lower_bound || difference->peak_is_lower_bound ? NAN : change_bytes;
    bool is_known = !isnan(difference->baseline_peak_bytes) || !isnan(difference->peak_bytes);
    difference->memory_source = is_planned ? "planned" : is_known ? "measured" : NULL;
}

static void add_notes(struct pool *pool, struct run_difference *difference)
{
    const struct run_stats *before = difference->baseline, *after = difference->run;
    struct host_change host = difference->host;
    if (host.run)
        VEC_PUSH(pool, difference->notes,
                 text_format(pool,
                             "The step time is a mean over hosts that do not keep pace with each other. A step of %s "
                             "takes %s against %s: %s (%s).",
                             host.run->label, text_duration(pool, 1000 * host.run->step.mean),
                             text_duration(pool, 1000 * host.baseline->step.mean), share_text(pool, host.change.share),
                             share_interval_text(pool, host.change)));
    double share = after->steps.mean_with_outliers_ns / before->steps.mean_with_outliers_ns - 1;
    if (fabs(share - difference->wall.share) > 0.01)
        VEC_PUSH(pool, difference->notes,
                 text_format(pool, "With the outliers of both runs, the change is %s.", share_text(pool, share)));
    const char *tracing = framework_costs_note(&before->framework, &after->framework);
    if (tracing)
        VEC_PUSH(pool, difference->notes, tracing);
    if (before->device_count != after->device_count)
        VEC_PUSH(pool, difference->notes,
                 "The runs differ in their number of devices. Op times are those of one device.");
}

struct run_difference *compare_runs(struct pool *pool, const struct run_stats *baseline, const struct run_stats *run)
{
    struct run_difference *difference = NEW(pool, struct run_difference);
    *difference = (struct run_difference){
        .baseline = baseline,
        .run = run,
        .faults = faults_between(pool, baseline, run),
        .wall = change_between(baseline->steps.wall.estimate, run->steps.wall.estimate),
        .device = change_between(baseline->steps.device.estimate, run->steps.device.estimate),
        .prefill = change_between(baseline->prefill.wall.estimate, run->prefill.wall.estimate),
        .decode = change_between(baseline->decode.wall.estimate, run->decode.wall.estimate),
    };
    for (size_t i = 0; i < SPLIT_COUNT; i++)
        difference->split[i] = change_between(baseline->steps.split[i], run->steps.split[i]);
    struct change wall = difference->wall;
    difference->host = host_paces_compare(baseline->host_paces, run->host_paces, wall);
    difference->verdict = isnan(wall.share_low) || steps_are_unlike(baseline, run) ? "unknown"
                          : wall.low > 0                                           ? "slower"
                          : wall.high < 0                                          ? "faster"
                                                                                   : "same";
    difference->summary = summarise(pool, difference);
    compare_memory(difference);
    compare_environments(pool, difference);
    add_notes(pool, difference);
    return difference;
}
