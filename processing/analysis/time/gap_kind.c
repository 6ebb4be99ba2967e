#include "processing/analysis/time/gap_kind.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_cursor.h"
#include "processing/semantics/host/launch_names.h"

/* An idle GPU starts a kernel about this long after its launch, so a kernel that starts no later was not held back. */
#define LAUNCH_LATENCY_PS ((int64_t)10000000)
/* A launch takes a few microseconds, and several times that under a profiler. */
#define SLOW_LAUNCH_PS ((int64_t)50000000)
/* A stream that pauses for longer than this between queued kernels is waiting for something. */
#define LONGEST_PAUSE_PS ((int64_t)30000000)

struct gap_classifier {
    const struct host *host;
    struct device tracks; /* stands for the tracks of all the devices */
    uint32_t work_traits;
    struct device_cursor cursor;
    track_vec programs; /* the devices' tracks of program runs */
};

struct gap_classifier *gap_classifier_new(struct pool *pool, const struct host_time_breakdown *breakdown)
{
    struct gap_classifier *classifier = NEW(pool, struct gap_classifier);
    *classifier = (struct gap_classifier){.host = breakdown->member->host, .tracks = {.traits = ANY_TRAITS}};
    bool has_cpu = false; /* CPU devices share their threads */
    for (size_t i = 0; i < breakdown->device_count; i++) {
        const struct device *device = breakdown->devices[i].device;
        if (device->is_cpu && has_cpu)
            continue;
        has_cpu |= device->is_cpu;
        classifier->work_traits |= device->traits;
        VEC_EACH (track, device->tracks)
            VEC_PUSH(pool, classifier->tracks.tracks, *track);
        const struct track *programs = process_track(classifier->host, device->process, ROLE_MODULES);
        if (programs && process_kind_is_tpu(device->process->kind))
            VEC_PUSH(pool, classifier->programs, programs);
    }
    classifier->cursor = device_cursor_new(pool, &classifier->tracks);
    return classifier;
}

static bool lies_in_program(const struct gap_classifier *classifier, struct interval gap)
{
    VEC_EACH (track, classifier->programs) {
        size_t before = track_count_before(*track, gap.start_ps + interval_length(gap) / 4 + 1);
        if (before && event_at(*track, before - 1).end_ps >= gap.end_ps - interval_length(gap) / 4)
            return true;
    }
    return false;
}

/* Whether earlier work on the same track came from the same launch, or from the same run of a program. */
static bool continues_run(struct event work)
{
    enum { MAX_SKIPPED = 4 }; /* XLA's CPU threads hold markers between their ops */
    for (size_t back = 1; event_tag(work) && back <= MIN(work.ref.index, MAX_SKIPPED); back++)
        if (event_tag(event_at(work.ref.track, work.ref.index - back)) == event_tag(work))
            return true;
    return false;
}

static enum gap_kind kind_of_queued(struct event work, struct interval gap, bool is_graph)
{
    if (is_graph && continues_run(work))
        return GAP_DEVICE_PAUSE;
    bool follows_own_stream = work.ref.index && event_at(work.ref.track, work.ref.index - 1).end_ps >= gap.start_ps;
    if (is_graph && !follows_own_stream)
        return GAP_DEVICE_PAUSE; /* the graph's branches run on streams of their own */
    return follows_own_stream && interval_length(gap) <= LONGEST_PAUSE_PS ? GAP_DEVICE_PAUSE : GAP_QUEUED_WAIT;
}

