#include "processing/analysis/time/active_means.h"

struct active_means active_means_of(const struct time_breakdown *breakdown)
{
    struct active_means means = {0};
    bool any_computes = false;
    VEC_EACH (device, breakdown->devices)
        any_computes |= device->whole.parts_ps[PART_COMPUTE] > 0;
    VEC_EACH (device, breakdown->devices) {
        if (!device->host->device_count || !device_sets_pace(device) ||
            (any_computes && device->whole.parts_ps[PART_COMPUTE] <= 0))
            continue;
        means.device_count++;
        means.has_untimed_loss |= device->has_untimed_loss;
        if (!means.least_busy || device->active.busy_ps < means.least_busy->active.busy_ps)
            means.least_busy = device;
        means.active_ps += device->active_ps;
        means.busy_ps += device->active.busy_ps;
        for (int part = 0; part < PART_COUNT; part++)
            means.parts_ps[part] += device->active.parts_ps[part];
    }
    if (means.device_count == 0 || means.active_ps < (wide_t)means.device_count)
        return (struct active_means){0};
    means.active_ps /= means.device_count;
    means.busy_ps /= means.device_count;
    for (int part = 0; part < PART_COUNT; part++)
        means.parts_ps[part] /= means.device_count;
    return means;
}
