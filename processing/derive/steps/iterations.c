#include "processing/derive/steps/iterations.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/steps/async_dispatch.h"
#include "processing/semantics/host/loop_markers.h"
#include "processing/semantics/serving/iteration_names.h"

#define CALL_BITS (KIND_BIT(KIND_LAUNCH) | KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_SPAN))

static bool gives_work(const struct label *label)
{
    return label->kind != KIND_SPAN || called_function_key(label->name);
}

/* Between two forward passes the host samples tokens, waits for them or for requests, and prepares the next inputs. So
 * the next turn begins after the longest pause between calls, if that pause is a wait: a call that synchronises, or as
 * long as the last pass. */
static int64_t find_turn_start(const struct track *thread, const struct iteration *last, const struct iteration *next)
{
    int64_t previous_ps = last->span.end_ps, longest_ps = 0, start_ps = next->span.start_ps;
    if (next->holds_preparation || previous_ps >= start_ps)
        return start_ps;
    bool synchronises = false, is_wait = false;
    EACH_EVENT (call, events_starting_in(thread, (struct interval){previous_ps, start_ps}, CALL_BITS)) {
        if (!gives_work(call.label))
            continue;
        if (call.start_ps - previous_ps > longest_ps) {
            longest_ps = call.start_ps - previous_ps;
            is_wait = synchronises || longest_ps >= interval_length(last->span);
            start_ps = call.start_ps;
        }
        previous_ps = call.start_ps;
        synchronises = call.label->activity == ACTIVITY_SYNC;
    }
    return is_wait && longest_ps > next->span.start_ps - previous_ps ? start_ps : next->span.start_ps;
}

/* Returns the time up to which calls belong to the last iteration. They do until the first pause as long as its span,
 * and for no longer than a few such spans, since the program may go on to other work. */
static int64_t find_last_turn_end(const struct host *host, const struct track *thread, struct interval span)
{
    enum { MOST_SPANS = 4 };
    int64_t end_ps = span.end_ps;
    wide_t latest_ps = span.end_ps + MOST_SPANS * (wide_t)interval_length(span);
    struct interval after = {span.end_ps, (int64_t)MIN(latest_ps, host->dense_last_ps)};
    EACH_EVENT (call, events_starting_in(thread, after, CALL_BITS)) {
        if (call.start_ps - end_ps >= interval_length(span))
            break;
        end_ps = gives_work(call.label) ? MAX(end_ps, MIN(call.end_ps, after.end_ps)) : end_ps;
    }
    return end_ps;
}

static void time_annotations(const struct step_finder *finder, const struct track *thread, struct serving_loop *loop)
{
    struct step_marks *marks = &loop->marks;
    struct interval last = loop->iterations[marks->all.count - 1].span;
    /* Work whose launch is unknown may start after the last span, by as much as every other turn outlasts its span. */
    int64_t tail_ps = marks->all.count > 1 || loop->engine ? finder->host->dense_last_ps - last.end_ps : 0;
    for (size_t i = 1; i < marks->all.count; i++) {
        int64_t start_ps = find_turn_start(thread, &loop->iterations[i - 1], &loop->iterations[i]);
        marks->all.items[i - 1].window.end_ps = marks->all.items[i].window.start_ps = start_ps;
        tail_ps = MIN(tail_ps, start_ps - loop->iterations[i - 1].span.end_ps);
    }
    struct host_loop on_host = {.thread = thread,
                                .limit_ps = MAX(find_last_turn_end(finder->host, thread, last), last.end_ps + tail_ps),
                                .has_device = loop->has_device};
    loop->is_timed = steps_time_on_devices(finder, on_host, marks);
}

/* The small programs after the last pass, such as sampling, belong to it for as long as they follow closely. */
static void time_program_runs(const struct track *runs, struct serving_loop *loop)
{
    struct step_marks *marks = &loop->marks;
    for (size_t i = 1; i < marks->all.count; i++)
        marks->all.items[i - 1].window.end_ps = marks->all.items[i].window.start_ps;
    struct interval *last = &VEC_LAST(marks->all).window, span = *last;
    EACH_EVENT (
        run, events_starting_in(runs, (struct interval){span.end_ps, span.end_ps + interval_length(span)}, ANY_TRAITS))
        last->end_ps = event_duration(run) < interval_length(span) ? MAX(last->end_ps, run.end_ps) : last->end_ps;
    marks->device_timed = loop->is_timed = true;
}

/* Returns the process that launched the device's first work with a known launch, or NULL. */
static const struct process *find_launcher(const struct host *host, const struct device *device)
{
    VEC_EACH (track, device->tracks)
        if ((*track)->role == ROLE_STREAM)
            EACH_EVENT (work, events_of(*track, KIND_BIT(KIND_KERNEL))) {
                const struct launch *launch = attribution_launch(host_attribution(host), work.ref);
                if (launch)
                    return launch->event.track->process;
            }
    return NULL;
}

/* Returns, by device number, the position of the source that drives the device. */
static size_t *assign_devices(const struct step_finder *finder, iteration_sources sources)
{
    const struct devices *devices = host_devices(finder->host);
    size_t *owners = NEW_ARRAY(finder->scratch, size_t, devices->all.count);
    VEC_EACH (device, devices->all) {
        bool has_processes = sources.count > 1 && !sources.items[0].device;
        const struct process *launcher = has_processes ? find_launcher(finder->host, device) : NULL;
        owners[device->number] = sources.items[0].device ? SIZE_MAX : 0;
        for (size_t i = 0; i < sources.count; i++)
            if (sources.items[i].device == device || sources.items[i].track->process == launcher)
                owners[device->number] = i;
    }
    return owners;
}

