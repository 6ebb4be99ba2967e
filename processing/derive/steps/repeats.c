#include "processing/derive/steps/repeats.h"

#include "processing/base/sort.h"
#include "processing/derive/program_runs.h"
#include "processing/semantics/host/loop_markers.h"

enum { MIN_REPEATS = 3 };

/* The events of one name on a track. */
struct name_runs {
    const char *name;
    interval_list runs;
    wide_t total_ps;
};

typedef VEC(struct name_runs) name_runs_list;

typedef bool candidate_fn(const struct label *);

static bool is_program_run(const struct label *label)
{
    return label->kind == KIND_MODULE;
}

static bool is_loader_call(const struct label *label)
{
    return name_is_loop_marker(label->name, LOOP_MARKER_LOADER);
}

static bool is_optimizer_step(const struct label *label)
{
    return name_is_loop_marker(label->name, LOOP_MARKER_OPTIMIZER);
}

static bool is_loss_scale_update(const struct label *label)
{
    return name_is_loop_marker(label->name, LOOP_MARKER_LOSS_SCALE);
}

static bool is_module_call(const struct label *label)
{
    return label->kind == KIND_PYTHON && name_is_loop_marker(label->name, LOOP_MARKER_MODULE);
}

static bool is_compiled_graph(const struct label *label)
{
    return label->kind == KIND_ANNOTATION && name_is_loop_marker(label->name, LOOP_MARKER_COMPILED_GRAPH);
}

static bool is_annotation(const struct label *label)
{
    return label->kind == KIND_ANNOTATION && label->activity == ACTIVITY_OTHER && !is_compiled_graph(label);
}

static bool is_numbered_annotation(const struct label *label)
{
    return is_annotation(label) && name_is_loop_marker(label->name, LOOP_MARKER_NUMBERED);
}

static void add_run(struct pool *scratch, struct name_runs *name, struct event event)
{
    if (name->runs.count && event.end_ps <= VEC_LAST(name->runs).end_ps)
        return;
    VEC_PUSH(scratch, name->runs, event_interval(event));
    name->total_ps += event_duration(event);
}

/* Lists the candidates on a track by name. With `skips_layers`, whatever lies inside a module's forward pass is left
 * out, since it repeats for each layer and not for each step. */
static name_runs_list list_candidates(const struct step_finder *finder, const struct track *track,
                                      candidate_fn *is_candidate, bool skips_layers)
{
    name_runs_list names = {0};
    struct map numbers = {0};
    int64_t module_end_ps = INT64_MIN;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        if (event.start_ps < module_end_ps)
            continue;
        if (skips_layers && is_module_call(event.label))
            module_end_ps = event.end_ps;
        if (!is_candidate(event.label) || !step_is_plausible(finder->host, event_interval(event)))
            continue;
        const char *name = event.label->name;
        size_t number = map_number(finder->scratch, &numbers,
                                   is_numbered_annotation(event.label) ? marker_loop_key(name) : (uintptr_t)name);
        if (number >= names.count)
            VEC_PUSH(finder->scratch, names, (struct name_runs){.name = name});
        add_run(finder->scratch, &names.items[number], event);
    }
    return names;
}

static struct name_runs costliest_name(name_runs_list names, size_t least_runs)
{
    struct name_runs best = {0};
    VEC_EACH (name, names)
        if (name->runs.count >= least_runs && name->total_ps > best.total_ps)
            best = *name;
    return best;
}

static struct repeated_event repeated_from(const struct track *track, struct name_runs name, enum anchor_place place)
{
    return (struct repeated_event){.track = track, .name = name.name, .runs = name.runs, .place = place};
}

/* Returns how many of the `frequent` runs start between each two of the `rare` ones, or 0 if that number varies. */
static size_t runs_between(interval_list rare, interval_list frequent)
{
    size_t each = 0, next = 0;
    for (size_t i = 0; i < rare.count; i++) {
        size_t first = next;
        while (next < frequent.count && frequent.items[next].start_ps < rare.items[i].start_ps)
            next++;
        if (i > 1 && next - first != each)
            return 0;
        each = i ? next - first : 0;
    }
    return each;
}

