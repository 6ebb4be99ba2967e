/* compare.c - the `compare` view. */
#include "handlers/compare/run_loading.h"
#include "handlers/compare/run_output.h"
#include "handlers/compare/run_parameters.h"
#include "handlers/views.h"

#define BASELINE_PREFIX "baseline_"

static const struct parameter_spec baseline_parameter = {
    .name = "baseline",
    .type = PARAMETER_TEXT,
    .meaning = "The session that `session` is compared with: an id or a name.",
    .is_required = true,
};

static const struct parameter_spec baseline_repeats_parameter = {
    .name = "baseline_repeats",
    .type = PARAMETER_LIST,
    .meaning = "Further sessions to pool with the baseline, separated by semicolons.",
};

static const struct parameter_spec baseline_host_parameter = {
    .name = "baseline_host",
    .type = PARAMETER_TEXT,
    .meaning = "Like `host`, for the baseline.",
    .default_note = "all hosts",
};

static const struct parameter_spec baseline_device_parameter = {
    .name = "baseline_device",
    .type = PARAMETER_TEXT,
    .meaning = "Like `device`, for the baseline.",
    .default_note = "all devices",
};

static const struct parameter_spec baseline_start_parameter = {
    .name = "baseline_start_ns",
    .type = PARAMETER_TIME,
    .meaning = "Like `start_ns`, for the baseline.",
    .default_note = "the start of the baseline",
};

static const struct parameter_spec baseline_end_parameter = {
    .name = "baseline_end_ns",
    .type = PARAMETER_TIME,
    .meaning = "Like `end_ns`, for the baseline.",
    .default_note = "the end of the baseline",
};

static const struct parameter_spec fail_above_parameter = {
    .name = "fail_above",
    .type = PARAMETER_PERCENTAGE,
    .meaning = "Adds `gate`, which says whether the run is more than this much slower, such as `5%`.",
};

const struct view_interface compare_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, RUN_TABLE_GROUP, CEILINGS_GROUP, SETTINGS_GROUP, &repeats_parameter,
                             &baseline_parameter, &baseline_repeats_parameter, &baseline_host_parameter,
                             &baseline_device_parameter, &baseline_start_parameter, &baseline_end_parameter,
                             &item_group_parameter, &fail_above_parameter),
    .tables = TABLES({TABLE_compare, "rows[]", NULL}, {TABLE_compare_environment, "environment[]", NULL},
                     {TABLE_runs, "baseline", NULL}, {TABLE_runs, "run", NULL}),
};

/* The baseline has a selection of its own, so that two parts of one session can be compared. It shares the other
 * parameters with the run, except for the label. */
static parameter_list baseline_parameters(const struct request *request)
{
    parameter_list list = {0};
    for (size_t i = 0; i < request->parameter_count; i++) {
        struct parameter parameter = request->parameters[i];
        if (text_starts(parameter.key, BASELINE_PREFIX))
            parameter.key += strlen(BASELINE_PREFIX);
        else if (parameter_specs_include(PARAMETERS(SELECTION_GROUP, &setting_parameters[RUN_LABEL]), parameter.key))
            continue;
        VEC_PUSH(request->pool, list, parameter);
    }
    return list;
}

void handle_compare(struct request *request)
{
    struct session_ref own = {.parameter = session_parameter.name};
    struct session_ref other = {.parameter = baseline_parameter.name,
                                .key = parameter_text(request, &baseline_parameter)};
    double limit = parameter_share(request, &fail_above_parameter);
    request_run_format(request);
    request_item_group(request);
    struct run_stats *baseline =
        load_run_with_repeats(request, other, &baseline_repeats_parameter, baseline_parameters(request), true);
    struct run_stats *run = load_run_with_repeats(request, own, &repeats_parameter, request_parameters(request), true);
    write_difference_reply(request, compare_runs(request->pool, baseline, run), limit);
}
