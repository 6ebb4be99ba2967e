#include "processing/derive/cost_spans/cost_spans.h"

#include "processing/derive/cost_spans/host_transfers.h"
#include "processing/derive/device_work.h"
#include "processing/derive/inner_ops.h"
#include "processing/derive/nesting.h"
#include "processing/semantics/hlo/line.h"

/* Returns the run whose known cost covers `run`, which may be `run` itself, or else NULL. */
static const struct attributed_run *cost_owner_of(const struct attribution *attribution,
                                                  const struct attributed_run *run)
{
    if (run && run->cost_owner)
        run = &attribution->runs.items[run->cost_owner - 1];
    return run && cost_is_known(run->site->cost) ? run : NULL;
}

static const struct attributed_run *cost_owner_at(const struct attribution *attribution, struct event event)
{
    return cost_owner_of(attribution, attribution_run(attribution, event.ref));
}

/* Sums the time of each run's kernels, on all devices. The result is indexed by run. */
static double *time_runs(struct pool *scratch, const struct host *host, const struct attribution *attribution)
{
    double *times_ps = NEW_ARRAY(scratch, double, attribution->runs.count);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_STREAM)
            EACH_EVENT (event, events_of(*track, ANY_TRAITS)) {
                const struct attributed_run *run = cost_owner_at(attribution, event);
                if (run)
                    times_ps[run - attribution->runs.items] += (double)event_duration(event);
            }
    return times_ps;
}

static void visit_stream(const struct attribution *attribution, const struct track *track, const double *times_ps,
                         struct interval window, cost_span_fn *visit, void *context)
{
    EACH_EVENT (event, events_touching(track, window, ANY_TRAITS)) {
        const struct attributed_run *run = cost_owner_at(attribution, event);
        if (run && event_duration(event) > 0)
            visit(context, &(struct cost_span){run->site, event.start_ps, event.end_ps,
                                               (double)event_duration(event) / times_ps[run - attribution->runs.items],
                                               0, event.label->activity == ACTIVITY_COMPUTE});
    }
}

/* `directions` caches the answer by site, plus 1, because parsing a line of HLO is slow. */
static bool copies_to_host(struct pool *scratch, struct map *directions, const struct op_site *site)
{
    struct map_slot *slot = map_claim(scratch, directions, (uintptr_t)site);
    if (!slot->value) {
        const char *long_name = site->label->facts[FACT_LONG_NAME];
        slot->value =
            1 + (hlo_line_parse(*long_name ? long_name : site->label->name).result.level_bytes[LEVEL_HOST] > 0);
    }
    return slot->value > 1;
}

/* A drifting clock can squeeze several ops into one instant. The track then has the longest of them first, although
 * that op ran last. This cursor gives that op after the others. */
struct op_order_cursor {
    struct event_cursor events;
    struct event delayed; /* without a label if there is none */
};

HOT_INLINE bool op_order_cursor_next(struct op_order_cursor *cursor, struct event *event)
{
    if (UNLIKELY(cursor->delayed.label)) {
        if (event_cursor_next_start(&cursor->events) == cursor->delayed.start_ps)
            return event_cursor_next(&cursor->events, event);
        *event = cursor->delayed;
        cursor->delayed.label = NULL;
        return true;
    }
    if (!event_cursor_next(&cursor->events, event))
        return false;
    if (event_cursor_next_start(&cursor->events) != event->start_ps || event_duration(*event) == 0)
        return true;
    cursor->delayed = *event;
    return event_cursor_next(&cursor->events, event);
}