/* The gap has a part before the launch, one within the launch and one after it, and the longest part decides. */
static enum gap_kind kind_by_launch(struct event work, struct event launch, struct interval gap, bool is_graph)
{
    int64_t before_ps = launch.start_ps - gap.start_ps, after_ps = gap.end_ps - launch.end_ps;
    int64_t within_ps = interval_overlap(gap, launch.start_ps, launch.end_ps);
    if (launch.end_ps <= gap.start_ps && (is_graph || after_ps > LAUNCH_LATENCY_PS))
        return kind_of_queued(work, gap, is_graph);
    if (after_ps >= SHORT_GAP_PS && after_ps > MAX(before_ps, within_ps))
        return is_graph ? GAP_DEVICE_PAUSE : GAP_QUEUED_WAIT;
    if (within_ps > before_ps && event_duration(launch) >= SLOW_LAUNCH_PS)
        return GAP_SLOW_LAUNCH;
    return is_graph && continues_run(work) ? GAP_DEVICE_PAUSE : GAP_HOST_LATE;
}

/* Returns when the thread first launched a kernel that the capture lacks, between its last recorded work and `launch`,
 * or INT64_MAX. A runtime's call and the driver's call inside it are one launch, of which only one has the work. */
static int64_t lost_launch_ps(const struct attribution *attribution, const struct launch *launch)
{
    enum { MAX_CALLS_BETWEEN = 16 };
    const struct launch *first = launch - MIN(launch - attribution->launches.items, MAX_CALLS_BETWEEN), *call = launch;
    while (call > first && call[-1].event.track == launch->event.track && !call[-1].has_work)
        call--;
    if (call == launch)
        return INT64_MAX;
    bool follows_work = call > first && call[-1].event.track == launch->event.track;
    int64_t from_ps = follows_work ? event_get(call[-1].event).end_ps : INT64_MIN;
    int64_t until_ps = event_get(launch->event).start_ps;
    for (; call < launch; call++) {
        struct event event = event_get(call->event);
        if (event.start_ps >= from_ps && event.end_ps <= until_ps && launch_starts_kernel(event.label->name))
            return event.start_ps;
    }
    return INT64_MAX;
}

static struct gap_class classify_by_work(const struct gap_classifier *classifier, struct event work,
                                         struct interval gap)
{
    struct gap_class class = {.precedes_work = true, .precedes_graph = fact_number(work.label, FACT_GRAPH) > 0};
    const struct launch *launch =
        work.ref.track->role == ROLE_STREAM ? attribution_launch(host_attribution(classifier->host), work.ref) : NULL;
    if (launch) {
        struct event call = event_get(launch->event);
        class.precedes_graph |= launch_replays_graph(call.label->name);
        class.kind = kind_by_launch(work, call, gap, class.precedes_graph);
        int64_t lost_from_ps = lost_launch_ps(host_attribution(classifier->host), launch);
        class.lost_ps = lost_from_ps < gap.end_ps ? gap.end_ps - MAX(lost_from_ps, gap.start_ps) : 0;
        if (class.lost_ps > interval_length(gap) / 2)
            return (struct gap_class){.lost_ps = class.lost_ps};
    } else if (work.label->kind == KIND_OPERATOR) {
        class.kind = GAP_HOST_LATE; /* the thread that calls an operator also runs it */
    } else if (continues_run(work)) {
        class.kind = GAP_DEVICE_PAUSE;
    }
    return class;
}

struct gap_class gap_classify(struct gap_classifier *classifier, struct interval gap)
{
    if (lies_in_program(classifier, gap))
        return (struct gap_class){.kind = GAP_DEVICE_PAUSE, .precedes_work = true};
    struct gap_class class = {0};
    for (struct event work; !class.kind && device_cursor_seek(&classifier->cursor, gap.end_ps) == gap.end_ps &&
                            device_cursor_next(&classifier->cursor, &work);)
        if (work.label->traits & classifier->work_traits)
            class = classify_by_work(classifier, work, gap);
    return class;
}

const char *gap_kind_name(enum gap_kind kind)
{
    static const char *const names[GAP_KIND_COUNT] = {[GAP_HOST_LATE] = "host_late",
                                                      [GAP_SLOW_LAUNCH] = "slow_launch",
                                                      [GAP_QUEUED_WAIT] = "queued_wait",
                                                      [GAP_DEVICE_PAUSE] = "device_pause"};
    return names[kind];
}
