#include "server/http/router.h"

#include "processing/base/deadline.h"
#include "server/assets.h"
#include "server/http/reply.h"
#include "server/report/session_report.h"

/* What is known of a request while it is being answered. */
struct routed_request {
    const struct router *router;
    struct MHD_Connection *connection;
    const char *path;
    const char *inner_path; /* the path without the prefix and the first slash; NULL for the prefix alone */
    bool is_head, is_post, is_capture_busy;
    enum admission admission;
    struct pool *pool;
    struct exchange *exchange;
};

struct argument_reading {
    struct parameter *parameters;
    size_t count;
    bool keeps_token, has_nul;
};

static enum MHD_Result read_argument(void *context, enum MHD_ValueKind kind, const char *key, size_t key_size,
                                     const char *value, size_t value_size)
{
    (void)kind;
    struct argument_reading *reading = context;
    reading->has_nul |= strlen(key) != key_size || (value && strlen(value) != value_size);
    if ((key_size || value) && (reading->keeps_token || !text_is(key, "token")))
        reading->parameters[reading->count++] = (struct parameter){key, value ? value : ""};
    return MHD_YES;
}

static void read_parameters(struct exchange *exchange, bool keeps_token)
{
    int most = MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, NULL, NULL);
    struct argument_reading reading = {.parameters = NEW_ARRAY(exchange->pool, struct parameter, (size_t)most),
                                       .keeps_token = keeps_token};
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, read_argument, &reading);
    if (reading.has_nul)
        fail(ERR_BAD_REQUEST, "a parameter holds the byte %%00");
    exchange->request =
        (struct request){.pool = exchange->pool, .parameters = reading.parameters, .parameter_count = reading.count};
}

static const char *content_type_of(const char *path)
{
    static const struct {
        const char *suffix, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".ico", "image/x-icon"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_ends_any_case(path, types[i].suffix))
            return types[i].type;
    return "application/octet-stream";
}

static void answer_asset(struct exchange *exchange, const char *path)
{
    const struct asset *asset = assets;
    while (asset->path && !text_is(asset->path, path))
        asset++;
    if (!asset->path)
        fail(ERR_NOT_FOUND, "there is no file static/%s", text_shorten(exchange->pool, path, 200));
    reply_with_asset(exchange, asset, content_type_of(path));
    /* The policy has no frame-ancestors, because notebooks show the pages in a frame. Trusted types turn off
     * innerHTML and the like. */
    reply_add_header(exchange, "Content-Security-Policy",
                     text_format(exchange->pool,
                                 "default-src 'none'; script-src 'self'%s; style-src 'self'; img-src 'self'; "
                                 "connect-src 'self'; base-uri 'none'; form-action 'none'; "
                                 "require-trusted-types-for 'script'; trusted-types 'none'",
                                 asset_script_hashes));
}

/* The Copy link button needs the token, which a page cannot read from its cookie. */
static void answer_token(struct exchange *exchange, const char *token)
{
    struct buffer out = {.pool = exchange->pool};
    json_open(&out, NULL, '{');
    json_add_text(&out, "token", token);
    json_close(&out, '}');
    reply_with_secret(exchange, buffer_str(&out));
}

/* The pages' relative URLs work only if the address ends in a slash. The redirect is relative too, because a proxy
 * may hide the real address. */
static void redirect_to_slash(struct exchange *exchange, const char *prefix)
{
    const struct request *request = &exchange->request;
    struct buffer location = {.pool = exchange->pool};
    buffer_add_text(&location, "./");
    buffer_add_url_part(&location, strrchr(prefix, '/') + 1);
    buffer_add_char(&location, '/');
    for (size_t i = 0; i < request->parameter_count; i++) {
        buffer_add_char(&location, i ? '&' : '?');
        buffer_add_url_part(&location, request->parameters[i].key);
        buffer_add_char(&location, '=');
        buffer_add_url_part(&location, request->parameters[i].value);
    }
    reply_with_redirect(exchange, buffer_text(&location));
}

static const char *after(const char *text, const char *prefix)
{
    return text_starts(text, prefix) ? text + strlen(prefix) : NULL;
}

/* A proxy may keep the prefix or strip it, and may leave an extra slash when it strips it. */
static const char *strip_prefix(const char *path, const char *prefix)
{
    const char *rest = after(path, prefix);
    if (*prefix && rest && !*rest)
        return NULL;
    if (rest && *rest == '/')
        path = rest;
    return path + strspn(path, "/");
}

static bool is_page(const char *inner_path)
{
    return !*inner_path || text_is(inner_path, "index.html");
}

static bool is_refused(enum admission admission)
{
    return admission == TOKEN_MISSING || admission == TOKEN_WRONG;
}

static const char capture_place[] = "api/v1/capture", stop_place[] = "api/v1/capture/stop";

bool router_takes_post(const struct router *router, const char *path)
{
    const char *inner_path = strip_prefix(path, router->prefix);
    return router->button && inner_path && (text_is(inner_path, capture_place) || text_is(inner_path, stop_place));
}