static void visit_ops(struct pool *scratch, const struct host *host, const struct device *device,
                      const struct track *track, struct interval window, cost_span_fn *visit, void *context)
{
    const struct attribution *attribution = host_attribution(host);
    struct work_rules rules = device_work_rules(device);
    struct map started = {0}; /* the struct track_instant of the latest start of each transfer */
    struct map directions = {0};
    host_transfers to_host = {0}, to_device = {0};
    int64_t drift_ps = 0; /* summed so far, without loops, which repeat the drift of their bodies */
    uint64_t order = 0;
    struct op_order_cursor cursor = {.events = events_of(track, ANY_TRAITS)};
    for (struct event event; op_order_cursor_next(&cursor, &event); order += 2) {
        const struct op_site *site = attribution_site_of(attribution, event);
        if (!site || op_holds_ops(attribution, site, event))
            continue;
        struct track_instant begin = {order, event.start_ps, drift_ps};
        drift_ps = drift_add(drift_ps, event_drift(event));
        if (!cost_is_known(site->cost) || !device_runs(device, event.label) || !work_includes(rules, event))
            continue;
        if (site->cost->phase == ASYNC_START) {
            struct map_slot *slot = map_claim(scratch, &started, hash_text(site->program_id, site->cost->transfer));
            slot->pointer = slot->pointer ? slot->pointer : NEW(scratch, struct track_instant);
            *(struct track_instant *)slot->pointer = begin;
            continue;
        }
        struct track_instant end = {begin.order + 1, work_end_ps(rules, event), drift_ps};
        const struct track_instant *start =
            site->cost->phase == ASYNC_DONE
                ? map_get_pointer(&started, hash_text(site->program_id, site->cost->transfer))
                : NULL;
        begin = start ? *start : begin;
        if (start && site->cost->level_bytes[LEVEL_HOST] > 0) {
            host_transfers *way = copies_to_host(scratch, &directions, site) ? &to_host : &to_device;
            VEC_PUSH(scratch, *way, (struct host_transfer){site, begin, end});
        } else if (interval_touches(window, begin.time_ps, end.time_ps)) {
            visit(context, &(struct cost_span){site, begin.time_ps, end.time_ps, 1, drift_ps - begin.drift_ps,
                                               site->activity == ACTIVITY_COMPUTE});
        }
    }
    host_transfers_visit(to_host, window, visit, context);
    host_transfers_visit(to_device, window, visit, context);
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

/* Returns the self time of an operator on the CPU, plus that of the operators inside it that its cost covers. */
static int64_t time_with_parts(const struct attribution *attribution, const struct attributed_run *run)
{
    const struct track *track = run->event.track;
    int64_t time_ps = nesting_self_time(run->event), end_ps = event_get(run->event).end_ps;
    EACH_EVENT (event, events_between(track, run->event.index + 1, track_count_before(track, end_ps), ANY_TRAITS))
        if (cost_owner_at(attribution, event) == run)
            time_ps = saturating_add(time_ps, nesting_self_time(event.ref));
    return time_ps;
}

struct costed_run costed_run_of(const struct host *host, struct event_ref ref)
{
    const struct attribution *attribution = host_attribution(host);
    const struct attributed_run *own = attribution_run(attribution, ref), *run = cost_owner_of(attribution, own);
    const struct op_site *site = run ? run->site : own ? NULL : attribution_site(attribution, ref);
    struct costed_run found = {.site = site && cost_is_known(site->cost) ? site : NULL};
    VEC_EACH (device, host_devices(host)->all)
        VEC_EACH (each, device->tracks) {
            const struct track *track = *each;
            if (found.site && track == ref.track && track->role != ROLE_STREAM &&
                device_runs(device, event_get(ref).label)) {
                struct event event = event_get(ref);
                found.device = device;
                found.time_ps =
                    run ? time_with_parts(attribution, run)
                        : work_end_ps(device_work_rules(device), event) - event.start_ps + event_drift(event);
            }
            if (!run || track->role != ROLE_STREAM)
                continue;
            EACH_EVENT (event, events_of(track, ANY_TRAITS))
                if (cost_owner_at(attribution, event) == run) {
                    found.device = device;
                    found.time_ps = saturating_add(found.time_ps, event_duration(event));
                }
        }
    return found;
}