/* Adds the runs of the same function under other program ids. Programs that take turns with `program` in a fixed
 * pattern are parts of one step instead, as two lambdas may be. */
static struct name_runs with_recompiled(const struct step_finder *finder, const struct track *track,
                                        struct name_runs program)
{
    struct name_runs function = {.name = program.name};
    uint64_t key = program_function_key(program.name);
    EACH_EVENT (event, events_of(track, KIND_BIT(KIND_MODULE)))
        if ((event.label->name == program.name || program_function_key(event.label->name) == key) &&
            step_is_plausible(finder->host, event_interval(event)))
            add_run(finder->scratch, &function, event);
    if (function.runs.count == program.runs.count || runs_between(program.runs, function.runs) > 1)
        return program;
    function.name = text_copy(finder->scratch, (struct str){program.name, strcspn(program.name, "(")});
    return function;
}

/* A turn may run its costliest program several times, as when it accumulates gradients. A rarer program that follows at
 * a fixed stride then runs once in each turn, unless the names suggest that it only interrupts the loop. */
static struct repeated_event once_per_turn(const struct track *track, name_runs_list programs,
                                           struct name_runs costliest)
{
    struct repeated_event best = repeated_from(track, costliest, ANCHOR_ANYWHERE);
    if (program_suggests_whole_step(costliest.name))
        return best;
    VEC_EACH (program, programs) {
        bool is_update = program_suggests_update(program->name);
        size_t count = program->runs.count;
        if (count < (is_update ? 2 : MIN_REPEATS) || 2 * (count - 1) > costliest.runs.count ||
            name_suggests_interlude(program->name))
            continue;
        /* The rarer program must go on through the whole loop. */
        size_t stride = runs_between(program->runs, costliest.runs);
        if (stride < 2 || (count + 1) * stride <= costliest.runs.count)
            continue;
        if (is_update)
            return repeated_from(track, *program, ANCHOR_LAST);
        if (count < best.runs.count)
            best = repeated_from(track, *program, ANCHOR_ANYWHERE);
    }
    return best;
}

struct repeated_event repeated_program(const struct step_finder *finder)
{
    VEC_EACH (device, host_devices(finder->host)->all) {
        const struct track *track = device->process->is_auxiliary ? NULL : device_program_runs(finder->host, device);
        name_runs_list programs = track ? list_candidates(finder, track, is_program_run, false) : (name_runs_list){0};
        struct name_runs costliest = costliest_name(programs, MIN_REPEATS);
        if (!costliest.name)
            continue;
        struct repeated_event anchor = once_per_turn(track, programs, with_recompiled(finder, track, costliest));
        /* A run whose start was not recorded is no whole turn. */
        if (device_first_run_is_cut(finder->host, device) && anchor.runs.count > 1 &&
            anchor.runs.items[0].start_ps == event_at(track, 0).start_ps) {
            anchor.runs.items++;
            anchor.runs.count--;
        }
        anchor.is_start_unknown = device_run_start_is_unknown(finder->host, device) && anchor.runs.count > 1 &&
                                  anchor.runs.items[0].start_ps == event_at(track, 0).start_ps;
        if (anchor.is_start_unknown && device_last_run_is_cut(finder->host, device))
            anchor.runs.count--;
        return anchor;
    }
    return (struct repeated_event){0};
}

/* A compiled model may be cut into graphs, of which those of the layers run many times in a pass. So graphs show a loop
 * only if each of them repeats, and then the rarest runs once in a pass. */
static struct name_runs rarest_graph(name_runs_list graphs)
{
    struct name_runs rarest = {0};
    VEC_EACH (graph, graphs)
        if (!rarest.name || graph->runs.count < rarest.runs.count)
            rarest = *graph;
    return rarest.runs.count >= MIN_REPEATS ? rarest : (struct name_runs){0};
}

