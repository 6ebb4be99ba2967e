#include "processing/analysis/power/tracks.h"

#include "processing/aggregate/host_info.h"
#include "processing/model/power/readings.h"
#include "processing/model/track_builder.h"

/* Only the gauges that have a name here are drawn. */
static const char *const names[GAUGE_COUNT] = {[GAUGE_POWER] = "Power (W)",
                                               [GAUGE_TEMPERATURE] = "Temperature (°C)",
                                               [GAUGE_MEMORY_TEMPERATURE] = "Memory temperature (°C)",
                                               [GAUGE_CLOCK] = "Clock (MHz)",
                                               [GAUGE_MEMORY_CLOCK] = "Memory clock (MHz)",
                                               [GAUGE_THROTTLE] = "Throttled"};

struct aligned_meter meter_on_loaded_host(const struct aligned_meter *aligned)
{
    const struct session_host *member = aligned->member;
    struct aligned_meter loaded = *aligned;
    if (aligned->device) {
        loaded.device = &host_devices(member->host)->all.items[aligned->device->number];
        loaded.process = (struct process *)loaded.device->process;
    }
    for (size_t i = 0; !aligned->log && i < host_meters(member->host)->count; i++) {
        const struct capture_meter *own = &host_meters(member->host)->items[i];
        if (aligned->meter == &own->meter || (member->stored_info && i < member->stored_info->meters->count &&
                                              aligned->meter == &member->stored_info->meters->items[i].meter)) {
            loaded.meter = &own->meter;
            loaded.process = own->process;
        }
    }
    return loaded;
}

const struct track *power_track(struct pool *pool, const struct session *session, const struct aligned_meter *aligned,
                                enum gauge gauge)
{
    if (!aligned->member || !aligned->member->host || !names[gauge])
        return NULL;
    const struct aligned_meter loaded = meter_on_loaded_host(aligned);
    const struct readings *readings = &loaded.meter->gauges[gauge];
    if (readings->source && gauge != GAUGE_THROTTLE)
        return readings->source;
    struct interval_ns capture = {-aligned->shift_ns, session->duration_ps / 1000 + 1 - aligned->shift_ns};
    struct readings slice = readings_slice(pool, readings, capture, aligned->shift_ns);
    slice.count -= slice.count && slice.times_ns[slice.count - 1] > session->duration_ps / 1000;
    struct track *track = track_new(pool, aligned->member->host->labels, loaded.process, names[gauge], ROLE_COUNTER);
    track_allocate(track, slice.count, 0);
    bool has_any = false;
    for (size_t i = 0; i < slice.count; i++) {
        double value = gauge == GAUGE_THROTTLE && slice.values[i] > 0 ? 1 : slice.values[i];
        track_set_sample(track, i, slice.times_ns[i] * 1000 - aligned->member->offset_ps, value);
        has_any |= gauge != GAUGE_THROTTLE || value > 0;
    }
    pool_release(pool, slice.times_ns);
    pool_release(pool, slice.values);
    if (!has_any)
        return NULL;
    track->is_logged = true;
    track->number = aligned->number * GAUGE_COUNT + gauge;
    return track_finish(track);
}

const struct track *power_find_track(struct pool *pool, const struct session *session,
                                     const struct power_alignment *alignment, const struct session_host *member,
                                     size_t number)
{
    VEC_EACH (aligned, alignment->meters)
        if (aligned->member == member && aligned->number == number / GAUGE_COUNT) {
            const struct track *track = power_track(pool, session, aligned, (enum gauge)(number % GAUGE_COUNT));
            return track && track->is_logged ? track : NULL;
        }
    return NULL;
}

void power_add_tracks(struct pool *pool, const struct selection *selection, const struct power_alignment *alignment,
                      track_list *tracks)
{
    VEC_EACH (aligned, alignment->meters) {
        if (!selection_has_meter(selection, aligned))
            continue;
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
            const struct track *track = power_track(pool, selection->session, aligned, (enum gauge)gauge);
            if (track && track->is_logged)
                VEC_PUSH(pool, *tracks, (struct session_track){aligned->member, track});
        }
    }
}
