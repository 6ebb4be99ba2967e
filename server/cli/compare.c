/* compare.c - the `compare` command. Each path is a run, and the captures under it are its repeats. */
#include <stdlib.h>

#include "handlers/compare/run_loading.h"
#include "handlers/compare/run_output.h"
#include "handlers/compare/run_parameters.h"
#include "processing/analysis/compare/gate.h"
#include "processing/base/terminal.h"
#include "processing/loader/capture_series.h"
#include "processing/read/settings/setting_keys.h"
#include "processing/store/catalog_scan.h"
#include "processing/store/lost_files.h"
#include "server/cli/commands.h"
#include "server/cli/html_output.h"
#include "server/dispatch.h"
#include "server/report/comparison_report.h"

static const struct parameter_spec *const per_session_parameters[] = {PER_SESSION_GROUP, NULL};
static const struct parameter_spec *const output_parameters[] = {
    &run_format_parameter, &item_group_parameter, &sort_parameter, &filter_parameter,
    &limit_parameter,      &offset_parameter,     &pool_parameter, NULL};

/* A key such as "2.price_per_hour" is for the second path alone. Takes the number off the key and returns it, or
 * returns 0 for a key without one. */
static size_t take_path_number(const char **key, size_t path_count)
{
    size_t digits = strspn(*key, "0123456789");
    if (!digits || (*key)[digits] != '.')
        return 0;
    size_t number = strtoull(*key, NULL, 10);
    if (number < 1 || number > path_count)
        fail(ERR_BAD_REQUEST, "%.80s: the paths are numbered from 1 to %zu", *key, path_count);
    *key += digits + 1;
    return number;
}

static bool is_for_run(const char *key)
{
    return run_settings_has_key(key) || text_starts(key, "env.") ||
           parameter_specs_include(per_session_parameters, key);
}

static void check_parameters(struct pool *pool, const struct options *options)
{
    VEC_EACH (parameter, options->parameters) {
        const char *key = parameter->key;
        bool is_numbered = take_path_number(&key, options->paths.count);
        if (!is_for_run(key) && (is_numbered || !parameter_specs_include(output_parameters, key)))
            fail(ERR_BAD_REQUEST,
                 "compare has no parameter \"%.80s\". For all runs, or as N.key for the Nth path, it "
                 "takes " RUN_SETTING_NAMES " env.NAME %s and for its output %s",
                 parameter->key, parameter_specs_join(pool, per_session_parameters),
                 parameter_specs_join(pool, output_parameters));
        for (const struct parameter *other = options->parameters.items; other < parameter; other++)
            if (text_is(other->key, parameter->key))
                fail(ERR_BAD_REQUEST, "%.80s is given twice", parameter->key);
    }
}

/* Returns the parameters for one path. A numbered parameter replaces the one that is given for all paths. */
static parameter_list parameters_of_path(struct pool *pool, const struct options *options, size_t number)
{
    parameter_list list = {0};
    struct map taken = {0};
    for (size_t wanted = number, round = 0; round < 2; round++, wanted = 0)
        VEC_EACH (parameter, options->parameters) {
            const char *key = parameter->key;
            if (take_path_number(&key, options->paths.count) == wanted && is_for_run(key) &&
                map_number(pool, &taken, hash_text(key, 0)) == list.count)
                VEC_PUSH(pool, list, (struct parameter){key, parameter->value});
        }
    check_settings(pool, list);
    return list;
}

/* Returns the path without the folders that all paths begin with. */
static const char *distinct_part(text_list paths, const char *path)
{
    size_t shared = 0;
    for (size_t size = 1; path[size - 1]; size++) {
        VEC_EACH (other, paths)
            if (strncmp(*other, path, size) != 0 || !(*other)[size])
                return path + shared;
        shared = size > 1 && path[size - 1] == '/' ? size : shared;
    }
    return path + shared;
}

