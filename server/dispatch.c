#include "server/dispatch.h"

#include "processing/analysis/power/placement.h"
#include "processing/base/deadline.h"
#include "processing/base/system.h"
#include "processing/loader/summary_cache.h"
#include "processing/store/benchmark_reports.h"
#include "processing/store/catalog_cache.h"
#include "processing/store/power_logs.h"
#include "server/other_session.h"
#include "server/tile_scheduler.h"

enum { MOST_ATTEMPTS = 3 };

static struct options settings;
static struct turns tile_turns = {.slice_ns = 25000000, .patience_ns = 250000000, .lock = PTHREAD_MUTEX_INITIALIZER};

void dispatch_open(const struct options *options)
{
    settings = *options;
    tile_turns.seat_count = MIN(system_core_count(), MAX_WORKERS);
}

bool dispatch_is_serving(void)
{
    return settings.command == COMMAND_SERVE;
}

static const struct catalog_session *find_known(struct pool *pool, const char *key)
{
    const struct catalog *catalog = catalog_cache_current(pool);
    return catalog ? catalog_find(pool, catalog, key) : NULL;
}

static const struct catalog_session *find_session(struct pool *pool, const char *key)
{
    const struct catalog_session *session = find_known(pool, key);
    if (!session)
        session = catalog_find(pool, catalog_cache_rescan(pool), key);
    if (!session)
        fail(ERR_NOT_FOUND, "session: there is no session or file \"%s\". The view `sessions` lists those there are",
             text_shorten(pool, key, 200));
    return session;
}

/* The `session` parameter, or NULL for the default session. */
static const char *session_key(const struct dispatch *dispatch)
{
    return dispatch->default_session ? request_text(&dispatch->request, "session")
                                     : request_required(&dispatch->request, "session");
}

static const struct session_version *choose_edition(const struct dispatch *dispatch)
{
    struct pool *pool = dispatch->lease;
    const char *key = session_key(dispatch), *version = request_text(&dispatch->request, "version");
    const struct session_version *session_version = key && version ? session_version_recall(pool, version, key) : NULL;
    if (session_version)
        return session_version;
    session_version = session_version_new(pool, key ? find_session(pool, key) : dispatch->default_session);
    if (version && !text_is(version, session_version->version))
        session_version_fail_as_changed(session_version);
    return session_version;
}

static struct load_status session_status(const struct dispatch *dispatch)
{
    struct pool *pool = dispatch->lease;
    const char *key = session_key(dispatch);
    if (key && catalog_cache_is_scanning() && !find_known(pool, key))
        return (struct load_status){LOAD_UNLOADED, 0, NULL};

    return loading_status(pool, choose_edition(dispatch));
}

static const struct session *no_session(struct pool *pool)
{
    struct session *session = NEW(pool, struct session);
    session->hosts = NEW(pool, struct session_host); /* none, but loops add to the pointer */
    return session;
}

static const struct session *load_session(struct dispatch *dispatch)
{
    dispatch->session_version = choose_edition(dispatch);
    dispatch->loaded =
        loading_run(dispatch->lease, &(struct load_order){dispatch->session_version, dispatch->route,
                                                          &dispatch->request, &settings, dispatch->summaries_only});
    dispatch->is_immutable = request_text(&dispatch->request, "version") && !dispatch->loaded.may_recover;
    if (!dispatch->default_session)
        session_version_remember(dispatch->lease, dispatch->session_version, session_key(dispatch));
    return dispatch->loaded.session;
}

static void read_reports(void *state, struct ceiling_inputs *inputs)
{
    struct dispatch *dispatch = state;
    /* A version covers neither reports nor flags. */
    dispatch->is_immutable = false;
    struct deadline paused = deadline_pause(); /* or a good report would be called damaged */
    VEC_EACH (path, settings.report_paths)
        reports_read_given(dispatch->request.pool, *path, &inputs->reports);
    const struct catalog *catalog = catalog_cache_current(dispatch->request.pool);
    reports_read_beside(dispatch->request.pool, dispatch->session_version, settings.paths,
                        settings.command == COMMAND_SERVE, !catalog || catalog->sessions.count <= 1, &inputs->reports);
    deadline_resume(paused);
}

