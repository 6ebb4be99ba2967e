#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "handlers/widening.h"
#include "processing/base/terminal.h"
#include "processing/store/catalog_cache.h"
#include "processing/store/power_logs.h"
#include "server/cli/commands.h"
#include "server/cli/html_output.h"
#include "server/dispatch.h"
#include "server/report/session_report.h"

static void check_output(bool is_written)
{
    if (!is_written)
        fail(ERR_IO, "the output cannot be written: %s", strerror(errno));
}

/* A terminal gets control characters as escapes, so that a name cannot drive it. A pipe gets the exact bytes. */
static void print_piece(struct str piece, struct buffer *escaped)
{
    if (isatty(STDOUT_FILENO)) {
        escaped->size = 0;
        terminal_add_escaped(escaped, piece);
        piece = buffer_str(escaped);
    }
    check_output(fwrite(piece.data, 1, piece.size, stdout) == piece.size);
}

void print_reply(struct request *request)
{
    struct buffer *out = &request->body, escaped = {.pool = request->pool};
    char last = '\n';
    for (bool has_more = true; has_more;) {
        has_more = request->stream && dispatch_stream(request, out);
        if (out->size) {
            print_piece(buffer_str(out), &escaped);
            last = out->data[out->size - 1];
        }
    }
    check_output((last == '\n' || putchar('\n') != EOF) && fflush(stdout) == 0);
}

static const struct catalog_session *merge_paths(const struct request *request, const struct route *route)
{
    const struct catalog *catalog = catalog_cache_rescan(request->pool);
    const struct catalog_session *session = catalog_merge(request->pool, catalog);
    if (!session)
        fail(ERR_NOT_FOUND, "%s", catalog_explain_empty(request->pool, catalog));
    const char *chosen = request_text(request, "session");
    /* A report says itself if the captures are not one run. */
    if (catalog->sessions.count > catalog->path_count && !chosen && !text_is(route->name, "report"))
        log_message(
            "%zu captures are read as one session. To read one, add session=NAME with a name from `query sessions`",
            catalog->sessions.count);
    for (size_t i = 0; i < catalog->path_count; i++)
        VEC_EACH (skip, catalog->skipped)
            if (text_is(skip->path, catalog->paths[i]))
                log_message("skipped %s: %s", skip->path, skip->reason);
    const struct catalog_session *shown = chosen ? catalog_find(request->pool, catalog, chosen) : session;
    for (size_t i = 0; shown && i < shown->lost_files.count; i++)
        log_message("skipped %s, so its host is missing: %s", shown->lost_files.items[i].path,
                    shown->lost_files.items[i].reason);
    return session;
}

struct route_lookup {
    struct pool *pool;
    const char *view;
    const struct route *route;
};

static void look_up(void *context)
{
    struct route_lookup *lookup = context;
    lookup->route = route_find(lookup->pool, lookup->view);
}

/* On the command line an unknown view is wrong usage. */
static const struct route *view_route(struct pool *pool, const char *view)
{
    struct route_lookup lookup = {.pool = pool, .view = view};
    struct error err;
    if (!guard_run(look_up, &lookup, &err))
        fail(err.code == ERR_NOT_FOUND ? ERR_BAD_REQUEST : err.code, "%s", err.message);
    return lookup.route;
}

/* Without a capture, a view that can do without one needs at least one readable power log. */
static void require_logs(struct pool *pool, const struct options *options)
{
    struct power_inputs inputs = {0};
    power_logs_add(pool, options->power_paths, NULL, dispatch_view_options()->roots, &inputs);
    if (!inputs.files.count)
        fail(ERR_NOT_FOUND, "there is no power log: " NO_POWER_LOG ". And %s",
             catalog_explain_empty(pool, catalog_cache_current(pool)));
    VEC_EACH (file, inputs.files)
        if (!file->log->failure)
            return;
    fail(ERR_CORRUPT, "%s: %s", inputs.files.items[0].path, inputs.files.items[0].log->failure);
}

void command_query(struct pool *pool, const struct options *options)
{
    struct request request = {
        .pool = pool, .parameters = options->parameters.items, .parameter_count = options->parameters.count};
    const struct route *route = view_route(pool, options->view);
    route_check(route, &request);
    if (options->html_path)
        html_output_check(pool, options->html_path);
    if (route->works_without_capture && !catalog_cache_scan_once(pool)->sessions.count)
        require_logs(pool, options);
    else if (route_has_session(route))
        request.default_session = merge_paths(&request, route);
    if (options->html_path) {
        parameter_list parameters = request_parameters(&request);
        html_output_write(pool, options->html_path, session_report_build(pool, request.default_session, parameters));
        return;
    }
    dispatch_run(route, &request);
    /* A JSON reply says this itself. */
    if (request.content_type)
        VEC_EACH (widening, request.widenings->all)
            log_message("%s: %s", widening->part, widening->message);
    print_reply(&request);
}
