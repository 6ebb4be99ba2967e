#include "processing/derive/op_runs.h"

#include "processing/derive/device_work.h"
#include "processing/derive/inner_ops.h"
#include "processing/derive/nesting.h"
#include "processing/derive/track_selection.h"

static void attribute_host(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct host *host = ((const struct selection *)context)->hosts.items[index]->host;
    host_attribution(host);
    host_devices(host);
}

run_parts op_runs_divide(struct pool *pool, const struct selection *selection, enum side side)
{
    parallel_for(selection->hosts.count, attribute_host, (void *)selection);
    run_parts parts = {0};
    VEC_EACH (member, selection->hosts) {
        VEC_PUSH(pool, parts, (struct run_part){selection, *member, NULL, side});
        VEC_EACH (device, host_devices((*member)->host)->all)
            if (side == SIDE_DEVICE && selection_has_device(selection, device))
                VEC_PUSH(pool, parts, (struct run_part){selection, *member, device, side});
    }
    return parts;
}

bool selection_has_host_ops(const struct selection *selection)
{
    VEC_EACH (member, selection->hosts)
        VEC_EACH (track, (*member)->host->tracks)
            if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & KIND_BIT(KIND_OPERATOR))
                return true;
    return false;
}

struct op_run_visitor {
    const struct run_part *part;
    const struct attribution *attribution;
    const struct device *device;
    const bool *is_wanted; /* by site number; NULL for all sites */
    run_fn *visit;
    void *context;
    struct track_selection selected;     /* of the current track */
    struct work_rules rules;             /* of the device */
    const struct interval_index *pauses; /* of the current thread: operators that start in them are left out */
};

HOT_INLINE void visit_nested(void *context, const struct nested_event *nested)
{
    const struct op_run_visitor *visitor = context;
    if (UNLIKELY(visitor->selected.has_phase) && !track_selection_holds_in_phase(&visitor->selected, nested->event))
        return;
    struct event_ref ref = nested->event.ref;
    const struct attributed_run *run = attribution_run(visitor->attribution, ref);
    const struct op_site *site = attribution_site_of(visitor->attribution, nested->event);
    int64_t whole_ps = event_duration(nested->event);
    visitor->visit(
        visitor->context,
        &(struct op_run){.site = site,
                         .holds_ops = op_holds_ops(visitor->attribution, site,
                                                   ref.track->role == ROLE_THREAD ? event_get(ref) : nested->event),
                         .event = ref,
                         .device = visitor->device,
                         .total_ps = nested->total_ps + nested->drift_ps,
                         .self_ps = MAX(nested->self_ps + nested->self_drift_ps, 0),
                         .fraction = nested->total_ps == whole_ps ? 1 : (double)nested->total_ps / (double)whole_ps,
                         .repeats = run && run->repeats});
}

/* Visits an event of a host thread, timed by its work instead of its own span. A loop keeps its self time, because work
 * that outlasts the loop's event is credited to the ops of its body. */
static void visit_on_thread(void *context, const struct nested_event *nested)
{
    const struct op_run_visitor *visitor = context;
    struct nested_event work = *nested;
    struct event *event = &work.event;
    if (!(visitor->device ? device_runs(visitor->device, event->label) : event->label->kind == KIND_OPERATOR) ||
        !work_includes(visitor->rules, *event))
        return;
    if (visitor->pauses && visitor->pauses->intervals.count) {
        if (pauses_hold(visitor->pauses, event->start_ps))
            return;
        struct interval inside = {MAX(event->start_ps, visitor->selected.window.start_ps),
                                  MIN(event->end_ps, visitor->selected.window.end_ps)};
        int64_t paused_ps = work.total_ps ? interval_index_length_within(visitor->pauses, inside) : 0;
        work.total_ps -= paused_ps;
        event->end_ps -= interval_index_length_within(visitor->pauses, event_interval(*event));
    } else {
        int64_t end_ps = work_end_ps(visitor->rules, *event);
        int64_t pool_ps = interval_overlap(visitor->selected.window, event->end_ps, end_ps);
        work.total_ps += pool_ps;
        work.self_ps += event->label->activity == ACTIVITY_CONTROL ? 0 : pool_ps;
        event->end_ps = end_ps;
    }
    visit_nested(context, &work);
}

static bool is_wanted_event(const struct op_run_visitor *visitor, struct event event, uint32_t traits)
{
    const struct op_site *site = attribution_site_of(visitor->attribution, event);
    return site && (!visitor->is_wanted || visitor->is_wanted[site->number]) && event.label->traits & traits;
}

