#include "processing/derive/steps/launched_work.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_work.h"
#include "processing/derive/program_runs.h"
#include "processing/derive/steps/program_launches.h"
#include "processing/derive/steps/work_order.h"

struct turn_work_builder {
    const struct step_finder *finder;
    int64_t *edges_ps; /* the start of each turn, and then the limit of the last */
    size_t turn_count;
    size_t slot;             /* the place in `out.turns` of the latest work, which the next work usually shares */
    int64_t first_launch_ps; /* the earliest known launch of any turn */
    struct launched_work out;
};

HOT_INLINE void add_work(struct turn_work_builder *builder, struct event event, int64_t launch_ps, bool is_on_busiest)
{
    int64_t time_ps = launch_ps == LAUNCH_UNKNOWN ? event.start_ps : launch_ps;
    if (time_ps >= builder->edges_ps[builder->turn_count] || event.end_ps > builder->finder->host->dense_last_ps)
        return;
    if (time_ps >= builder->edges_ps[builder->slot] ||
        (builder->slot && time_ps < builder->edges_ps[builder->slot - 1]))
        builder->slot = lower_bound(builder->edges_ps, builder->turn_count, time_ps + 1);
    struct turn_work *work = &builder->out.turns[builder->slot];
    work->any_end_ps = MAX(work->any_end_ps, event.end_ps);
    work->total_ps += event_duration(event);
    work->count++;
    if (launch_ps == LAUNCH_UNKNOWN)
        return;
    work->end_ps = MAX(work->end_ps, event.end_ps);
    if (builder->slot)
        builder->first_launch_ps = MIN(builder->first_launch_ps, launch_ps);
    if (is_on_busiest)
        work->start_ps = MIN(work->start_ps, event.start_ps);
}

static const struct track *busiest_stream(const struct device *device)
{
    if (device->tracks.count == 1)
        return device->tracks.items[0];
    const struct track *busiest = NULL;
    wide_t most_ps = -1;
    VEC_EACH (track, device->tracks) {
        wide_t total_ps = 0;
        EACH_EVENT (event, events_of(*track, ACTIVITY_BIT(ACTIVITY_COMPUTE)))
            total_ps += event_duration(event);
        busiest = total_ps > most_ps ? *track : busiest;
        most_ps = MAX(most_ps, total_ps);
    }
    return busiest;
}

/* Counts the events at the start of a stream that were queued before the capture began. They have no launch, and either
 * began before the loop or made the first event with a launch wait. A stream on which later events often lack a launch
 * too tells nothing. */
static size_t count_backlog(const struct attribution *attribution, const struct track *track, int64_t loop_start_ps)
{
    int64_t end_ps = INT64_MIN;
    EACH_EVENT (first, events_of(track, DEVICE_WORK_BITS)) {
        const struct launch *launch = attribution_launch(attribution, first.ref);
        if (!launch) {
            end_ps = MAX(end_ps, first.end_ps);
            continue;
        }
        if (first.ref.index == 0 ||
            (track->stats.first_ps >= loop_start_ps && end_ps <= event_get(launch->event).start_ps))
            return 0;
        size_t unknown = 0;
        EACH_EVENT (later, events_between(track, first.ref.index, track->count, DEVICE_WORK_BITS))
            unknown += !attribution_launch(attribution, later.ref);
        return unknown * 20 <= track->count - first.ref.index ? first.ref.index : 0;
    }
    return 0;
}

static void add_streams(struct turn_work_builder *builder, const struct device *device)
{
    const struct attribution *attribution = host_attribution(builder->finder->host);
    const struct track *busiest = busiest_stream(device);
    VEC_EACH (track, device->tracks) {
        size_t backlog = count_backlog(attribution, *track, builder->edges_ps[0]);
        EACH_EVENT (event, events_of(*track, DEVICE_WORK_BITS)) {
            const struct launch *launch = attribution_launch(attribution, event.ref);
            int64_t launch_ps = event.ref.index < backlog ? LAUNCH_BEFORE_CAPTURE : LAUNCH_UNKNOWN;
            add_work(builder, event, launch ? event_get(launch->event).start_ps : launch_ps, *track == busiest);
            builder->out.is_recorded |= launch != NULL;
        }
    }
}

