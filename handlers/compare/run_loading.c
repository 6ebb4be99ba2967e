#include "handlers/compare/run_loading.h"

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/compare/run_parameters.h"
#include "handlers/needed_hosts.h"
#include "handlers/power/power_inputs.h"
#include "handlers/selection_parameters.h"
#include "handlers/widening.h"
#include "processing/analysis/compare/merge_sessions.h"
#include "processing/analysis/compare/run_set.h"
#include "processing/read/settings/setting_keys.h"
#include "processing/store/lost_files.h"
#include "processing/store/settings_files.h"

enum { MOST_LISTED = 4096 };

parameter_list request_parameters(const struct request *request)
{
    parameter_list list = {0};
    for (size_t i = 0; i < request->parameter_count; i++)
        VEC_PUSH(request->pool, list, request->parameters[i]);
    return list;
}

parameter_list parameters_without(struct pool *pool, parameter_list parameters,
                                  const struct parameter_spec *const *specs)
{
    parameter_list kept = {0};
    VEC_EACH (parameter, parameters)
        if (!parameter_specs_include(specs, parameter->key))
            VEC_PUSH(pool, kept, *parameter);
    return kept;
}

static void apply_settings(struct pool *pool, struct run_settings *settings, parameter_list parameters)
{
    VEC_EACH (parameter, parameters)
        if (run_settings_has_key(parameter->key) || text_starts(parameter->key, "env."))
            run_settings_set(pool, settings, parameter->key, parameter->value, ERR_BAD_REQUEST, "");
}

void check_settings(struct pool *pool, parameter_list parameters)
{
    struct run_settings settings = run_settings_none();
    apply_settings(pool, &settings, parameters);
}

struct run_load_task {
    struct pool *pool;
    struct run_request run;
    struct run_stats *record;
};

struct run_settings run_settings_load(struct pool *pool, const struct other_session *other, parameter_list parameters)
{
    struct run_settings settings = run_settings_none();
    settings_files_apply(pool, other->files->hosts.items[0].file->path, other->roots, &settings);
    apply_settings(pool, &settings, parameters);
    return settings;
}

/* Sets `*has_all_hosts` to whether no hosts were chosen. */
static struct selection read_selection(const struct run_load_task *task, const struct request *request,
                                       bool *has_all_hosts)
{
    struct selection selection = request_selection(request);
    if (!selection_drop_tracks(&selection))
        request_widen(request, "tracks",
                      "The selected tracks are on several devices, so this covers their whole hosts.");
    *has_all_hosts = !parameter_is_given(request, &host_parameter) && !request_host_numbers(request) &&
                     !parameter_is_given(request, &track_ids_parameter);
    if (!task->run.selected_like)
        return selection;
    struct selection_outline outline = *task->run.selected_like;
    outline.hosts.count = *has_all_hosts ? outline.hosts.count : 0;
    outline.device = selection.device ? NULL : outline.device;
    outline.step = selection.steps ? NULL : outline.step;
    selection_narrow_to_outline(request->pool, &selection, &outline);
    *has_all_hosts &= outline.hosts.count == 0;
    return selection;
}

static void measure_session(void *context, const struct other_session *other)
{
    struct run_load_task *task = context;
    bool has_all_hosts;
    struct selection selection = read_selection(task, other->request, &has_all_hosts);
    struct run_stats_inputs inputs = {
        .selection = &selection,
        .ceilings = request_ceiling_inputs(other->request),
        .settings = run_settings_load(task->pool, other, task->run.parameters),
        .with_items = task->run.with_items,
        .power = request_power_alignment(other->request),
        .lost_files = lost_files_of_session(other->request->pool, other->catalog, other->files),
        .has_all_hosts = has_all_hosts,
        .preferred_phase = task->run.selected_like ? task->run.selected_like->phase : SERVING_ALL};
    task->record = run_stats_measure(task->pool, other->request->pool, &inputs);
    task->record->modified_s = other->files->modified_s;
    VEC_EACH (host, other->files->hosts)
        task->record->files_hash += hash_text(host->file->real_path, 0);
}

struct run_stats *load_run(const struct request *request, struct session_ref ref, struct run_request run)
{
    struct run_load_task task = {request->pool, run, NULL};
    parameter_list passed = {0};
    check_settings(request->pool, run.parameters);
    VEC_EACH (parameter, run.parameters)
        if (parameter_specs_include(PARAMETERS(PER_SESSION_GROUP), parameter->key))
            VEC_PUSH(request->pool, passed, *parameter);
    request_visit_session(request, &(struct session_visit){.ref = ref,
                                                           .parameters = passed.items,
                                                           .parameter_count = passed.count,
                                                           .run = measure_session,
                                                           .context = &task});
    return task.record;
}

text_list split_sessions(struct pool *pool, const char *text)
{
    text_list keys = {0};
    for (size_t size; text && *(text += strspn(text, ";")); text += size) {
        size = strcspn(text, ";");
        VEC_PUSH(pool, keys, text_copy(pool, (struct str){text, size}));
    }
    if (keys.count > MOST_LISTED)
        fail(ERR_BAD_REQUEST, "a list may name %d sessions at most", MOST_LISTED);
    return keys;
}

struct run_stats *load_run_with_repeats(const struct request *request, struct session_ref ref,
                                        const struct parameter_spec *repeats, struct run_request run)
{
    struct pool *pool = request->pool;
    VEC(struct run_stats *) records = {0};
    VEC_PUSH(pool, records, load_run(request, ref, run));
    run.parameters = parameters_without(pool, run.parameters, PARAMETERS(SESSION_BOUND_GROUP));
    run.selected_like = &records.items[0]->outline;
    text_list keys = split_sessions(pool, parameter_text(request, repeats));
    VEC_EACH (key, keys) {
        struct run_stats *repeat =
            load_run(request, (struct session_ref){.parameter = repeats->name, .key = *key}, run);
        VEC_EACH (known, records)
            if (text_is((*known)->repeats.items[0].id, repeat->repeats.items[0].id))
                fail(ERR_BAD_REQUEST, "%s: \"%.80s\" is already part of the run", repeats->name, *key);
        VEC_PUSH(pool, records, repeat);
    }
    struct run_stats *record = run_stats_merge(pool, records.items, records.count);
    run_name_by_label(record);
    return record;
}
