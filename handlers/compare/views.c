/* views.c - the `run`, `compare` and `runs` views. */
#include "handlers/views.h"
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/compare/answer.h"
#include "processing/derive/cost/cost.h"
#include "processing/model/run_settings.h"
#include "processing/store/catalog.h"

#define BASELINE_PREFIX "baseline_"

void handle_run(struct request *request)
{
    answer_format(request);
    struct session_ref own = {.parameter = "session"};
    answer_run(request, read_pooled(request, own, "repeats", request_parameters(request), false));
}

/* The baseline has a scope of its own, so two parts of one session can be compared. */
static parameter_list baseline_parameters(const struct request *request)
{
    parameter_list list = {0};
    for (size_t i = 0; i < request->parameter_count; i++) {
        struct parameter parameter = request->parameters[i];
        if (text_starts(parameter.key, BASELINE_PREFIX))
            parameter.key += strlen(BASELINE_PREFIX);
        else if (is_one_of_words(parameter.key, " host device start_ns end_ns label "))
            continue;
        VEC_PUSH(request->pool, list, parameter);
    }
    return list;
}

void handle_compare(struct request *request)
{
    struct session_ref own = {.parameter = "session"};
    struct session_ref other = {.parameter = "baseline", .key = request_required(request, "baseline")};
    double limit = parse_limit(request_text(request, "fail_above"), "fail_above");
    answer_format(request);
    answer_group(request);
    struct run_record *baseline = read_pooled(request, other, "baseline_repeats", baseline_parameters(request), true);
    struct run_record *run = read_pooled(request, own, "repeats", request_parameters(request), true);
    answer_difference(request, compare_runs(request->pool, baseline, run), limit);
}

static session_list chosen_sessions(const struct request *request)
{
    struct pool *pool = request->pool;
    if (!request_text(request, "sessions"))
        return sessions_by_name(pool, request->catalog);
    text_list keys = split_sessions(pool, request_text(request, "sessions"));
    session_list sessions = {0};
    struct map seen = {0};
    VEC_EACH (key, keys) {
        const struct catalog_session *session = catalog_find(pool, request->catalog, *key);
        if (!session)
            fail(ERR_NOT_FOUND, "sessions: there is no session \"%.80s\". The view `sessions` lists those there are",
                 *key);
        if (map_number(pool, &seen, hash_text(session->id, 0)) == sessions.count)
            VEC_PUSH(pool, sessions, session);
    }
    return sessions;
}

struct attempt {
    const struct request *request;
    const struct catalog_session *session;
    struct run_record *record;
};

static void attempt_reading(void *context)
{
    struct attempt *attempt = context;
    const struct request *request = attempt->request;
    attempt->record =
        read_record(request, (struct session_ref){.catalog = request->catalog, .session = attempt->session},
                    request_parameters(request), false);
}

void handle_runs(struct request *request)
{
    struct pool *pool = request->pool;
    enum pooling pooling = request_integer(request, "pool", 1, 0, 1) ? POOL_LABELLED : POOL_NONE;
    answer_format(request);
    check_settings(pool, request_parameters(request));
    session_list sessions = chosen_sessions(request);
    struct study study = {.limit = NAN};
    VEC(struct run_record *) records = {0};
    VEC_EACH (session, sessions) {
        struct attempt attempt = {request, *session, NULL};
        struct error err;
        if (guard_run(attempt_reading, &attempt, &err))
            VEC_PUSH(pool, records, attempt.record);
        else if (err.code == ERR_BAD_REQUEST || err.code == ERR_NO_MEMORY)
            fail_with(&err);
        else
            property_add(pool, &study.failures, str_of((*session)->name), str_of(err.message));
    }
    study_add(pool, &study, records.items, records.count, 0, pooling);
    study_pair(pool, &study);
    answer_study(request, &study);
}