/* The runs ahead of the first one with a launch were queued before the capture began. */
static void add_runs(struct turn_work_builder *builder, const struct track *runs, struct program_launches launches)
{
    size_t first = 0;
    while (first < runs->count && launches.times_ps[first] == LAUNCH_UNKNOWN)
        first++;
    bool has_backlog = first < runs->count;
    EACH_EVENT (run, events_of(runs, ANY_TRAITS))
        add_work(builder, run,
                 has_backlog && run.ref.index < first ? LAUNCH_BEFORE_CAPTURE : launches.times_ps[run.ref.index], true);
    builder->out.is_recorded = launches.is_recorded;
    builder->out.is_lost = launches.is_lost;
}

/* Adds the work of the last few turns, and that which follows them up to `end_ps`. */
static void add_last_events(struct turn_work_builder *builder, const struct device *device, int64_t end_ps)
{
    size_t count = builder->turn_count;
    int64_t limit_ps = builder->edges_ps[count];
    struct interval last_turns = {builder->edges_ps[count - MIN(count, TURNS_ALWAYS_FILLED)], MAX(limit_ps, end_ps)};
    VEC_EACH (track, device->tracks)
        EACH_EVENT (event, events_starting_in(*track, last_turns, device->traits))
            add_work(builder, event, event.start_ps < limit_ps ? LAUNCH_UNKNOWN : builder->edges_ps[count - 1], false);
}

static void add_in_order(struct turn_work_builder *builder, const struct device *device, const struct track *thread,
                         const struct step_marks *turns)
{
    const struct track *busiest = busiest_stream(device);
    struct work_order order = work_order_find(builder->finder, device, busiest, thread, turns);
    builder->out.is_lost = order.is_lost;
    if (!order.firsts) {
        add_last_events(builder, device, order.last_end_ps);
        return;
    }
    for (size_t i = 0; i <= order.turn_count; i++)
        EACH_EVENT (event, events_between(busiest, i ? order.firsts[i - 1] : 0, order.firsts[i], device->traits))
            add_work(builder, event, i ? builder->edges_ps[i - 1] : LAUNCH_BEFORE_CAPTURE, true);
}

static bool has_launched_streams(const struct host *host, const struct device *device)
{
    bool has_tags = false;
    VEC_EACH (track, device->tracks)
        has_tags |= (*track)->role == ROLE_STREAM && track_has_tags(*track);
    return has_tags && host_attribution(host)->launches.count > 0;
}

/* Earlier work holds up the loop if the first launch has to wait for it, or if the loop's work follows it closely,
 * which shows that the host waited. */
static bool earlier_work_holds_up(const struct turn_work_builder *builder)
{
    const struct turn_work *turns = builder->out.turns;
    if (builder->first_launch_ps == INT64_MAX || turns[0].end_ps <= builder->edges_ps[0])
        return false;
    return turns[0].end_ps > builder->first_launch_ps ||
           builder->first_launch_ps - turns[0].end_ps <= (turns[0].end_ps - builder->edges_ps[0]) / 10;
}

struct launched_work launched_work_find(const struct step_finder *finder, const struct device *device,
                                        const struct track *thread, const struct step_marks *turns, int64_t limit_ps)
{
    size_t count = turns->all.count;
    struct turn_work_builder builder = {.finder = finder,
                                        .edges_ps = NEW_ARRAY(finder->scratch, int64_t, count + 1),
                                        .turn_count = count,
                                        .first_launch_ps = INT64_MAX,
                                        .out.turns = NEW_ARRAY(finder->scratch, struct turn_work, count + 1)};
    for (size_t i = 0; i <= count; i++) {
        builder.edges_ps[i] = i < count ? turns->all.items[i].window.start_ps : limit_ps;
        builder.out.turns[i] = TURN_WORK_NONE;
    }
    if (host_devices(finder->host)->runs_operators) {
        EACH_DEVICE_WORK (event, finder->scratch, device)
            add_work(&builder, event, LAUNCH_UNKNOWN, false);
    } else if (has_launched_streams(finder->host, device)) {
        add_streams(&builder, device);
    } else {
        const struct track *runs = device_program_runs(finder->host, device);
        if (runs)
            add_runs(&builder, runs, program_launches_find(finder, runs, thread, turns));
        else if (device->is_cpu)
            add_last_events(&builder, device, INT64_MIN);
        else
            add_in_order(&builder, device, thread, turns);
    }
    if (!earlier_work_holds_up(&builder))
        builder.out.turns[0] = TURN_WORK_NONE;
    return builder.out;
}
