#include "processing/analysis/compare/walk.h"

#include "processing/derive/steps.h"
#include "processing/model/cursor.h"

static void add_work(struct walk *walk, const struct op_site *site, const struct label *label, size_t batch,
                     double time_ns, bool is_new_run)
{
    uint32_t *place = &walk->places[work_number(walk, site, label)];
    if (UNLIKELY(!*place)) {
        VEC_PUSH(walk->scratch, walk->works, (struct work){.site = site});
        for (size_t i = 0; i < walk->batch_count; i++)
            VEC_PUSH(walk->scratch, walk->sums_ns, 0);
        *place = (uint32_t)walk->works.count;
    }
    walk->works.items[*place - 1].label = label;
    walk->works.items[*place - 1].runs += is_new_run;
    walk->sums_ns.items[(*place - 1) * walk->batch_count + batch] += time_ns;
}

/* The last kept step that starts no later than `time_ps`, or else the first. */
static size_t window_at(struct walk *walk, int64_t time_ps)
{
    const struct batch_window *windows = walk->windows.items;
    if (interval_touches(windows[walk->last].window, time_ps, time_ps))
        return walk->last;
    size_t low = walk->last + 1;
    if (low + 1 < walk->windows.count && windows[low].window.start_ps <= time_ps &&
        time_ps < windows[low + 1].window.start_ps)
        return walk->last = low;
    low = 0;
    for (size_t high = walk->windows.count, half; (half = (high - low) / 2);)
        *(windows[low + half].window.start_ps <= time_ps ? &low : &high) = low + half;
    return walk->last = low;
}

/* An event's time is shared between the steps that it overlaps. It counts as a run in the one that holds its middle. */
static void add_event(struct walk *walk, const struct op_site *site, struct event event, int64_t time_ps,
                      bool is_new_run)
{
    int64_t start_ps = event.start_ps, length_ps = event_duration(event);
    int64_t end_ps = start_ps + length_ps, middle_ps = start_ps + length_ps / 2;
    const struct batch_window *end = walk->windows.items + walk->windows.count;
    for (const struct batch_window *step = &walk->windows.items[window_at(walk, start_ps)];
         step < end && step->window.start_ps <= end_ps; step++) {
        if (!interval_touches(step->window, start_ps, end_ps))
            continue;
        int64_t inside_ps = interval_overlap(step->window, start_ps, end_ps);
        double share = inside_ps < length_ps ? (double)inside_ps / (double)length_ps : 1;
        add_work(walk, site, event.label, step->batch, share * (double)time_ps / 1e3,
                 is_new_run && interval_touches(step->window, middle_ps, middle_ps));
    }
}

static void add_nested_op(void *context, const struct op_run *run)
{
    if (run->site)
        add_event(context, run->site, event_get(run->event), run->self_ps, true);
}

void walk_ops(struct walk *walk)
{
    struct walk own = *walk; /* shares no cache line with its neighbours */
    runs_visit(own.scratch, &own.part, add_nested_op, &own);
    *walk = own;
}

/* Work that was launched within a step counts there whole. */
static void add_launched(struct walk *walk, const struct op_site *site, struct event event, int64_t launch_ps,
                         bool is_new_run)
{
    const struct batch_window *step = &walk->windows.items[window_at(walk, launch_ps)];
    if (!interval_touches(step->window, launch_ps, launch_ps))
        return;
    int64_t start_ps = event.start_ps, length_ps = event_duration(event);
    add_work(walk, site, event.label, step->batch, (double)length_ps / 1e3, is_new_run);
    if (!site)
        return;
    int64_t late_ps = start_ps + length_ps - MAX(start_ps, VEC_LAST(walk->windows).window.end_ps);
    walk->launched_ns += (double)length_ps / 1e3;
    walk->late_ns += (double)MAX(late_ps, 0) / 1e3;
}

/* The number of a stream's events that were queued before recording began: those ahead of the first with a launch.
 * Where launches are missing throughout, it is 0. */
static uint32_t count_backlog(const struct attribution *attribution, const struct track *track)
{
    EACH_EVENT (event, events_of(track, ANY_TRAITS))
        if (attribution_launch(attribution, event.ref))
            return event.ref.index;
    return 0;
}

/* The host runs ahead of the device, so where the host marks the steps, work counts in the step that launched it.
 * Without a launch, or with one between two steps, it counts where it ran. */
void walk_stream(struct walk *walk, const struct track *track, bool *is_run_seen, bool has_steps)
{
    const struct attribution *attribution = host_attribution(walk->part.member->host);
    const struct step_marks *marks = host_step_marks(walk->part.member->host);
    bool by_launch = has_steps && marks->all.count && !marks->device_timed && !marks->by_device;
    size_t first = by_launch ? count_backlog(attribution, track) : 0;
    EACH_EVENT (event, events_between(track, first, track->count, DEVICE_WORK_BITS)) {
        const struct op_site *site = attribution_site(attribution, event.ref);
        const struct run *run = attribution_run(attribution, event.ref);
        bool is_new_run = !run || !is_run_seen[run - attribution->runs.items];
        if (run)
            is_run_seen[run - attribution->runs.items] = true;
        const struct launch *launch = by_launch ? attribution_launch(attribution, event.ref) : NULL;
        int64_t launch_ps = launch ? event_get(launch->event).start_ps : 0;
        if (launch && (launch_ps < marks->all.items[0].window.start_ps || step_marks_find(marks, launch_ps) >= 0)) {
            if (site)
                add_launched(walk, site, event, launch_ps, is_new_run);
            if (event.label->kind == KIND_KERNEL)
                add_launched(walk, NULL, event, launch_ps, true);
            continue;
        }
        if (site)
            add_event(walk, site, event, event_duration(event), is_new_run);
        if (event.label->kind == KIND_KERNEL)
            add_event(walk, NULL, event, event_duration(event), true);
    }
}
