#include "processing/analysis/power/tracks.h"

#include "processing/derive/readings.h"

/* The gauges that are drawn. */
static const char *const names[GAUGE_COUNT] = {[GAUGE_POWER] = "Power (W)",
                                               [GAUGE_TEMPERATURE] = "Temperature (°C)",
                                               [GAUGE_MEMORY_TEMPERATURE] = "Memory temperature (°C)",
                                               [GAUGE_CLOCK] = "Clock (MHz)",
                                               [GAUGE_MEMORY_CLOCK] = "Memory clock (MHz)",
                                               [GAUGE_THROTTLE] = "Throttled"};

const struct track *power_track(struct pool *pool, const struct session *session, const struct placed_meter *placed,
                                enum gauge gauge)
{
    const struct readings *readings = &placed->meter->gauges[gauge];
    if (!placed->member || !placed->member->host || !names[gauge])
        return NULL;
    if (readings->source && gauge != GAUGE_THROTTLE)
        return readings->source;
    struct span capture = {-placed->shift_ns, session->duration_ps / 1000 + 1 - placed->shift_ns};
    struct readings cut = readings_cut(pool, readings, capture, placed->shift_ns);
    cut.count -= cut.count && cut.times_ns[cut.count - 1] > session->duration_ps / 1000;
    bool has_any = false;
    for (size_t i = 0; i < cut.count; i++) {
        cut.times_ns[i] = cut.times_ns[i] * 1000 - placed->member->offset_ps;
        cut.values[i] = gauge == GAUGE_THROTTLE && cut.values[i] > 0 ? 1 : cut.values[i];
        has_any |= gauge != GAUGE_THROTTLE || cut.values[i] > 0;
    }
    if (!has_any)
        return NULL;
    struct track *track = NEW(pool, struct track);
    *track = (struct track){.name = names[gauge],
                            .process = placed->process,
                            .label_table = placed->member->host->labels,
                            .role = ROLE_COUNTER,
                            .derived = true,
                            .is_logged = true,
                            .number = placed->number * GAUGE_COUNT + gauge,
                            .count = cut.count,
                            .starts = cut.times_ns,
                            .values = cut.values,
                            .pool = pool};
    return track;
}

const struct track *power_find_track(struct pool *pool, const struct session *session,
                                     const struct power_placement *placement, const struct session_host *member,
                                     size_t number)
{
    VEC_EACH (placed, placement->meters)
        if (placed->member == member && placed->number == number / GAUGE_COUNT) {
            const struct track *track = power_track(pool, session, placed, (enum gauge)(number % GAUGE_COUNT));
            return track && track->is_logged ? track : NULL;
        }
    return NULL;
}

bool scope_has_meter(const struct selection *selection, const struct placed_meter *placed)
{
    if (selection->device && (!placed->device || !selection_has_device(selection, placed->device)))
        return false;
    VEC_EACH (member, selection->hosts)
        if (*member == placed->member)
            return true;
    return false;
}

void power_add_tracks(struct pool *pool, const struct selection *selection, const struct power_placement *placement,
                      track_list *tracks)
{
    VEC_EACH (placed, placement->meters) {
        if (!scope_has_meter(selection, placed))
            continue;
        for (int gauge = 0; gauge < GAUGE_COUNT; gauge++) {
            const struct track *track = power_track(pool, selection->session, placed, (enum gauge)gauge);
            if (track && track->is_logged)
                VEC_PUSH(pool, *tracks, (struct session_track){placed->member, track});
        }
    }
}
