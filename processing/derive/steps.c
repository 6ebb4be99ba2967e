#include "processing/derive/steps.h"

#include "processing/base/sort.h"
#include "processing/derive/program_runs.h"

enum { MIN_REPEATS = 3 };

static const char *marker_name(struct pool *pool, const struct label *label)
{
    const char *number = label->facts[FACT_STEP];
    return *number && !strpbrk(label->name, "0123456789") ? text_format(pool, "%s %s", label->name, number)
                                                          : label->name;
}

/* Steps of one name are told apart by their order. */
static uint64_t marker_key(struct pool *scratch, struct map *seen, const char *name)
{
    uint64_t hash = hash_text(name, 0);
    return hash_pair(hash, map_claim(scratch, seen, hash)->value++);
}

static bool is_dense(const struct host *host, struct interval window)
{
    return window.start_ps >= host->dense_first_ps && window.end_ps <= host->dense_last_ps;
}

static int compare_marks(const void *a, const void *b)
{
    const struct step_mark *x = a, *y = b;
    return x->window.start_ps != y->window.start_ps ? COMPARE(x->window.start_ps, y->window.start_ps)
                                                    : COMPARE(x->key, y->key);
}

/* Visits each device's line of steps: first to list the steps, then, once they are in order, to fill `by_device`. */
static void read_step_lines(struct pool *pool, struct pool *scratch, const struct host *host, struct step_marks *marks)
{
    const struct devices *devices = host_devices(host);
    struct map numbers = {0};
    VEC_EACH (mark, marks->all)
        map_number(scratch, &numbers, mark->key);
    VEC_EACH (device, devices->all) {
        const struct track *track =
            device->process->is_auxiliary ? NULL : process_track(host, device->process, ROLE_STEPS);
        struct map seen = {0};
        if (!track)
            continue;
        EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
            struct interval window = event_interval(event);
            if (window.end_ps == window.start_ps || !is_dense(host, window))
                continue;
            const char *name = marker_name(pool, event.label);
            uint64_t key = marker_key(scratch, &seen, name);
            size_t number = map_number(scratch, &numbers, key);
            if (marks->by_device)
                marks->by_device[number * devices->all.count + device->number] = window;
            else if (number >= marks->all.count)
                VEC_PUSH(pool, marks->all, (struct step_mark){name, key, window});
            struct interval *longest = &marks->all.items[number].window;
            if (window.end_ps - window.start_ps > longest->end_ps - longest->start_ps)
                *longest = window;
        }
    }
}

static bool find_device_markers(struct pool *pool, struct pool *scratch, const struct host *host,
                                struct step_marks *marks)
{
    read_step_lines(pool, scratch, host, marks);
    if (marks->all.count == 0)
        return false;
    VEC_SORT(marks->all, compare_marks);
    marks->by_device = NEW_ARRAY(pool, struct interval, marks->all.count * host_devices(host)->all.count);
    read_step_lines(pool, scratch, host, marks);
    marks->device_timed = true;
    marks->basis = "The Steps line of each device. A step lasts as long as on its slowest device.";
    return true;
}

static bool find_host_markers(struct pool *pool, struct pool *scratch, const struct host *host,
                              struct step_marks *marks)
{
    VEC(struct step_mark) found = {0};
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (track->process->is_device || !(track->stats.traits & KIND_BIT(KIND_STEP)))
            continue;
        EACH_EVENT (event, events_of(track, KIND_BIT(KIND_STEP)))
            if (is_dense(host, event_interval(event)))
                VEC_PUSH(scratch, found,
                         (struct step_mark){marker_name(pool, event.label), found.count, event_interval(event)});
    }
    VEC_SORT(found, compare_marks);
    /* A marker within another, or the same step marked on a second thread, is not one more step. */
    struct map seen = {0};
    VEC_EACH (mark, found) {
        const struct step_mark *last = marks->all.count ? &VEC_LAST(marks->all) : NULL;
        if (last && mark->window.start_ps < last->window.end_ps &&
            (mark->window.end_ps <= last->window.end_ps || text_is(mark->name, last->name)))
            continue;
        VEC_PUSH(pool, marks->all,
                 (struct step_mark){mark->name, marker_key(scratch, &seen, mark->name), mark->window});
    }
    marks->basis = "The step markers on the host.";
    return marks->all.count > 0;
}

