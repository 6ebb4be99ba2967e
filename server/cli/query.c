#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "processing/base/terminal.h"
#include "processing/store/catalog_cache.h"
#include "processing/store/power_logs.h"
#include "server/cli/commands.h"
#include "server/dispatch.h"

static void check_output(bool is_written)
{
    if (!is_written)
        fail(ERR_IO, "the output cannot be written: %s", strerror(errno));
}

/* A name must not drive a terminal, so control characters are spelt as JSON would. A pipe gets the exact bytes. */
static void print_for_terminal(struct str text)
{
    const char *end = text.data + text.size;
    for (const char *at = text.data; at < end;) {
        size_t length = utf8_length(at, end);
        unsigned char first = (unsigned char)at[0], last = (unsigned char)at[length ? length - 1 : 0];
        bool ends_line = first == '\n' || (first == '\r' && at + 1 < end && at[1] == '\n');
        bool is_control = first < ' ' || first == 0x7f || (first == 0xc2 && last < 0xa0);
        if (!length || (is_control && !ends_line))
            check_output(printf("\\u%04x", length || first < 0x80 ? last : 0xfffd) > 0);
        else
            check_output(fwrite(at, 1, length, stdout) == length);
        at += MAX(length, 1);
    }
}

void print_reply(struct request *request)
{
    struct buffer *out = &request->body;
    char last = '\n';
    bool is_terminal = isatty(STDOUT_FILENO);
    for (bool has_more = true; has_more; out->size = 0) {
        has_more = request->stream && request->stream(request->stream_state, out);
        if (out->size) {
            if (is_terminal)
                print_for_terminal(buffer_str(out));
            else
                check_output(fwrite(out->data, 1, out->size, stdout) == out->size);
            last = out->data[out->size - 1];
        }
    }
    check_output((last == '\n' || putchar('\n') != EOF) && fflush(stdout) == 0);
}

static const struct catalog_session *merge_paths(const struct request *request)
{
    const struct catalog *catalog = catalog_cache_rescan(request->pool);
    const struct catalog_session *session = catalog_merge(request->pool, catalog);
    if (!session)
        fail(ERR_NOT_FOUND, "%s", catalog_explain_empty(request->pool, catalog));
    if (catalog->sessions.count > catalog->path_count && !request_text(request, "session"))
        log_message(
            "%zu captures are read as one session. To read one, add session=NAME with a name from `query sessions`",
            catalog->sessions.count);
    for (size_t i = 0; i < catalog->path_count; i++)
        VEC_EACH (skip, catalog->skipped)
            if (text_is(skip->path, catalog->paths[i]))
                log_message("skipped %s: %s", skip->path, skip->reason);
    return session;
}

struct lookup {
    struct pool *pool;
    const char *view;
    const struct route *route;
};

static void look_up(void *context)
{
    struct lookup *lookup = context;
    lookup->route = route_find(lookup->pool, lookup->view);
}

/* On the command line an unknown view is wrong usage. */
static const struct route *view_route(struct pool *pool, const char *view)
{
    struct lookup lookup = {.pool = pool, .view = view};
    struct error err;
    if (!guard_run(look_up, &lookup, &err))
        fail(err.code == ERR_NOT_FOUND ? ERR_BAD_REQUEST : err.code, "%s", err.message);
    return lookup.route;
}

/* Without a capture, the logs are all that there is to tell of. */
static void require_logs(struct pool *pool, const struct options *options)
{
    const struct power_inputs *inputs = power_logs_read(pool, NULL, options);
    if (!inputs->files.count)
        fail(ERR_NOT_FOUND, "there is no power log: " NO_POWER_LOG ". And %s",
             catalog_explain_empty(pool, catalog_cache_current(pool)));
    VEC_EACH (file, inputs->files)
        if (!file->log->failure)
            return;
    fail(ERR_CORRUPT, "%s: %s", inputs->files.items[0].path, inputs->files.items[0].log->failure);
}

void command_query(struct pool *pool, const struct options *options)
{
    struct dispatch dispatch = {.request = {.pool = pool,
                                            .parameters = options->parameters.items,
                                            .parameter_count = options->parameters.count}};
    dispatch.route = view_route(pool, options->view);
    route_check(dispatch.route, &dispatch.request);
    dispatch.has_only_logs = text_is(dispatch.route->name, "power") && !catalog_cache_scan_once(pool)->sessions.count;
    if (dispatch.has_only_logs)
        require_logs(pool, options);
    else if (dispatch.route->need != NEEDS_CATALOG)
        dispatch.default_session = merge_paths(&dispatch.request);
    dispatch_run(&dispatch);
    print_reply(&dispatch.request);
}
