#include "server/other_session.h"

#include <stddef.h>
#include <unistd.h>

#include "processing/store/benchmark_reports.h"
#include "processing/store/catalog_cache.h"
#include "server/dispatch.h"

struct visit {
    struct dispatch dispatch; /* first, so that its handler finds the rest */
    struct session_wish wish;
};

static const struct dispatch *dispatch_of(const struct request *request)
{
    return (const void *)((const char *)request - offsetof(struct dispatch, request));
}

static void handle_visit(struct request *request)
{
    const struct session_wish *wish = &((const struct visit *)dispatch_of(request))->wish;
    text_list roots = {0};
    for (size_t i = 0; i < wish->catalog->path_count; i++)
        VEC_PUSH(request->pool, roots, wish->catalog->paths[i]);
    const char *path = wish->session->hosts.items[0].file->path;
    text_list folders =
        wish->summaries_only ? (text_list){0} : folders_beside(request->pool, path, roots, dispatch_is_serving());
    wish->visit(wish->context, &(struct other_session){request, wish->session->modified_s, folders});
}

static void run_visit(void *context)
{
    dispatch_run(&((struct visit *)context)->dispatch);
}

static struct session_wish scan_path(struct pool *pool, struct session_wish wish)
{
    const char **paths = NEW(pool, const char *);
    *paths = wish.key;
    wish.catalog = catalog_scan(pool, paths, 1, NULL);
    wish.session = catalog_merge(pool, wish.catalog);
    if (!wish.session)
        fail(ERR_NOT_FOUND, "%s: %s", wish.parameter, catalog_explain_empty(pool, wish.catalog));
    return wish;
}

static struct session_wish find_session(struct pool *pool, const struct dispatch *parent, struct session_wish wish)
{
    wish.catalog = catalog_cache_scan_once(pool);
    wish.key = wish.key ? wish.key : request_text(&parent->request, "session");
    wish.session = wish.key ? catalog_find(pool, wish.catalog, wish.key) : parent->default_session;
    if (wish.session)
        return wish;
    if (!wish.key)
        fail(ERR_BAD_REQUEST, "the parameter session is missing");
    /* A client of the server never names a path. */
    if (!dispatch_is_serving() && access(wish.key, F_OK) == 0)
        return scan_path(pool, wish);
    wish.catalog = catalog_cache_rescan(pool);
    wish.session = catalog_find(pool, wish.catalog, wish.key);
    if (!wish.session)
        fail(ERR_NOT_FOUND, "%s: there is no session or file \"%s\". The view `sessions` lists those there are",
             wish.parameter, text_shorten(pool, wish.key, 200));
    return wish;
}

void other_session_visit(const struct request *request, const struct session_wish *wish)
{
    static const struct route route = {.name = "compare",
                                       .handle = handle_visit,
                                       .need = NEEDS_SESSION,
                                       .parameters = "host device start_ns end_ns" CEILING_PARAMETERS};
    static const struct route glance = {.name = "trend",
                                        .handle = handle_visit,
                                        .need = NEEDS_SESSION,
                                        .parameters = "",
                                        .is_stored = route_covers_whole_hosts};
    struct pool *pool = pool_new(request->pool);
    struct visit visit = {.wish = wish->session ? *wish : find_session(pool, dispatch_of(request), *wish)};
    VEC(struct parameter) parameters = {0};
    for (size_t i = 0; i < wish->parameter_count; i++)
        VEC_PUSH(pool, parameters, wish->parameters[i]);
    /* A version is that of the request's own session. */
    for (size_t i = 0; !wish->key && !wish->session && i < request->parameter_count; i++)
        if (text_is(request->parameters[i].key, "session") || text_is(request->parameters[i].key, "version"))
            VEC_PUSH(pool, parameters, request->parameters[i]);
    visit.dispatch = (struct dispatch){
        .route = wish->summaries_only ? &glance : &route,
        .summaries_only = wish->summaries_only,
        .request = {.pool = pool, .parameters = parameters.items, .parameter_count = parameters.count},
        .default_session = visit.wish.session};
    struct error err;
    bool is_done = guard_run(run_visit, &visit, &err);
    pool_free(pool);
    if (!is_done)
        fail_with(&err);
}