struct repeated {
    const struct track *track;
    const char *name;
    size_t count;
    wide_t total_ps;
};

typedef bool candidate_fn(const struct label *);

/* Among the outermost candidates of a track, the name that repeats and takes the most time, if it beats `best`. */
static void find_repeated(struct pool *scratch, const struct track *track, candidate_fn *is_candidate, size_t least,
                          struct repeated *best)
{
    VEC(struct repeated) names = {0};
    struct map numbers = {0};
    int64_t module_end_ps = INT64_MIN;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        const struct label *label = event.label;
        if (!is_candidate(label) || event.start_ps < module_end_ps)
            continue;
        /* A module that every layer of a model shares repeats too, but within one pass. */
        module_end_ps = label->kind == KIND_PYTHON ? event.end_ps : module_end_ps;
        size_t number = map_number(scratch, &numbers, (uintptr_t)label->name);
        if (number >= names.count)
            VEC_PUSH(scratch, names, (struct repeated){.track = track, .name = label->name});
        names.items[number].count++;
        names.items[number].total_ps += event_duration(event);
    }
    VEC_EACH (name, names)
        if (name->count >= least && name->total_ps > best->total_ps)
            *best = *name;
}

static bool is_program_run(const struct label *label)
{
    return label->kind == KIND_MODULE;
}

static bool is_loader_call(const struct label *label)
{
    return text_starts(label->name, "enumerate(DataLoader)");
}

static bool is_optimizer_step(const struct label *label)
{
    return text_starts(label->name, "Optimizer.step") || text_is(label->name, "train_function");
}

static bool is_outermost_module(const struct label *label)
{
    return label->kind == KIND_PYTHON && text_starts(label->name, "nn.Module: ");
}

static bool is_annotation(const struct label *label)
{
    return label->kind == KIND_ANNOTATION && label->activity == ACTIVITY_OTHER;
}

static struct repeated find_main_program(struct pool *scratch, const struct host *host)
{
    struct repeated best = {0};
    VEC_EACH (device, host_devices(host)->all) {
        const struct track *runs = device->process->is_auxiliary ? NULL : device_program_runs(host, device);
        if (runs && !best.track)
            find_repeated(scratch, runs, is_program_run, MIN_REPEATS, &best);
    }
    return best;
}

static interval_list find_runs(struct pool *scratch, const struct host *host, struct repeated repeated)
{
    interval_list runs = {0};
    EACH_EVENT (event, events_of(repeated.track, ANY_TRAITS)) {
        struct interval run = event_interval(event);
        if (event.label->name != repeated.name || !is_dense(host, run) ||
            (runs.count && run.end_ps <= VEC_LAST(runs).end_ps))
            continue;

        VEC_PUSH(scratch, runs, run);
    }
    return runs;
}

/* N runs give N - 1 whole steps. */
static bool infer_steps(struct pool *pool, struct pool *scratch, const struct host *host, const char *why,
                        struct step_marks *marks)
{
    static candidate_fn *const on_host[] = {is_loader_call, is_optimizer_step, is_outermost_module, is_annotation};
    const track_vec *leads = &host_devices(host)->lead_threads;
    struct repeated best = find_main_program(scratch, host);
    for (size_t i = 0; i < COUNT_OF(on_host) && !best.track && leads->count; i++)
        find_repeated(scratch, leads->items[0], on_host[i], MIN_REPEATS, &best);
    if (!best.track)
        return false;
    interval_list runs = find_runs(scratch, host, best);
    for (size_t i = 0; i + 1 < runs.count; i++)
        VEC_PUSH(pool, marks->all, (struct step_mark){NULL, i, {runs.items[i].start_ps, runs.items[i + 1].start_ps}});
    marks->source = STEPS_INFERRED;
    marks->device_timed = best.track->role == ROLE_MODULES;
    marks->basis = text_format(pool, "Inferred, since %s: from each start of %s to the next. It ran %zu times.", why,
                               text_shorten(pool, best.name, 80), best.count);
    return marks->all.count > 0;
}