static void visit_alone(struct op_run_visitor *visitor, struct event event)
{
    struct nested_event nested = nested_event_new(event, visitor->selected.window);
    (event.ref.track->role == ROLE_THREAD ? visit_on_thread : visit_nested)(visitor, &nested);
}

/* Visits the ops whose events are over before the window, but whose work in the thread pool reaches into it. */
static void visit_earlier_ops(struct op_run_visitor *visitor, const struct track *track, uint32_t traits)
{
    int64_t start_ps = visitor->selected.window.start_ps;
    EACH_EVENT (event, events_between(track, 0, track_count_before(track, start_ps), traits))
        if (event.end_ps <= start_ps && work_end_ps(visitor->rules, event) > start_ps &&
            is_wanted_event(visitor, event, traits))
            visit_alone(visitor, event);
}

static void visit_track(struct pool *scratch, struct op_run_visitor *visitor, const struct track *track,
                        uint32_t traits)
{
    visitor->selected = selection_on_track(visitor->part->selection, visitor->part->member, track);
    if (visitor->rules.pool_times)
        visit_earlier_ops(visitor, track, traits);
    if (visitor->is_wanted) {
        EACH_EVENT (event, events_touching(track, visitor->selected.window, ANY_TRAITS))
            if (is_wanted_event(visitor, event, traits))
                visit_alone(visitor, event);
    } else if (track->role == ROLE_THREAD) {
        /* A pause is walked too, so that it is taken off the self time of the operator around it. */
        uint32_t pauses = !visitor->pauses ? 0 : visitor->device ? PAUSE_BITS : ACTIVITY_BIT(ACTIVITY_COMPILE);
        nesting_walk(scratch, track, visitor->selected.window, traits | pauses, visit_on_thread, visitor);
    } else {
        nesting_walk(scratch, track, visitor->selected.window, traits, visit_nested, visitor);
    }
}

static void visit_collective_range(void *context, const struct nested_event *nested)
{
    const struct op_run_visitor *visitor = context;
    if (nested->event.label->kind == KIND_ANNOTATION && is_wanted_event(visitor, nested->event, ANY_TRAITS))
        visit_nested(context, nested);
}

/* Where the CPU stands in as the device, a collective is a range on a thread of the communication library. */
static void visit_cpu_collectives(struct pool *scratch, struct op_run_visitor *visitor, const struct host *host)
{
    uint32_t communicates = ACTIVITY_BIT(ACTIVITY_COMMUNICATION);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & communicates) {
            visitor->selected = selection_on_track(visitor->part->selection, visitor->part->member, *track);
            nesting_walk(scratch, *track, visitor->selected.window, communicates | KIND_BIT(KIND_OPERATOR),
                         visit_collective_range, visitor);
        }
}

/* The time of one run's kernels and copies. `whole_ps` ignores the window, and the other times lie within it. */
struct stream_time {
    int64_t total_ps, self_ps, whole_ps, communication_ps, copy_ps;
    const struct device *device; /* NULL if the run has no work in the selection */
};

/* Most operators launch nothing, and share the first item, which stays zero. */
struct stream_times {
    uint32_t *item_of; /* by run; NULL until a stream is met */
    struct stream_time *items;
    uint32_t count;
};

HOT_INLINE struct stream_time *claim_time(struct stream_times *times, size_t run)
{
    if (!times->item_of[run])
        times->item_of[run] = ++times->count;
    return &times->items[times->item_of[run]];
}

static void add_stream(const struct attribution *attribution, const struct device *device, const struct track *track,
                       struct track_selection selected, struct stream_times *times)
{
    const uint32_t *run_of = attribution->run_of[track->number];
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        if (!run_of[event.ref.index])
            continue;
        struct stream_time *time = claim_time(times, run_of[event.ref.index] - 1);
        time->whole_ps = saturating_add(time->whole_ps, event_duration(event));
        if (track_selection_holds(&selected, event)) {
            int64_t time_ps = interval_overlap(selected.window, event.start_ps, event.end_ps);
            enum activity activity = event.label->activity;
            time->self_ps = saturating_add(time->self_ps, time_ps);
            time->communication_ps =
                saturating_add(time->communication_ps, activity == ACTIVITY_COMMUNICATION ? time_ps : 0);
            time->copy_ps = saturating_add(time->copy_ps, activity == ACTIVITY_COPY ? time_ps : 0);
            time->device = device;
        }
    }
}

/* Sums the work on streams by run, adds each run's time to the operators around it, and visits the runs. An operator
 * that launched nothing still ran, so it is visited if it lies in the window, unless the compiler only traced it. */
