#include "processing/analysis/time/active_means.h"

/* Without the gaps of all of a host's devices, the idle time of none can be explained. */
static bool host_has_untimed_loss(const struct host_time_breakdown *host)
{
    for (size_t i = 0; i < host->device_count; i++)
        if (host->devices[i].has_untimed_loss && device_sets_pace(&host->devices[i]))
            return true;
    return false;
}

struct active_means active_means_of(const struct time_breakdown *breakdown)
{
    struct active_means means = {0};
    const struct host_time_breakdown *host = NULL;
    bool any_computes = false, is_lossy = false;
    VEC_EACH (device, breakdown->devices)
        any_computes |= device->whole.parts_ps[PART_COMPUTE] > 0;
    VEC_EACH (device, breakdown->devices) {
        if (!device->host->device_count || !device_sets_pace(device) ||
            (any_computes && device->whole.parts_ps[PART_COMPUTE] <= 0))
            continue;
        means.device_count++;
        is_lossy = device->host == host ? is_lossy : host_has_untimed_loss(device->host);
        host = device->host;
        means.has_untimed_loss |= is_lossy;
        if (!means.least_busy || device->active.busy_ps < means.least_busy->active.busy_ps)
            means.least_busy = device;
        means.active_ps += device->active_ps;
        means.busy_ps += device->active.busy_ps;
        for (int part = 0; part < PART_COUNT; part++)
            means.parts_ps[is_lossy && part == PART_OTHER_IDLE ? PART_UNRECORDED : part] +=
                device->active.parts_ps[part];
    }
    if (means.device_count == 0 || means.active_ps < (wide_t)means.device_count)
        return (struct active_means){0};
    means.active_ps /= means.device_count;
    means.busy_ps /= means.device_count;
    for (int part = 0; part < PART_COUNT; part++)
        means.parts_ps[part] /= means.device_count;
    return means;
}