/* Whether the last program to start before the marker's end ran wholly within it. */
static bool holds_its_work(const struct track *runs, struct interval marker)
{
    size_t count = track_count_before(runs, marker.end_ps);
    return count > 0 && event_at(runs, count - 1).start_ps >= marker.start_ps &&
           event_at(runs, count - 1).end_ps <= marker.end_ps;
}

/* JAX returns from a call as soon as the work is queued. A marker around such a call is far shorter than the program
 * that it launched, and says nothing of the step's length. */
static void correct_for_dispatch(struct pool *pool, struct pool *scratch, const struct host *host,
                                 struct step_marks *marks)
{
    struct repeated main = find_main_program(scratch, host);
    size_t count = marks->all.count, too_short = 0;
    VEC_EACH (mark, marks->all)
        too_short += (wide_t)(mark->window.end_ps - mark->window.start_ps) * 2 * main.count < main.total_ps &&
                     !holds_its_work(main.track, mark->window);
    if (!main.track || too_short * 4 < count)
        return;
    interval_list runs = find_runs(scratch, host, main);
    if (runs.count != count) {
        struct step_marks inferred = {0};
        if (infer_steps(pool, scratch, host, "the host's markers end before the work that they launch", &inferred))
            *marks = inferred;
        return;
    }
    int64_t from_ps = MIN(marks->all.items[0].window.start_ps, runs.items[0].start_ps);
    for (size_t i = 0; i < count; from_ps = runs.items[i++].end_ps)
        marks->all.items[i].window = (struct interval){from_ps, runs.items[i].end_ps};
    marks->device_timed = true;
    marks->basis = text_format(pool,
                               "The host's markers end before the work that they launch, so each step is timed on the "
                               "device: it ends with its run of %s.",
                               text_shorten(pool, main.name, 80));
}

static void *find_step_marks(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct pool *scratch = pool_new(pool);
    struct step_marks *marks = NEW(pool, struct step_marks);
    /* A TPU records its own steps. A GPU's line of steps is derived, and leaves out the waits between them. */
    bool devices_mark = false;
    VEC_EACH (track, host->tracks)
        devices_mark |= (*track)->role == ROLE_OPS;
    marks->source = STEPS_MARKED;
    bool found = devices_mark && find_device_markers(pool, scratch, host, marks);
    if (!found && find_host_markers(pool, scratch, host, marks))
        correct_for_dispatch(pool, scratch, host, marks);
    else if (!found && !find_device_markers(pool, scratch, host, marks) &&
             !infer_steps(pool, scratch, host, "the capture has no step markers", marks))
        *marks = (struct step_marks){
            .basis = "The capture has no step markers, and nothing in it repeats three times. Mark steps with "
                     "jax.profiler.StepTraceAnnotation, tf.profiler.experimental.Trace or PyTorch's profiler.step()."};
    pool_free(scratch);
    return marks;
}

const struct step_marks *host_step_marks(const struct host *host)
{
    return host_memoize(host, find_step_marks);
}

const char *step_mark_name(struct pool *pool, const struct step_marks *marks, size_t number)
{
    return marks->all.items[number].name ? marks->all.items[number].name : text_format(pool, "Step %zu", number + 1);
}

ptrdiff_t step_marks_find(const struct step_marks *marks, int64_t time_ps)
{
    return VEC_FIND_INTERVAL(marks->all, time_ps);
}