static const struct power_placement *place_power(void *state)
{
    struct dispatch *dispatch = state;
    struct pool *pool = dispatch->request.pool;
    dispatch->is_immutable = false;
    if (!dispatch->power)
        dispatch->power =
            power_place(pool, dispatch->request.session, power_logs_read(pool, dispatch->session_version, &settings));
    return dispatch->power;
}

/* What was read from a file that has been cut or overwritten meanwhile must not be sent, nor a failure that it led to.
 */
static void check_files(const struct dispatch *dispatch)
{
    if (loading_was_overwritten(&dispatch->loaded))
        session_version_fail_as_changed(dispatch->session_version);
}

static void handle(void *context)
{
    struct dispatch *dispatch = context;
    dispatch->route->handle(&dispatch->request);
}

/* Loads are not timed: they serve every later request, and the memory limit bounds them. */
static void handle_in_time(struct dispatch *dispatch)
{
    bool is_timed = settings.command == COMMAND_SERVE && dispatch->route->need == NEEDS_SESSION;
    struct error err;
    deadline_set(deadline_after(is_timed ? settings.request_timeout_s : 0));
    bool is_handled = guard_run(handle, dispatch, &err);
    deadline_set((struct deadline){0});
    check_files(dispatch);
    if (!is_handled)
        fail_with(&err);
}

static bool stream_and_check(void *state, struct buffer *out)
{
    const struct dispatch *dispatch = state;
    bool has_more = dispatch->stream(dispatch->stream_state, out);
    check_files(dispatch);
    return has_more;
}

static void attempt(void *context)
{
    struct dispatch *dispatch = context;
    struct request *request = &dispatch->request;
    dispatch->lease = pool_new(request->pool);
    request->body = (struct buffer){.pool = request->pool};
    request->visit_session = other_session_visit;
    switch (dispatch->route->need) {
    case NEEDS_CATALOG:
        request->catalog = catalog_cache_rescan(dispatch->lease);
        break;
    case NEEDS_STATUS:
        request->status = session_status(dispatch);
        break;
    case NEEDS_SESSION:
        if (text_is(dispatch->route->name, "power") && !dispatch->default_session && !request_text(request, "session"))
            dispatch->has_only_logs = dispatch->has_only_logs || !catalog_cache_rescan(dispatch->lease)->sessions.count;
        request->session = dispatch->has_only_logs ? no_session(request->pool) : load_session(dispatch);
        request->ceiling_flags = &settings.ceiling_flags;
        request->read_reports = read_reports;
        request->place_power = place_power;
        request->reports_state = dispatch;
        break;
    }
    /* Tiles come in floods. The turn begins after any load, and ends with the lease, once the reply is compressed. */
    if (text_is(dispatch->route->name, "tile"))
        turns_take(&tile_turns, dispatch->lease);
    handle_in_time(dispatch);
    dispatch->is_immutable &= !request->may_change;
}

/* A request without a version is for the files as they are, so it starts again if they change under it. */
void dispatch_run(struct dispatch *dispatch)
{
    struct request *request = &dispatch->request;
    route_check(dispatch->route, request);
    const struct dispatch fresh = *dispatch;
    struct error err;
    for (int attempts = 1; !guard_run(attempt, dispatch, &err); attempts++) {
        if (err.code != ERR_CHANGED || request_text(request, "version") || attempts == MOST_ATTEMPTS)
            fail_with(&err);
        pool_free(dispatch->lease);
        *dispatch = fresh;
        catalog_cache_rescan(request->pool);
    }
    if (request->stream) {
        dispatch->stream = request->stream;
        dispatch->stream_state = request->stream_state;
        request->stream = stream_and_check;
        request->stream_state = dispatch;
    }
}

void dispatch_close(void)
{
    roster_forget_all();
    session_version_forget_all();
    power_logs_forget_all();
    host_cache_close();
    catalog_cache_close();
}
