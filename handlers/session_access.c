#include "handlers/session_access.h"

#include "handlers/common_parameters.h"
#include "handlers/needed_hosts.h"
#include "processing/base/deadline.h"
#include "processing/store/catalog_cache.h"

enum { MAX_ATTEMPTS = 3 };

static const struct catalog_session *find_without_scan(struct pool *pool, const char *key)
{
    const struct catalog *catalog = catalog_cache_current(pool);
    return catalog ? catalog_find(pool, catalog, key) : NULL;
}

const struct catalog_session *find_session(struct pool *pool, const char *parameter, const char *key,
                                           const struct catalog **catalog)
{
    const struct catalog *searched = catalog_cache_current(pool);
    const struct catalog_session *session = searched ? catalog_find(pool, searched, key) : NULL;
    if (!session || catalog_session_may_have_grown(pool, session)) {
        searched = catalog_cache_rescan(pool);
        session = catalog_find(pool, searched, key);
    }
    if (!session)
        fail(ERR_NOT_FOUND, "%s: there is no session or file \"%s\". The view `sessions` lists those there are",
             parameter, text_shorten(pool, key, 200));
    if (catalog)
        *catalog = searched;
    return session;
}

/* Returns the `session` parameter, or NULL for the default session. */
static const char *session_key(const struct request *request)
{
    return request->default_session ? request_text(request, "session") : request_required(request, "session");
}

static const char *request_marker(const struct request *request, const struct parameter_spec *spec)
{
    return marker_check(parameter_text(request, spec), ERR_BAD_REQUEST, spec->name);
}

struct markers request_markers(const struct request *request)
{
    return (struct markers){.step = request_marker(request, &step_marker_parameter),
                            .input = request_marker(request, &input_marker_parameter)};
}

static const struct session_version *choose_version(const struct request *request)
{
    struct pool *pool = request->lease;
    const char *key = session_key(request), *tag = request_text(request, "version");
    struct marker_sources sources = {request_markers(request), request->options->marker_flags, request->options->roots};
    const struct session_version *version = key && tag ? session_version_recall(pool, tag, key, sources.request) : NULL;
    if (version)
        return version;
    version =
        session_version_new(pool, key ? find_session(pool, "session", key, NULL) : request->default_session, sources);
    if (tag && !text_is(tag, version->tag))
        session_version_fail_as_changed(version);
    return version;
}

struct load_status request_load_status(const struct request *request)
{
    const char *key = session_key(request);
    if (key && catalog_cache_is_scanning() && !find_without_scan(request->lease, key))
        return (struct load_status){LOAD_UNLOADED, 0, NULL};
    return session_load_status(request->lease, choose_version(request));
}

struct request_attempt {
    struct request *request;
    void (*run)(struct request *, void *context);
    void *context;
};

static void run_attempt(void *context)
{
    const struct request_attempt *attempt = context;
    attempt->run(attempt->request, attempt->context);
}

void request_retry_on_change(struct request *request, void (*attempt)(struct request *, void *context), void *context)
{
    request->body = (struct buffer){.pool = request->pool};
    const struct request fresh = *request;
    for (int attempts = 1;; attempts++) {
        request->lease = pool_new(request->pool);
        struct error err;
        if (guard_run(run_attempt, &(struct request_attempt){request, attempt, context}, &err))
            return;
        if (err.code != ERR_CHANGED || request_text(request, "version") || attempts == MAX_ATTEMPTS)
            fail_with(&err);
        pool_free(request->lease);
        *request = fresh;
        catalog_cache_rescan(request->pool);
    }
}

void request_check_files(const struct request *request)
{
    if (request->opened && session_was_overwritten(&request->opened->loaded))
        session_version_fail_as_changed(request->opened->version);
}

/* The time limit starts after the load, which serves every later request and is bounded by the memory limit. */
static void run_in_time(struct request *request, const struct session_task *task)
{
    struct error err;
    struct deadline outer = deadline_get();
    deadline_set(deadline_after(request->options->timeout_s));
    bool is_done = guard_run(run_attempt, &(struct request_attempt){request, task->run, task->context}, &err);
    deadline_set(outer);
    /* An overwritten file may be what made the view fail, so it is reported in place of that failure. */
    request_check_files(request);
    if (!is_done)
        fail_with(&err);
}

struct session_attempt {
    struct request *request;
    struct session_task task;
    bool has_lacked_memory;
};

static void load_and_run(struct request *request, void *context)
{
    const struct session_attempt *attempt = context;
    const struct session_task *task = &attempt->task;
    deadline_check_client();
    struct open_session *opened = request->opened = NEW(request->pool, struct open_session);
    request->version = opened->version = choose_version(request);
    struct load_request load = {.version = opened->version,
                                .options = &request->options->loader,
                                .access = task->access,
                                .accepts_previews = task->accepts_previews,
                                .draws_timeline = task->draws_timeline,
                                .is_pinned = request_text(request, "version") != NULL,
                                .keeps_file_clocks = parameter_choice(request, &clocks_parameter) == 1,
                                .summaries_only = task->summaries_only};
    load.has_lacked_memory = attempt->has_lacked_memory;
    if (task->access == ACCESS_VISITS) {
        load.held_hosts = request_held_hosts(request);
        load.names_some_hosts = request_names_some_hosts(request);
    }
    opened->can_shrink = session_load_can_shrink(request->lease, &load);
    opened->loaded = session_load(request->lease, &load);
    if (!request->default_session)
        session_version_remember(request->lease, opened->version, session_key(request), request_markers(request));
    request->session = opened->loaded.session;
    run_in_time(request, task);
}

static void attempt_session(void *context)
{
    struct session_attempt *attempt = context;
    request_retry_on_change(attempt->request, load_and_run, attempt);
}

/* The size of a file says only roughly how much memory its host will take. A session that turns out not to fit is
 * opened again from summaries. */
void request_run_with_session(struct request *request, struct session_task task)
{
    const struct request fresh = *request;
    struct session_attempt attempt = {request, task, false};
    struct error err;
    if (guard_run(attempt_session, &attempt, &err))
        return;
    if (err.code != ERR_NO_MEMORY || request->opened == fresh.opened || !request->opened ||
        !request->opened->can_shrink)
        fail_with(&err);
    pool_free(request->lease);
    *request = fresh;
    attempt.has_lacked_memory = true;
    attempt_session(&attempt);
}

static void run_on_empty_session(struct request *request, void *task)
{
    struct session *session = NEW(request->pool, struct session);
    session->hosts = NEW(request->pool, struct session_host); /* C forbids adding even 0 to NULL. */
    request->session = session;
    request->opened = NEW(request->pool, struct open_session);
    run_in_time(request, task);
}

void request_run_without_hosts(struct request *request, struct session_task task)
{
    request_retry_on_change(request, run_on_empty_session, &task);
}

bool request_reply_is_immutable(const struct request *request)
{
    const struct open_session *opened = request->opened;
    return opened && opened->version && request_text(request, "version") && !opened->loaded.has_io_error &&
           !opened->has_read_side_files && !request->may_change;
}