/* Leaves out the annotations that repeat within a forward pass. A benchmark may loop over one sublayer, so the
 * costliest annotation stays if it is a sublayer that holds all the others. */
static name_runs_list without_layers(name_runs_list annotations)
{
    struct name_runs costliest = costliest_name(annotations, 1);
    bool holds_others = costliest.name != NULL;
    VEC_EACH (annotation, annotations)
        if (holds_others && model_part_of(annotation->name) == MODEL_PART_SUBLAYER)
            holds_others = annotation->runs.items[0].start_ps >= costliest.runs.items[0].start_ps &&
                           annotation->runs.items[0].end_ps <= costliest.runs.items[0].end_ps;
    size_t kept = 0;
    VEC_EACH (annotation, annotations) {
        enum model_part part = model_part_of(annotation->name);
        if (part == MODEL_PART_NONE ||
            (part == MODEL_PART_SUBLAYER && holds_others && annotation->name == costliest.name))
            annotations.items[kept++] = *annotation;
    }
    annotations.count = kept;
    return annotations;
}

/* Joins each call of a loader with the next if only very brief operators run between them, as at the end of an epoch or
 * with two loaders in one turn. */
static void join_idle_calls(struct pool *scratch, const struct track *thread, interval_list *calls)
{
    int64_t *longest_ps = NEW_ARRAY(scratch, int64_t, calls->count + 1);
    for (size_t i = 1; i < calls->count; i++) {
        struct interval between = {calls->items[i - 1].end_ps, calls->items[i].start_ps};
        EACH_EVENT (event, events_starting_in(thread, between, KIND_BIT(KIND_OPERATOR)))
            longest_ps[i] = MAX(longest_ps[i], event_duration(event));
    }
    int64_t *sorted_ps =
        memcpy(NEW_ARRAY(scratch, int64_t, calls->count + 1), longest_ps, calls->count * sizeof *longest_ps);
    int64_t usual_ps = quantile(sorted_ps, MAX(calls->count, 1), 0.75);
    size_t kept = MIN(calls->count, 1);
    for (size_t i = 1; i < calls->count; i++)
        if (longest_ps[i] < usual_ps / 20)
            calls->items[kept - 1].end_ps = calls->items[i].end_ps;
        else
            calls->items[kept++] = calls->items[i];
    calls->count = kept;
}

struct repeated_event repeated_host_call(const struct step_finder *finder)
{
    const track_vec *leads = &host_devices(finder->host)->lead_threads;
    if (leads->count == 0)
        return (struct repeated_event){0};
    const struct track *thread = leads->items[0];
    struct name_runs loader = costliest_name(list_candidates(finder, thread, is_loader_call, false), MIN_REPEATS);
    struct name_runs optimizer =
        costliest_name(list_candidates(finder, thread, is_optimizer_step, false), loader.name ? 1 : MIN_REPEATS);
    struct name_runs scaler =
        costliest_name(list_candidates(finder, thread, is_loss_scale_update, false), loader.name ? 1 : MIN_REPEATS);
    if (scaler.runs.count > optimizer.runs.count)
        optimizer = scaler;
    if (optimizer.name && (!loader.name || 2 * optimizer.runs.count < 3 * loader.runs.count))
        return repeated_from(thread, optimizer, ANCHOR_LAST);
    if (loader.name) {
        join_idle_calls(finder->scratch, thread, &loader.runs);
        return repeated_from(thread, loader, ANCHOR_FIRST);
    }
    struct name_runs call = costliest_name(list_candidates(finder, thread, is_module_call, true), MIN_REPEATS);
    if (!call.name)
        call = costliest_name(without_layers(list_candidates(finder, thread, is_annotation, true)), MIN_REPEATS);
    if (!call.name)
        call = rarest_graph(list_candidates(finder, thread, is_compiled_graph, true));
    return repeated_from(thread, call, ANCHOR_ANYWHERE);
}