static void visit_streams(struct pool *scratch, const struct run_part *part, const struct op_run_visitor *visitor)
{
    const struct attribution *attribution = visitor->attribution;
    struct stream_times times = {0};
    VEC_EACH (device, host_devices(part->member->host)->all)
        VEC_EACH (track, device->tracks)
            if ((*track)->role == ROLE_STREAM && selection_has_device(part->selection, device)) {
                if (!times.item_of)
                    times =
                        (struct stream_times){NEW_ARRAY(scratch, uint32_t, attribution->runs.count),
                                              NEW_ARRAY(scratch, struct stream_time, attribution->runs.count + 1), 0};
                add_stream(attribution, device, *track, selection_on_track(part->selection, part->member, *track),
                           &times);
            }
    if (!times.item_of)
        return;
    for (size_t i = attribution->runs.count; i-- > 0;) {
        if (!times.item_of[i])
            continue;
        struct stream_time *time = &times.items[times.item_of[i]];
        time->total_ps = saturating_add(time->total_ps, time->self_ps);
        if (!attribution->runs.items[i].parent)
            continue;
        struct stream_time *parent = claim_time(&times, attribution->runs.items[i].parent - 1);
        parent->total_ps = saturating_add(parent->total_ps, time->total_ps);
        parent->whole_ps = saturating_add(parent->whole_ps, time->whole_ps);
        parent->device = parent->device ? parent->device : time->device;
    }
    const struct operator_pauses *pauses = host_operator_pauses(part->member->host);
    const struct track *thread = NULL;
    struct track_selection on_thread = {0};
    for (size_t i = 0; i < attribution->runs.count; i++) {
        const struct attributed_run *run = &attribution->runs.items[i];
        const struct stream_time *time = &times.items[times.item_of[i]];

        if (run->on_host && run->event.track != thread) {
            thread = run->event.track;
            on_thread = selection_on_track(part->selection, part->member, thread);
        }
        /* TensorFlow names the op in each kernel, so visiting its operators on the host would count those runs
         * twice. */
        bool is_idle_operator = run->on_host && !part->selection->device && !*run->site->label->facts[FACT_LONG_NAME] &&
                                track_selection_holds(&on_thread, event_get(run->event));
        if (is_idle_operator && !time->device)
            is_idle_operator =
                !pauses_hold(&pauses->by_track[run->event.track->number].compiling, event_get(run->event).start_ps);
        if ((time->device || is_idle_operator) && (!visitor->is_wanted || visitor->is_wanted[run->site->number]))
            visitor->visit(
                visitor->context,
                &(struct op_run){.site = run->site,
                                 .event = run->event,
                                 .device = time->device,
                                 .total_ps = time->total_ps,
                                 .self_ps = time->self_ps,
                                 .communication_ps = time->communication_ps,
                                 .copy_ps = time->copy_ps,
                                 .on_streams = true,
                                 .holds_ops = run->site->activity == ACTIVITY_CONTROL,
                                 .fraction = time->whole_ps ? (double)time->total_ps / (double)time->whole_ps : 1,
                                 .repeats = run->repeats});
    }
}

void op_runs_visit_some(struct pool *pool, const struct run_part *part, const bool *is_wanted, run_fn *visit,
                        void *context)
{
    const struct host *host = part->member->host;
    struct pool *scratch = pool_new(pool);
    struct op_run_visitor visitor = {.part = part,
                                     .attribution = host_attribution(host),
                                     .device = part->device,
                                     .is_wanted = is_wanted,
                                     .visit = visit,
                                     .context = context};
    if (part->device) {
        visitor.rules = device_work_rules(part->device);
        VEC_EACH (track, part->device->tracks) {
            visitor.pauses = visitor.rules.pauses ? &visitor.rules.pauses->by_track[(*track)->number].all : NULL;
            if ((*track)->role != ROLE_STREAM)
                visit_track(scratch, &visitor, *track,
                            part->device->traits & ~(KIND_BIT(KIND_KERNEL) | KIND_BIT(KIND_COPY)));
        }
    } else if (part->side == SIDE_DEVICE) {
        visit_streams(scratch, part, &visitor);
    } else {
        VEC_EACH (track, host->tracks)
            if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & KIND_BIT(KIND_OPERATOR)) {
                visitor.pauses = &host_operator_pauses(host)->by_track[(*track)->number].compiling;
                visit_track(scratch, &visitor, *track, KIND_BIT(KIND_OPERATOR));
            }
    }
    if ((part->device || part->side == SIDE_HOST) && host_devices(host)->runs_operators)
        visit_cpu_collectives(scratch, &visitor, host);
    pool_free(scratch);
}

void op_runs_visit(struct pool *pool, const struct run_part *part, run_fn *visit, void *context)
{
    op_runs_visit_some(pool, part, NULL, visit, context);
}