static void find_unknown_phases(const struct host *host, struct serving_loop *loop)
{
    iterations_apply_logged_batches(host, loop->iterations, loop->marks.all.count);
    VEC_EACH (device, host_devices(host)->all) {
        if (!loop->is_timed || !loop->has_device[device->number] || device->process->is_auxiliary)
            continue;
        for (size_t i = 0; i < loop->marks.all.count; i++) {
            struct serving_batch *batch = &loop->iterations[i].batch;
            if (batch->phase != SERVING_UNKNOWN)
                continue;
            batch->phase = device_attention_phase(device, loop->marks.all.items[i].window);
            serving_batch_complete(batch);
        }
        return;
    }
}

static void name_and_list_windows(struct pool *pool, struct serving_loop *loop)
{
    for (size_t i = 0; i < loop->marks.all.count; i++) {
        struct step_mark *mark = &loop->marks.all.items[i];
        enum serving_phase phase = loop->iterations[i].batch.phase;
        mark->name =
            text_format(pool, "%s %zu", phase == SERVING_UNKNOWN ? "iteration" : serving_phase_name(phase), i + 1);
        if (!loop->is_timed)
            continue;
        intervals_append(pool, &loop->running[phase], mark->window.start_ps, mark->window.end_ps);
        if (loop->marks.turns)
            intervals_append(pool, &loop->turns[phase], loop->marks.turns[i].start_ps, loop->marks.turns[i].end_ps);
    }
}

static const char *describe_source(struct pool *pool, const struct iteration_source *source)
{
    if (source->device && source->engine)
        return text_format(pool, "The iterations of %s, from the programs and kernels that ran.", source->engine);
    if (source->engine)
        return text_format(pool, "The iterations that %s annotates, timed where their work ran.", source->engine);
    return source->device
               ? "One iteration for each run of a program that is named after a phase or has paged attention."
               : "The annotations that are named prefill or decode, timed where their work ran.";
}

static struct serving_loop build_loop(const struct step_finder *finder, const struct iteration_source *source,
                                      const bool *has_device)
{
    struct serving_loop loop = {.marks = {.source = source->device ? STEPS_INFERRED : STEPS_MARKED,
                                          .basis = describe_source(finder->pool, source),
                                          .are_iterations = true},
                                .iterations = source->all.items,
                                .engine = source->engine,
                                .process = source->track->process,
                                .has_device = has_device};
    for (size_t i = 0; i < source->all.count; i++)
        VEC_PUSH(finder->pool, loop.marks.all, (struct step_mark){.key = i, .window = source->all.items[i].span});
    if (source->device) {
        time_program_runs(source->track, &loop);
    } else {
        time_annotations(finder, source->track, &loop);
        find_unknown_phases(finder->host, &loop);
    }
    name_and_list_windows(finder->pool, &loop);
    return loop;
}

static void *find_loops(struct pool *pool, const void *context)
{
    const struct host *host = context;
    serving_loops *loops = NEW(pool, serving_loops);
    uint32_t traits = 0;
    VEC_EACH (track, host->tracks)
        traits |= (*track)->stats.traits;
    if (!(traits & (SERVING_BIT | PAGED_ATTENTION_BIT)))
        return loops;
    struct step_finder finder = {pool, pool_new(pool), host};
    iteration_sources sources = iteration_sources_find(&finder);
    const size_t *owners = sources.count ? assign_devices(&finder, sources) : NULL;
    for (size_t i = 0; i < sources.count; i++) {
        bool *has_device = NEW_ARRAY(pool, bool, host_devices(host)->all.count);
        for (size_t device = 0; device < host_devices(host)->all.count; device++)
            has_device[device] = owners[device] == i;
        struct serving_loop loop = build_loop(&finder, &sources.items[i], has_device);
        VEC_PUSH(pool, *loops, loop);
    }
    pool_free(finder.scratch);
    return loops;
}

const serving_loops *host_serving_loops(const struct host *host)
{
    return host_memoize(host, find_loops);
}

const struct serving_loop *host_serving_loop_of(const struct host *host, const struct device *device,
                                                const struct process *process)
{
    const serving_loops *loops = host_serving_loops(host);
    VEC_EACH (loop, *loops)
        if (device ? loop->has_device[device->number] : loop->process == process)
            return loop;
    return loops->count ? loops->items : NULL;
}

interval_list host_phase_windows(const struct host *host, const struct device *device, enum serving_phase phase)
{
    const struct serving_loop *loop = host_serving_loop_of(host, device, NULL);
    return loop ? loop->running[phase] : (interval_list){0};
}

static bool marks_longer_loop(const struct serving_loop *loop, const struct host *host)
{
    enum { LEAST_MARKERS = 3 };
    size_t count = 0;
    VEC_EACH (track, host->tracks)
        if ((*track)->process == loop->process && !loop->process->is_device &&
            (*track)->stats.traits & KIND_BIT(KIND_STEP))
            EACH_EVENT (marker, events_of(*track, KIND_BIT(KIND_STEP)))
                count += !(marker.label->traits & SERVING_BIT);
    return count >= LEAST_MARKERS && loop->marks.all.count > 2 * count;
}

bool steps_from_iterations(const struct step_finder *finder, struct step_marks *marks)
{
    const struct serving_loop *loop = host_serving_loop_of(finder->host, NULL, NULL);
    if (!loop || !loop->engine || !loop->is_timed || marks_longer_loop(loop, finder->host))
        return false;
    *marks = loop->marks;
    return true;
}
