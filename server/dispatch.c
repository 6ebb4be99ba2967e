#include "server/dispatch.h"

#include "handlers/session_access.h"
#include "handlers/widening.h"
#include "processing/base/deadline.h"
#include "processing/base/system.h"
#include "processing/loader/index_writer.h"
#include "processing/loader/summary_cache.h"
#include "processing/model/block_cache.h"
#include "processing/store/blob_store.h"
#include "processing/store/catalog_cache.h"
#include "processing/store/host_index.h"
#include "processing/store/power_logs.h"
#include "server/tile_scheduler.h"

enum { NS_PER_MS = 1000000 };

static struct view_options view_options;
static struct tile_scheduler scheduler = {
    .time_slice_ns = 25L * NS_PER_MS, .max_wait_ns = 250L * NS_PER_MS, .lock = PTHREAD_MUTEX_INITIALIZER};

void dispatch_open(const struct options *options)
{
    bool is_serving = options->command == COMMAND_SERVE;
    view_options = (struct view_options){
        .loader = {.memory_limit_bytes = options->memory_limit_bytes,
                   .never_summarizes = options->has_no_index,
                   .always_summarizes = options->index_folder != NULL,
                   .logs_progress = !is_serving,
                   .expects_more_requests = is_serving},
        .roots = {.paths = options->paths, .is_confined = is_serving},
        .report_paths = options->report_paths,
        .power_paths = options->power_paths,
        .source_roots = options->source_roots,
        .ceiling_flags = &options->ceiling_flags,
        .power_flags = &options->power_flags,
        .marker_flags = options->marker_flags,
        .timeout_s = is_serving ? options->request_timeout_s : 0,
    };
    scheduler.slot_count = MIN(system_core_count(), MAX_WORKERS);
    host_cache_open(options->memory_limit_bytes);
    catalog_cache_open(options->paths.items, options->paths.count);
    blob_store_open(options->index_folder);
    host_index_enable(!options->has_no_index);
}

void dispatch_close(void)
{
    summary_cache_forget_all();
    session_version_forget_all();
    power_logs_forget_all();
    host_cache_close();
    catalog_cache_close();
}

const struct view_options *dispatch_view_options(void)
{
    return &view_options;
}

static void run_view(struct request *request, void *context)
{
    const struct route *route = context;
    if (route->need == NEEDS_CATALOG)
        request->catalog = catalog_cache_rescan(request->lease);
    if (route->need == NEEDS_STATUS)
        request->status = request_load_status(request);
    if (route->is_scheduled) {
        /* The slot is taken after any load, and ends with the lease, which is once the reply has been compressed. */
        struct deadline paused = deadline_pause();
        tile_scheduler_wait(&scheduler, request->lease);
        deadline_resume(paused);
    }
    request->widenings = NEW(request->pool, struct widenings);
    request->widenings->pool = request->pool;
    route->handle(request);
    if (request->opened)
        index_writer_offer(request->opened->version, request->opened->loaded.has_previews);
    request_write_widenings(request);
}

static enum host_access host_access_of(const struct route *route, const struct request *request)
{
    /* Only a loaded host knows its tracks. */
    if (!route->is_stored || request_text(request, "tracks"))
        return ACCESS_VISITS;
    return route->is_stored(request) ? ACCESS_STORED_AGGREGATES : ACCESS_AGGREGATES;
}

/* Steps are found from the hosts' breakdowns of time, which no preview holds. */
static bool accepts_previews(const struct route *route, const struct request *request)
{
    return route->accepts_previews && !request_text(request, "step");
}

static bool has_only_side_files(const struct request *request)
{
    if (request->default_session)
        return false;
    /* On the command line, the lack of a default session already means that the paths hold no capture. */
    return !view_options.roots.is_confined ||
           (!request_text(request, "session") && !catalog_cache_rescan(request->pool)->sessions.count);
}

static void end_request(void *unused)
{
    (void)unused;
    block_cache_release();
}

void dispatch_run(const struct route *route, struct request *request)
{
    index_writer_note_request(request->pool);
    pool_defer(request->pool, 0, end_request);
    route_check(route, request);
    request_markers(request); /* A bad marker must fail the request, and not each of the sessions that it visits. */
    request->options = &view_options;
    request->selection_traits = route->selection_traits;
    if (route->need != NEEDS_SESSION) {
        request_retry_on_change(request, run_view, (void *)route);
        return;
    }
    struct session_task task = {.access = host_access_of(route, request),
                                .run = run_view,
                                .context = (void *)route,
                                .accepts_previews = accepts_previews(route, request),
                                .draws_timeline = route->draws_timeline};
    if (route->works_without_capture && has_only_side_files(request))
        request_run_without_hosts(request, task);
    else
        request_run_with_session(request, task);
}

bool dispatch_stream(const struct request *request, struct buffer *out)
{
    out->size = 0;
    bool has_more = request->stream(request->stream_state, out);
    request_check_files(request);
    return has_more;
}
