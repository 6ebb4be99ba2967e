/* compare.c - the `compare` view. */
#include "handlers/compare/run_loading.h"
#include "handlers/compare/run_output.h"
#include "handlers/compare/run_parameters.h"
#include "handlers/row_parameters.h"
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

#define BASELINE_PARAMETER(name_, type_, default_)                                                                     \
    {                                                                                                                  \
        .name = BASELINE_PREFIX name_, .type = (type_), .meaning = "Like `" name_ "`, for the baseline.",              \
        .default_note = (default_)                                                                                     \
    }

static const struct parameter_spec baseline_own_parameters[] = {
    BASELINE_PARAMETER("host", PARAMETER_TEXT, "the counterparts of the run's hosts"),
    BASELINE_PARAMETER("hosts", PARAMETER_LIST, "the counterparts of the run's hosts"),
    BASELINE_PARAMETER("device", PARAMETER_TEXT, "the counterpart of the run's device"),
    BASELINE_PARAMETER("start_ns", PARAMETER_TIME, "the run's range"),
    BASELINE_PARAMETER("end_ns", PARAMETER_TIME, "the run's range"),
    BASELINE_PARAMETER("step", PARAMETER_TEXT, "the counterpart of the run's step"),
    BASELINE_PARAMETER("chip", PARAMETER_TEXT, "the recognised chip"),
    BASELINE_PARAMETER("peak", PARAMETER_LIST, "the chip's figures"),
};

static const struct parameter_spec same_selection_parameter = {
    .name = "same_selection",
    .type = PARAMETER_INTEGER,
    .meaning = "0 keeps the run's selection from the baseline, which only the `baseline_` parameters then narrow.",
    .most = 1,
    .fallback = 1,
};

static const struct parameter_spec fail_above_parameter = {
    .name = "fail_above",
    .type = PARAMETER_PERCENTAGE,
    .meaning = "Adds `gate`, which says whether the run is more than this much slower, such as `5%`.",
};

const struct view_interface compare_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, RUN_TABLE_GROUP, &row_parameter, CEILINGS_GROUP, SETTINGS_GROUP,
                             &repeats_parameter, &baseline_parameter, &baseline_repeats_parameter,
                             &baseline_own_parameters[0], &baseline_own_parameters[1], &baseline_own_parameters[2],
                             &baseline_own_parameters[3], &baseline_own_parameters[4], &baseline_own_parameters[5],
                             &baseline_own_parameters[6], &baseline_own_parameters[7], &same_selection_parameter,
                             &item_group_parameter, &fail_above_parameter),
    .tables = TABLES({TABLE_compare, "rows[]", NULL}, {TABLE_compare_environment, "environment[]", NULL},
                     {TABLE_compare_fusion, "fusion[]", NULL}, {TABLE_compare_framework, "framework[]", NULL},
                     {TABLE_runs, "baseline", NULL}, {TABLE_runs, "run", NULL}),
};

/* The baseline's range and step are one choice of time, so giving any part of it replaces all of the run's. */
static bool baseline_has_own_time(const struct request *request)
{
    return request_text(request, BASELINE_PREFIX "start_ns") || request_text(request, BASELINE_PREFIX "end_ns") ||
           request_text(request, BASELINE_PREFIX "step");
}

/* The baseline shares the run's parameters, except for its label and for the chip and peaks that the user gave to the
 * run's own session. The `baseline_` parameters come first, and so replace the run's. */
static struct run_request baseline_request(const struct request *request, const struct run_stats *run)
{
    struct pool *pool = request->pool;
    bool is_selected_alike = parameter_integer(request, &same_selection_parameter);
    const char *key = parameter_text(request, &baseline_parameter);
    parameter_list own = {0},
                   shared = parameters_without(pool, request_parameters(request),
                                               PARAMETERS(SESSION_BOUND_GROUP, &setting_parameters[RUN_LABEL]));
    if (!is_selected_alike || baseline_has_own_time(request))
        shared = parameters_without(pool, shared, PARAMETERS(&start_parameter, &end_parameter));
    if (!text_is(key, run->repeats.items[0].id) && !text_is(key, run->repeats.items[0].name))
        shared = parameters_without(pool, shared, PARAMETERS(&chip_parameter, &peak_parameter));
    VEC_EACH (parameter, shared)
        if (text_starts(parameter->key, BASELINE_PREFIX))
            VEC_PUSH(pool, own, (struct parameter){parameter->key + strlen(BASELINE_PREFIX), parameter->value});
    VEC_EACH (parameter, shared)
        VEC_PUSH(pool, own, *parameter);
    struct selection_outline *outline = NEW(pool, struct selection_outline);
    *outline = run->outline;
    outline->step = baseline_has_own_time(request) ? NULL : outline->step;
    return (struct run_request){own, true, is_selected_alike ? outline : NULL};
}

/* Two parts of one session may be compared, but a repeat that is on both sides would shrink the change. */
static void refuse_shared_repeats(struct pool *pool, const struct run_stats *baseline, const struct run_stats *run)
{
    struct map places = {0};
    for (size_t i = 0; i < baseline->repeats.count; i++)
        map_claim(pool, &places, hash_text(baseline->repeats.items[i].id, 0))->value = i + 1;
    for (size_t i = 0; i < run->repeats.count; i++) {
        uint64_t place = map_get(&places, hash_text(run->repeats.items[i].id, 0));
        if (place > 1 || (place == 1 && i > 0))
            fail(ERR_BAD_REQUEST, "%s: \"%.80s\" cannot be part of both the run and the baseline",
                 i > 0 ? repeats_parameter.name : baseline_repeats_parameter.name, run->repeats.items[i].name);
    }
}

void handle_compare(struct request *request)
{
    struct session_ref own = {.parameter = session_parameter.name};
    struct session_ref other = {.parameter = baseline_parameter.name,
                                .key = parameter_text(request, &baseline_parameter)};
    double limit = parameter_share(request, &fail_above_parameter);
    request_run_format(request);
    request_item_group(request);
    struct run_stats *run = load_run_with_repeats(request, own, &repeats_parameter,
                                                  (struct run_request){request_parameters(request), true, NULL});
    struct run_stats *baseline =
        load_run_with_repeats(request, other, &baseline_repeats_parameter, baseline_request(request, run));
    refuse_shared_repeats(request->pool, baseline, run);
    write_difference_reply(request, compare_runs(request->pool, baseline, run), limit);
}
