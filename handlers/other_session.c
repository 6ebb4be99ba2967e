#include "handlers/other_session.h"

#include "handlers/common_parameters.h"
#include "handlers/session_access.h"
#include "processing/store/catalog_cache.h"
#include "processing/store/catalog_scan.h"

static struct session_ref scan_path(struct pool *pool, struct session_ref ref)
{
    const char **paths = NEW(pool, const char *);
    *paths = ref.key;
    ref.catalog = catalog_scan(pool, paths, 1, NULL);
    ref.session = catalog_merge(pool, ref.catalog);
    if (!ref.session)
        fail(ERR_NOT_FOUND, "%s: %s", ref.parameter, catalog_explain_empty(pool, ref.catalog));
    return ref;
}

/* Returns `ref` with its catalog and session filled in. */
static struct session_ref resolve(struct pool *pool, const struct request *parent, struct session_ref ref)
{
    if (ref.session)
        return ref;
    ref.catalog = catalog_cache_scan_once(pool);
    ref.key = ref.key ? ref.key : request_text(parent, "session");
    ref.session = ref.key ? catalog_find(pool, ref.catalog, ref.key) : parent->default_session;
    if (ref.session)
        return ref;
    if (!ref.key)
        fail(ERR_BAD_REQUEST, "the parameter session is missing");
    /* Only the command line may name a path. A client of the server must not reach files outside the served ones. */
    if (!parent->options->roots.is_confined && file_info(ref.key).type != FILE_MISSING)
        return scan_path(pool, ref);
    ref.session = find_session(pool, ref.parameter, ref.key, &ref.catalog);
    return ref;
}

struct visit_task {
    const struct session_visit *visit;
    struct request request;
    struct other_session other;
};

static void run_visitor(struct request *request, void *context)
{
    (void)request;
    const struct visit_task *task = context;
    task->visit->run(task->visit->context, &task->other);
}

static void open_and_visit(void *context)
{
    struct visit_task *task = context;
    bool summaries_only = task->visit->summaries_only;
    request_run_with_session(&task->request,
                             (struct session_task){.access = summaries_only ? ACCESS_STORED_AGGREGATES : ACCESS_VISITS,
                                                   .summaries_only = summaries_only,
                                                   .run = run_visitor,
                                                   .context = task});
}

void request_visit_session(const struct request *request, const struct session_visit *visit)
{
    struct pool *pool = pool_new(request->pool);
    struct session_ref ref = resolve(pool, request, visit->ref);
    VEC(struct parameter) parameters = {0};
    for (size_t i = 0; i < visit->parameter_count; i++)
        VEC_PUSH(pool, parameters, visit->parameters[i]);
    /* The `version` parameter belongs to the request's own session, so it is passed on only to that one. */
    bool is_own_session = !visit->ref.key && !visit->ref.session;
    for (size_t i = 0; is_own_session && i < request->parameter_count; i++)
        if (text_is(request->parameters[i].key, "session") || text_is(request->parameters[i].key, "version"))
            VEC_PUSH(pool, parameters, request->parameters[i]);

    /* Runs are comparable only if their steps are marked alike, so every session gets the request's markers. */
    const struct request given = {.parameters = visit->parameters, .parameter_count = visit->parameter_count};
    for (size_t i = 0; i < request->parameter_count; i++) {
        const char *key = request->parameters[i].key;
        if (parameter_specs_include(PARAMETERS(MARKERS_GROUP), key) && !request_text(&given, key))
            VEC_PUSH(pool, parameters, request->parameters[i]);
    }

    /* The session's side files are searched for up to the paths of its own catalog. */
    struct view_options options = *request->options;
    options.roots.cache = ref.side_files;
    options.roots.paths = (text_list){0};
    for (size_t i = 0; i < ref.catalog->path_count; i++)
        VEC_PUSH(pool, options.roots.paths, ref.catalog->paths[i]);
    struct visit_task task = {.visit = visit,
                              .request = {.pool = pool,
                                          .options = &options,
                                          .parameters = parameters.items,
                                          .parameter_count = parameters.count,
                                          .default_session = ref.session,
                                          .selection_traits = request->selection_traits,
                                          .widenings = is_own_session ? request->widenings : NULL}};
    task.other = (struct other_session){&task.request, ref.session, options.roots, ref.catalog};
    /* The pool is freed after a failure too, because some callers go on to the next session. */
    struct error err;
    bool is_done = guard_run(open_and_visit, &task, &err);
    pool_free(pool);
    if (!is_done)
        fail_with(&err);
}
