#include "processing/derive/cost/spans.h"

#include "processing/derive/cost/overhang.h"
#include "processing/derive/nesting.h"

/* The run whose cost covers this one, or NULL. */
static const struct run *bearer_of(const struct attribution *attribution, const struct run *run)
{
    if (run && run->bearer)
        run = &attribution->runs.items[run->bearer - 1];
    return run && cost_is_known(run->site->cost) ? run : NULL;
}

static const struct run *bearer_at(const struct attribution *attribution, const struct track *track, uint32_t index)
{
    return bearer_of(attribution, attribution_run(attribution, (struct event_ref){track, index}));
}

/* By run. A run may have kernels on several devices. */
static double *time_runs(struct pool *scratch, const struct host *host, const struct attribution *attribution)
{
    double *times_ps = NEW_ARRAY(scratch, double, attribution->runs.count);
    VEC_EACH (track, host->tracks)
        for (uint32_t i = 0; (*track)->role == ROLE_STREAM && i < (*track)->count; i++) {
            const struct run *run = bearer_at(attribution, *track, i);
            if (run)
                times_ps[run - attribution->runs.items] += (double)track_duration(*track, i);
        }
    return times_ps;
}

static void visit_stream(const struct attribution *attribution, const struct track *track, const double *times_ps,
                         struct interval window, cost_span_fn *visit, void *context)
{
    for (uint32_t i = 0; i < track->count && track->starts[i] < window.end_ps; i++) {
        const struct run *run = bearer_at(attribution, track, i);
        if (run && track_duration(track, i) > 0 && interval_touches(window, track->starts[i], track_end(track, i)))
            visit(context,
                  &(struct cost_span){run->site, track->starts[i], track_end(track, i),
                                      (double)track_duration(track, i) / times_ps[run - attribution->runs.items], 0,
                                      track_label(track, i)->activity == ACTIVITY_COMPUTE});
    }
}

static void visit_ops(struct pool *scratch, const struct host *host, const struct device *device,
                      const struct track *track, struct interval window, cost_span_fn *visit, void *context)
{
    const struct attribution *attribution = host_attribution(host);
    const struct overhangs *overhangs = host_overhangs(host);
    struct map started = {0}; /* by transfer */
    struct opening {
        int64_t start_ps, drift_ps;
    };
    int64_t drift_ps = 0; /* of the ops so far. A loop's repeats that of its body. */
    for (uint32_t i = 0; i < track->count; i++) {
        const struct op_site *site = attribution_site(attribution, (struct event_ref){track, i});
        struct opening opening = {track->starts[i], drift_ps};
        if (site && site->activity != ACTIVITY_CONTROL)
            drift_ps = MAX(MIN(drift_ps + track_drift(track, i), TIME_LIMIT_PS), -TIME_LIMIT_PS);
        if (!site || !cost_is_known(site->cost) || site->activity == ACTIVITY_CONTROL ||
            !device_runs(device, track_label(track, i)))
            continue;
        if (site->cost->phase == PHASE_START) {
            struct map_slot *slot = map_claim(scratch, &started, hash_text(site->program_id, site->cost->transfer));
            slot->pointer = slot->pointer ? slot->pointer : NEW(scratch, struct opening);
            *(struct opening *)slot->pointer = opening;
            continue;
        }
        if (site->cost->phase == PHASE_DONE) {
            const struct opening *start = map_get_pointer(&started, hash_text(site->program_id, site->cost->transfer));
            opening = start ? *start : opening;
        }
        int64_t end_ps = track_end(track, i) + overhang_ps(overhangs, (struct event_ref){track, i});
        if (interval_touches(window, opening.start_ps, end_ps))
            visit(context, &(struct cost_span){site, opening.start_ps, end_ps, 1, drift_ps - opening.drift_ps,
                                               site->activity == ACTIVITY_COMPUTE});
    }
}

void cost_spans_visit(struct pool *scratch, const struct host *host, const struct device *device,
                      struct interval window, cost_span_fn *visit, void *context)
{
    const struct attribution *attribution = host_attribution(host);
    struct pool *pool = pool_new(scratch);
    const double *times_ps = NULL;
    VEC_EACH (track, device->tracks)
        if ((*track)->role == ROLE_STREAM) {
            times_ps = times_ps ? times_ps : time_runs(pool, host, attribution);
            visit_stream(attribution, *track, times_ps, window, visit, context);
        } else {
            visit_ops(pool, host, device, *track, window, visit, context);
        }
    pool_free(pool);
}

/* The time of an operator on the CPU, with that of its parts. Runs are in the order of their events. */
static int64_t time_with_parts(const struct attribution *attribution, const struct run *run)
{
    const struct track *track = run->event.track;
    int64_t time_ps = nesting_self_time(run->event), end_ps = track_end(track, run->event.index);
    for (uint32_t i = run->event.index + 1; i < track->count && track->starts[i] < end_ps; i++)
        if (bearer_at(attribution, track, i) == run)
            time_ps = saturating_add(time_ps, nesting_self_time((struct event_ref){track, i}));
    return time_ps;
}

struct costed_run costed_run_of(const struct host *host, struct event_ref event)
{
    const struct attribution *attribution = host_attribution(host);
    const struct run *own = attribution_run(attribution, event), *run = bearer_of(attribution, own);
    const struct op_site *site = run ? run->site : own ? NULL : attribution_site(attribution, event);
    struct costed_run found = {.site = site && cost_is_known(site->cost) ? site : NULL};
    VEC_EACH (device, host_devices(host)->all)
        VEC_EACH (each, device->tracks) {
            const struct track *track = *each;
            if (found.site && track == event.track && track->role != ROLE_STREAM &&
                device_runs(device, track_label(track, event.index))) {
                found.device = device;
                found.time_ps = run ? time_with_parts(attribution, run)
                                    : track_duration(track, event.index) + track_drift(track, event.index) +
                                          overhang_ps(host_overhangs(host), event);
            }
            for (uint32_t i = 0; run && track->role == ROLE_STREAM && i < track->count; i++)
                if (bearer_at(attribution, track, i) == run) {
                    found.device = device;
                    found.time_ps = saturating_add(found.time_ps, track_duration(track, i));
                }
        }
    return found;
}
