#include "processing/derive/steps/repeats.h"

#include "processing/derive/program_runs.h"
#include "processing/semantics/host/loop_markers.h"

enum { MIN_REPEATS = 3 };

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

static bool is_module_call(const struct label *label)
{
    return label->kind == KIND_PYTHON && name_is_loop_marker(label->name, LOOP_MARKER_MODULE);
}

static bool is_annotation(const struct label *label)
{
    return label->kind == KIND_ANNOTATION && label->activity == ACTIVITY_OTHER;
}

/* Among the candidates on a track, finds the name that repeats and takes the most time. */
static struct repeated_event find_repeated(struct pool *scratch, const struct track *track, candidate_fn *is_candidate)
{
    VEC(struct repeated_event) names = {0};
    struct map numbers = {0};
    int64_t module_end_ps = INT64_MIN;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        const struct label *label = event.label;
        if (!is_candidate(label) || event.start_ps < module_end_ps)
            continue;
        /* Only outermost modules count, since a module that all layers of a model share repeats within one pass. */
        module_end_ps = label->kind == KIND_PYTHON ? event.end_ps : module_end_ps;
        size_t number = map_number(scratch, &numbers, (uintptr_t)label->name);
        if (number >= names.count)
            VEC_PUSH(scratch, names, (struct repeated_event){.track = track, .name = label->name});
        names.items[number].count++;
        names.items[number].total_ps += event_duration(event);
    }
    struct repeated_event best = {0};
    VEC_EACH (name, names)
        if (name->count >= MIN_REPEATS && name->total_ps > best.total_ps)
            best = *name;
    return best;
}

struct repeated_event repeated_main_program(struct pool *scratch, const struct host *host)
{
    struct repeated_event best = {0};
    VEC_EACH (device, host_devices(host)->all) {
        const struct track *runs = device->process->is_auxiliary ? NULL : device_program_runs(host, device);
        if (runs && !best.track)
            best = find_repeated(scratch, runs, is_program_run);
    }
    return best;
}

interval_list repeated_event_runs(struct pool *scratch, const struct host *host, struct repeated_event repeated)
{
    interval_list runs = {0};
    EACH_EVENT (event, events_of(repeated.track, ANY_TRAITS)) {
        struct interval run = event_interval(event);
        if (event.label->name != repeated.name || !step_is_plausible(host, run) ||
            (runs.count && run.end_ps <= VEC_LAST(runs).end_ps))
            continue;

        VEC_PUSH(scratch, runs, run);
    }
    return runs;
}

struct repeated_event repeated_host_call(struct pool *scratch, const struct host *host)
{
    static candidate_fn *const candidates[] = {is_loader_call, is_optimizer_step, is_module_call, is_annotation};
    const track_vec *leads = &host_devices(host)->lead_threads;
    struct repeated_event best = {0};
    for (size_t i = 0; i < COUNT_OF(candidates) && !best.track && leads->count; i++)
        best = find_repeated(scratch, leads->items[0], candidates[i]);
    return best;
}
