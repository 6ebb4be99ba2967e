#include "handlers/compare/study.h"

#include <stdlib.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/power/power_inputs.h"
#include "handlers/select.h"
#include "processing/base/sort.h"
#include "processing/derive/cost/cost.h"
#include "processing/store/catalog.h"
#include "processing/store/settings_files.h"

enum { MOST_LISTED = 4096 };

#define SCOPE_WORDS " host device start_ns end_ns clocks "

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

struct reading {
    struct pool *pool;
    parameter_list parameters;
    bool with_items;
    struct run_record *record;
};

/* The nearest file has the last word, and parameters come after all. */
static struct run_settings read_settings(const struct reading *reading, const struct other_session *other)
{
    struct run_settings settings = run_settings_none();
    settings_files_apply(reading->pool, other->files->hosts.items[0].file->path, other->roots, &settings);
    apply_settings(reading->pool, &settings, reading->parameters);
    return settings;
}

static double mean_watts(const void *request, const struct selection *selection)
{
    return request_mean_watts(request, selection);
}

static void visit(void *context, const struct other_session *other)
{
    struct reading *reading = context;
    struct selection selection = request_selection(other->request);
    struct record_inputs inputs = {.selection = &selection,
                                   .ceilings = request_ceiling_inputs(other->request),
                                   .settings = read_settings(reading, other),
                                   .with_items = reading->with_items,
                                   .mean_watts = mean_watts,
                                   .state = other->request};
    reading->record = record_run(reading->pool, other->request->pool, &inputs);
    reading->record->modified_s = other->files->modified_s;
}

struct run_record *read_record(const struct request *request, struct session_ref wish, parameter_list parameters,
                               bool with_items)
{
    struct reading reading = {request->pool, parameters, with_items, NULL};
    parameter_list passed = {0};
    check_settings(request->pool, parameters);
    VEC_EACH (parameter, parameters)
        if (is_one_of_words(parameter->key, CEILING_PARAMETERS SCOPE_WORDS))
            VEC_PUSH(request->pool, passed, *parameter);
    request_visit_session(request, &(struct session_visit){.ref = wish,
                                                           .parameters = passed.items,
                                                           .parameter_count = passed.count,
                                                           .run = visit,
                                                           .context = &reading});
    return reading.record;
}

parameter_list request_parameters(const struct request *request)
{
    parameter_list list = {0};
    for (size_t i = 0; i < request->parameter_count; i++)
        VEC_PUSH(request->pool, list, request->parameters[i]);
    return list;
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

static void name_by_label(struct run_record *record)
{
    if (*record->settings.texts[RUN_LABEL])
        record->name = record->settings.texts[RUN_LABEL];
}

struct run_record *read_pooled(const struct request *request, struct session_ref wish, const char *repeats_key,
                               parameter_list parameters, bool with_items)
{
    struct pool *pool = request->pool;
    VEC(struct run_record *) records = {0};
    VEC_PUSH(pool, records, read_record(request, wish, parameters, with_items));
    /* A host's name and a range of time belong to one session. */
    parameter_list shared = {0};
    VEC_EACH (parameter, parameters)
        if (!is_one_of_words(parameter->key, " host start_ns end_ns "))
            VEC_PUSH(pool, shared, *parameter);
    text_list keys = split_sessions(pool, request_text(request, repeats_key));
    VEC_EACH (key, keys) {
        struct run_record *repeat =
            read_record(request, (struct session_ref){.parameter = repeats_key, .key = *key}, shared, with_items);
        VEC_EACH (known, records)
            if (text_is((*known)->repeats.items[0].id, repeat->repeats.items[0].id))
                fail(ERR_BAD_REQUEST, "%s: \"%.80s\" is already part of the run", repeats_key, *key);
        VEC_PUSH(pool, records, repeat);
    }
    struct run_record *record = records_pool(pool, records.items, records.count);
    name_by_label(record);
    return record;
}

static const char *workload_of(const struct run_record *record)
{
    return record->settings.texts[RUN_WORKLOAD];
}

static bool are_repeats(const struct run_record *a, const struct run_record *b, enum pooling pooling)
{
    return (pooling == POOL_ALIKE || (pooling == POOL_LABELLED && *workload_of(a))) &&
           text_is(workload_of(a), workload_of(b)) && text_is(a->hardware, b->hardware) &&
           a->device_count == b->device_count && text_is(a->settings.texts[RUN_LABEL], b->settings.texts[RUN_LABEL]);
}

void study_add(struct pool *pool, struct study *study, struct run_record *const *records, size_t count, size_t group,
               enum pooling pooling)
{
    bool *is_taken = NEW_ARRAY(pool, bool, count);
    VEC(struct run_record *) repeats = {0};
    for (size_t first = 0; first < count; first++) {
        repeats.count = 0;
        for (size_t i = first; !is_taken[first] && i < count; i++)
            if (i == first || (!is_taken[i] && are_repeats(records[first], records[i], pooling))) {
                VEC_PUSH(pool, repeats, records[i]);
                is_taken[i] = i != first;
            }
        if (repeats.count == 0)
            continue;
        struct run_record *record = records_pool(pool, repeats.items, repeats.count);
        if (repeats.count > 1)
            record->name = text_format(pool, "%s and %zu more", record->name, repeats.count - 1);
        name_by_label(record);
        VEC_PUSH(pool, study->runs, (struct study_run){record, group, NULL});
    }
}

static const struct run_record *baseline_of(const struct study *study, const struct study_run *run)
{
    const struct study_run *runs = study->runs.items;
    const struct run_record *found = NULL, *record = run->record;
    if (run->group == 0 && (VEC_LAST(study->runs).group > 0 || !*workload_of(record)))
        return NULL;
    if (run->group > 0 && runs[1].group > 0)
        return runs[0].record;
    for (const struct study_run *other = runs; other < run && other->group == 0; other++) {
        if (!text_is(workload_of(other->record), workload_of(record)))
            continue;
        if (run->group > 0 && text_is(other->record->hardware, record->hardware))
            return other->record;
        found = found ? found : other->record;
    }
    return found;
}

void study_pair(struct pool *pool, struct study *study)
{
    VEC_EACH (run, study->runs) {
        const struct run_record *baseline = baseline_of(study, run);
        run->difference = baseline ? compare_runs(pool, baseline, run->record) : NULL;
    }
}

static int compare_names(const void *a, const void *b)
{
    const struct catalog_session *x = *(const struct catalog_session *const *)a;
    const struct catalog_session *y = *(const struct catalog_session *const *)b;
    int order = text_compare_natural(x->name, y->name);
    return order ? order : strcmp(x->id, y->id);
}

session_list sessions_by_name(struct pool *pool, const struct catalog *catalog)
{
    session_list sessions = {0};
    VEC_EACH (session, catalog->sessions)
        if (!(*session)->hosts.items[0].file->is_program)
            VEC_PUSH(pool, sessions, *session);
    VEC_SORT(sessions, compare_names);
    return sessions;
}

double parse_limit(const char *text, const char *where)
{
    if (!text)
        return NAN;
    size_t size = strspn(text, "0123456789.");
    char *end;
    double percent = strtod(text, &end);
    /* Without its sign, 0.05 could mean 5% or 0.05%. */
    bool is_clear = text_is(end, "%") || (!*end && (percent == 0 || percent >= 1));
    if (!size || end != text + size || !is_clear || percent > 1e6)
        fail(ERR_BAD_REQUEST, "%s takes a percentage such as 5%% or 0.5%%, not \"%.80s\"", where, text);
    return percent / 100;
}