static void answer_capture(struct routed_request *routed)
{
    struct capture_button *button = routed->router->button;
    const struct request *request = &routed->exchange->request;
    if (routed->is_post && text_is(routed->inner_path, capture_place)) {
        routed->is_capture_busy = !capture_button_start(button, request);
        if (routed->is_capture_busy)
            fail(ERR_LIMIT, "a capture is running already. Wait for it, or stop it");
    } else if (request->parameter_count) {
        fail(ERR_BAD_REQUEST, "only the POST that starts a capture takes parameters");
    } else if (routed->is_post) {
        capture_button_stop(button);
    }
    struct buffer out = {.pool = routed->pool};
    capture_button_describe(button, &out);
    reply_with_secret(routed->exchange, buffer_str(&out));
}

/* The file is an attachment, so that it is saved and never runs with the server's origin. */
static void answer_report(struct exchange *exchange)
{
    route_check(route_find(exchange->pool, "report"), &exchange->request);
    struct str html = session_report_build(exchange->pool, NULL, request_parameters(&exchange->request));
    reply_with_body(exchange, html, content_type_of(".html"), false);
    reply_add_header(exchange, "Content-Disposition", "attachment; filename=\"ridgeline-report.html\"");
}

static void answer_visit(void *context)
{
    struct routed_request *routed = context;
    const char *inner_path = routed->inner_path, *prefix = routed->router->prefix, *rest;
    routed->pool = pool_new(NULL);
    struct exchange *exchange = routed->exchange = NEW(routed->pool, struct exchange);
    *exchange = (struct exchange){.pool = routed->pool, .connection = routed->connection, .is_head = routed->is_head};
    read_parameters(exchange, !inner_path);

    if (!inner_path) {
        redirect_to_slash(exchange, prefix);
        return;
    }
    if (is_page(inner_path)) {
        answer_asset(exchange, "index.html");
        if (is_refused(routed->admission))
            exchange->status = MHD_HTTP_UNAUTHORIZED;
    } else if ((rest = after(inner_path, "static/"))) {
        answer_asset(exchange, rest);
    } else if (routed->is_post || text_is(inner_path, capture_place)) {
        answer_capture(routed);
    } else if (text_is(inner_path, "api/v1/report.html")) {
        answer_report(exchange);
    } else if ((rest = after(inner_path, "api/v1/"))) {
        dispatch_run(route_find(exchange->pool, rest), &exchange->request);
        reply_with_view(exchange);
    } else if (text_is(inner_path, "token")) {
        answer_token(exchange, routed->router->access.token);
    } else {
        fail(ERR_NOT_FOUND,
             "there is nothing at %s. Pages are at %s/ and views at %s/api/v1/VIEW. "
             "Behind a proxy that keeps its prefix, start ridgeline with --path_prefix",
             text_shorten(exchange->pool, routed->path, 200), prefix, prefix);
    }
    if (routed->admission == ADMITTED_BY_LINK)
        reply_add_header(exchange, "Set-Cookie",
                         access_cookie(routed->pool, &routed->router->access, routed->connection));
}

/* The program's own static files reveal nothing of a profile, so they need no token. A browser also gets the page
 * itself, which then asks for the token. */
static bool needs_token(const struct routed_request *routed)
{
    const char *accepted = MHD_lookup_connection_value(routed->connection, MHD_HEADER_KIND, "Accept");
    return routed->inner_path && !text_starts(routed->inner_path, "static/") &&
           !(is_page(routed->inner_path) && accepted && strstr(accepted, "text/html"));
}

struct http_response router_answer(const struct router *router, struct MHD_Connection *connection, const char *path,
                                   const char *method)
{
    struct routed_request routed = {.router = router,
                                    .connection = connection,
                                    .path = path,
                                    .inner_path = strip_prefix(path, router->prefix),
                                    .is_head = text_is(method, "HEAD"),
                                    .is_post = text_is(method, "POST"),
                                    .admission = access_admit(&router->access, connection)};
    if (routed.inner_path && text_is(routed.inner_path, "healthz"))
        return reply_healthy();
    const char *foreign = access_foreign_host(&router->access, connection);
    if (foreign)
        return reply_refusal(MHD_HTTP_FORBIDDEN, "forbidden",
                             "this server does not answer to the name \"%.255s\". If that is your proxy's or this "
                             "machine's, start ridgeline with --allow-host %.*s",
                             foreign, (int)MIN(strcspn(foreign, ":"), 255), foreign);
    if (is_refused(routed.admission) && needs_token(&routed))
        return reply_refusal(MHD_HTTP_UNAUTHORIZED, "unauthorized",
                             "%s. Open the link that ridgeline printed, add ?token=TOKEN, or send the header "
                             "\"Authorization: Bearer TOKEN\"",
                             routed.admission == TOKEN_WRONG ? "the token is wrong" : "this server needs a token");
    if (routed.is_post && !access_is_same_origin(connection))
        return reply_refusal(MHD_HTTP_FORBIDDEN, "forbidden",
                             "only this server's own pages may start or stop a capture. A proxy must pass on the Host "
                             "header. In a script, use `ridgeline capture`");
    struct error err;
    struct client_watch client = {
        .socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
    deadline_set((struct deadline){.client = &client});
    bool is_answered = guard_run(answer_visit, &routed, &err);
    deadline_set((struct deadline){0});
    if (is_answered)
        return (struct http_response){routed.exchange->status, routed.exchange->response, routed.pool};
    if (routed.exchange && routed.exchange->response)
        MHD_destroy_response(routed.exchange->response);
    pool_free(routed.pool);
    return routed.is_capture_busy ? reply_refusal(MHD_HTTP_CONFLICT, "busy", "%s", err.message) : reply_error(&err);
}