static void add_path(const struct request *request, const struct options *options, size_t at, struct run_set *set)
{
    struct pool *pool = request->pool;
    const char *path = options->paths.items[at];
    const struct catalog *catalog = catalog_scan(pool, &options->paths.items[at], 1, NULL);
    session_list sessions = sessions_by_name(pool, catalog);
    if (sessions.count == 0)
        fail(ERR_NOT_FOUND, "%s",
             catalog->sessions.count ? text_format(pool, "%s holds programs but no capture, so it has no times", path)
                                     : catalog_explain_empty(pool, catalog));
    parameter_list parameters = parameters_of_path(pool, options, at + 1);
    VEC(struct run_stats *) records = {0};
    struct side_file_cache side_files = {.pool = pool};
    VEC_EACH (session, sessions) {
        struct session_ref ref = {.catalog = catalog, .session = *session, .side_files = &side_files};
        VEC_PUSH(pool, records,
                 load_run(request, ref, (struct run_request){parameters, options->paths.count <= 2, NULL}));
    }
    bool has_others = options->paths.count > 1;
    size_t first = set->runs.count;
    path = distinct_part(options->paths, path);
    run_set_add(pool, set, records.items, records.count, at,
                !parameter_integer(request, &pool_parameter) ? POOL_NONE
                : has_others                                 ? POOL_ALIKE
                                                             : POOL_LABELLED);
    text_list lost_captures = lost_files_without_session(pool, catalog);
    for (size_t i = first; i < set->runs.count; i++) {
        struct run_stats *record = set->runs.items[i].record;
        record->lost_captures = lost_captures;
        bool is_alone = set->runs.count == first + 1;
        if (!*record->settings.texts[RUN_LABEL] && (is_alone || has_others))
            record->name = is_alone ? path : text_format(pool, "%s: %s", path, record->name);
    }
}

/* Fails if a run is too slow. It also fails if a run cannot be compared, since that must not look like a pass. */
static void apply_gate(struct pool *pool, const struct run_set *set)
{
    const char *failure = NULL;
    VEC_EACH (run, set->runs) {
        const char *name = run->record->name;
        if (run->group == 0)
            continue;
        if (!run->difference)
            fail(ERR_NOT_FOUND, "--fail-above: %s has no baseline: no run under the first path has its workload", name);
        enum gate gate = gate_of(run->difference, set->limit);
        const char *sentence = text_format(pool, "%s: %s", name, gate_sentence(pool, run->difference, set->limit));
        if (gate_stops_build(run->difference, set->limit) && !failure)
            failure = sentence;
        else if (gate != GATE_PASSED)
            log_message("%s", sentence);
    }
    if (failure)
        fail(ERR_LIMIT, "%s", failure);
}

void command_compare(struct pool *pool, const struct options *options)
{
    check_parameters(pool, options);
    if (options->html_path)
        html_output_check(pool, options->html_path);
    struct run_set set = {.limit = parse_percentage(options->fail_above, "--fail-above")};
    if (options->fail_above && options->paths.count < 2)
        fail(ERR_BAD_REQUEST, "--fail-above needs a baseline and a run: two paths or more");
    parameter_list parameters = {0};
    VEC_EACH (parameter, options->parameters)
        VEC_PUSH(pool, parameters, *parameter);
    VEC_PUSH(pool, parameters, (struct parameter){"format", "text"});
    struct request request = {.pool = pool,
                              .parameters = parameters.items,
                              .parameter_count = parameters.count,
                              .options = dispatch_view_options(),
                              .body = {.pool = pool}};
    /* The CSV of two runs has a row for each, unless a group of ops is asked for. */
    bool wants_rows =
        request_run_format(&request) == RUN_FORMAT_CSV && !parameter_is_given(&request, &item_group_parameter);
    request_item_group(&request);
    for (size_t at = 0; at < options->paths.count; at++)
        add_path(&request, options, at, &set);
    run_set_pair(pool, &set);
    if (set.runs.count == 2 && set.runs.items[1].difference && !wants_rows)
        write_difference_reply(&request, set.runs.items[1].difference, set.limit);
    else
        write_run_set_reply(&request, &set);
    print_reply(&request);
    if (options->html_path)
        html_output_write(pool, options->html_path, comparison_report_build(pool, &set));
    if (options->fail_above)
        apply_gate(pool, &set);
}
