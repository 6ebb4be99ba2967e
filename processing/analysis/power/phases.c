#include "processing/analysis/power/phases.h"

#include <math.h>

#include "processing/analysis/ceilings/ceilings.h"
#include "processing/analysis/time/sweep.h"
#include "processing/semantics/device/power_names.h"

enum { LEAST_READINGS = 5 };

#define PURE_SHARE 0.9

/* Returns the least time that any device that the meter may measure spends in each part of each window. */
static struct time_split *sweep_candidates(struct pool *pool, const struct aligned_meter *aligned,
                                           interval_list windows)
{
    const struct host *host = aligned->member->host;
    struct time_split *least = NEW_ARRAY(pool, struct time_split, windows.count);
    for (size_t at = 0; at < MAX(aligned->candidates.count, 1); at++) {
        const struct device *device =
            aligned->device ? aligned->device
                            : &host_devices(host)->all.items[aligned->candidates.items[at].device->number];
        interval_list gaps = {0};
        const struct time_split *splits =
            sweep_device(pool, host, device, windows.items, windows.count, (struct interval){0}, &gaps);
        for (size_t i = 0; i < windows.count; i++)
            for (int part = PART_COMPUTE; part <= PART_COMMUNICATION; part++)
                least[i].parts_ps[part] =
                    at ? MIN(least[i].parts_ps[part], splits[i].parts_ps[part]) : splits[i].parts_ps[part];
    }
    return least;
}

void power_measure_phases(struct pool *pool, struct meter_row *row)
{
    const struct aligned_meter *aligned = row->aligned;
    const struct readings *power = &aligned->meter->gauges[GAUGE_POWER];
    bool has_phases = aligned->device || (aligned->candidates.count && meter_is_of_one_host(aligned));
    if (!has_phases || !power->count) {
        row->phases_unavailable =
            isnan(row->peak_w) ? "It has no power readings." : "It is not paired with a device of a capture.";
        return;
    }
    struct pool *scratch = pool_new(pool);
    int64_t start_ns = meter_time_ns(aligned, row->start_ps), end_ns = meter_time_ns(aligned, row->end_ps);
    int64_t offset_ps = aligned->member->offset_ps;
    struct interval whole = {(int64_t)row->start_ps - offset_ps, (int64_t)row->end_ps - offset_ps};
    /* A reading that is the mean of the last second lies within a phase only if that whole second does. */
    const struct device *device = aligned->device ? aligned->device : aligned->candidates.items[0].device;
    bool is_smoothed = power_column_is_smoothed(row->power_column, process_device_spec(device->process).capability);
    interval_list windows = {0};
    VEC(double) values = {0};
    for (size_t at = readings_at(power, start_ns) + 1; at + 1 < power->count && power->times_ns[at + 1] <= end_ns;
         at++) {
        int64_t from_ns = MIN(power->times_ns[at - 1], power->times_ns[at] - (is_smoothed ? SECOND_NS : 0));
        if (from_ns < start_ns || isnan(power->values[at - 1] + power->values[at]))
            continue;
        VEC_PUSH(scratch, windows,
                 (struct interval){(from_ns + aligned->shift_ns) * 1000 - offset_ps,
                                   (power->times_ns[at + 1] + aligned->shift_ns) * 1000 - offset_ps});
        VEC_PUSH(scratch, values, power->values[at]);
    }
    VEC_PUSH(scratch, windows, whole);
    const struct time_split *splits = sweep_candidates(scratch, aligned, windows);
    double *means[] = {[PART_COMPUTE] = &row->compute_w, [PART_COMMUNICATION] = &row->communication_w};
    for (int part = PART_COMPUTE; part <= PART_COMMUNICATION; part++) {
        double sum = 0;
        size_t count = 0;
        for (size_t i = 0; i < values.count; i++) {
            double length_ps = (double)(windows.items[i].end_ps - windows.items[i].start_ps);
            if (length_ps > 0 && (double)splits[i].parts_ps[part] >= PURE_SHARE * length_ps) {
                sum += values.items[i];
                count++;
            }
        }
        *means[part] = count >= LEAST_READINGS ? sum / (double)count : NAN;
    }
    if (!splits[values.count].parts_ps[PART_COMMUNICATION])
        row->phases_unavailable = aligned->device
                                      ? "The device has no communication that compute does not hide."
                                      : "A device that it may measure has no communication that compute does not hide.";
    else if (isnan(row->compute_w + row->communication_w) && is_smoothed)
        row->phases_unavailable = "Readings of power.draw are means of the last second on this GPU, and the phases are "
                                  "shorter. Log power.draw.instant too.";
    else if (isnan(row->compute_w + row->communication_w))
        row->phases_unavailable =
            text_format(pool, "Readings %s apart are too coarse: fewer than %d lie well within %s.",
                        text_duration(pool, (double)power->interval_ns * 1000), LEAST_READINGS,
                        isnan(row->communication_w) ? "communication" : "compute");
    pool_free(scratch);
}
