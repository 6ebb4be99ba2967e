#include "processing/loader/indexer.h"

#include <time.h>

#include "processing/base/deadline.h"
#include "processing/base/terminal.h"
#include "processing/derive/derived_tracks.h"
#include "processing/model/tiles/lanes.h"
#include "processing/read/hlo/hlo.h"
#include "processing/store/host_index.h"
#include "processing/store/host_provider.h"

enum { PROGRESS_PERIOD_S = 2 };

struct indexer {
    struct pool *pool;
    struct indexed_host *hosts;
    size_t count;
    struct indexer_options options;
    _Atomic(time_t) logged_s;
    atomic_bool has_unsaved; /* a summary is only in memory, so stopping would lose work */
    bool is_alone;           /* the hosts that ran out of memory are now being tried one at a time */
};

struct index_task {
    struct pool *pool;
    struct indexed_host *host;
    const struct indexer_options *options;
};

static time_t now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void lay_out_track(void *tracks, size_t index, unsigned worker)
{
    (void)worker;
    track_lanes(((struct track **)tracks)[index]);
}

int index_write(struct pool *scratch, const struct host_file *file, const struct host *host)
{
    if (!host_index_is_wanted(file))
        return 0;
    parallel_for(host->tracks.count, lay_out_track, host->tracks.items);
    track_vec computed = *host_derived_tracks(host);
    parallel_for(computed.count, lay_out_track, computed.items);
    return host_index_write(scratch, file, host, (struct track *const *)computed.items, computed.count);
}

/* The summary is made while the host is in memory, so that the file is read once. */
static void write_both(void *context, struct pool *scratch, const struct host *loaded)
{
    const struct index_task *task = context;
    struct indexed_host *host = task->host;
    int error_number = index_write(scratch, host->file, loaded);
    host->stored = summary_store_get(task->pool, host->file);
    host->stored.is_new = true;
    if (error_number && !host->stored.unsaved_reason)
        host->stored.unsaved_reason =
            text_format(task->pool, "its index cannot be written: %s", strerror(error_number));
}

static void summarize(void *context)
{
    const struct index_task *task = context;
    const struct host_file *file = task->host->file;
    const atomic_size_t *waiter_count = task->options->whole_waiter_count;
    if (task->host->wants_index && host_index_is_wanted(file) && !host_index_is_fresh(task->pool, file))
        host_provider_visit(
            host_provider_new(task->pool, (struct host_provider_options){.files = file, .will_be_drawn = true}), 0,
            write_both, context);
    else if (waiter_count && !atomic_load(waiter_count))
        task->host->stored = summary_store_get_preview(task->pool, file, task->options->retains_hosts);
    else
        task->host->stored = summary_store_get(task->pool, file);
}

static void index_host(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct indexer *indexer = context;
    struct indexed_host *host = &indexer->hosts[index];
    if (host->error_message || (host->stored.summary && !host->stored.is_preview)) {
        atomic_fetch_add(indexer->options.done, 1);
        return;
    }
    if (!atomic_load(&indexer->has_unsaved))
        deadline_check_client();
    host->stored = (struct stored_summary){0};
    struct error err;
    struct pool *pool = pool_new(indexer->pool);
    bool is_done = guard_run(summarize, &(struct index_task){pool, host, &indexer->options}, &err);
    host->error_code = is_done ? ERR_NONE : err.code;
    if (host->stored.unsaved_reason)
        atomic_store(&indexer->has_unsaved, true);
    if (host->error_code == ERR_NO_MEMORY && !indexer->is_alone) {
        pool_free(pool);
        return;
    }
    host->error_message = is_done ? NULL : text_copy(pool, str_of(err.message));
    if (host->error_code == ERR_NO_MEMORY)
        return;
    size_t done = atomic_fetch_add(indexer->options.done, 1) + 1;
    time_t logged_s = atomic_load(&indexer->logged_s);
    if (indexer->options.logs_progress && now_s() >= logged_s + PROGRESS_PERIOD_S &&
        atomic_compare_exchange_strong(&indexer->logged_s, &logged_s, now_s()))
        log_message("%zu of %zu hosts are indexed", done, indexer->count);
}

/* A host that does not fit in memory beside the others is tried again alone once they are done. */
void index_hosts(struct pool *pool, struct indexed_host *hosts, size_t count, struct indexer_options options)
{
    struct indexer indexer = {.pool = pool, .hosts = hosts, .count = count, .options = options, .logged_s = now_s()};
    struct pool *sharing = pool_new(pool);
    if (count > 1)
        hlo_share_programs(sharing);
    parallel_for(count, index_host, &indexer);
    pool_free(sharing);
    indexer.is_alone = true;
    for (size_t i = 0; i < count; i++) {
        if (hosts[i].error_code == ERR_NO_MEMORY)
            index_host(&indexer, i, 0);
        if (hosts[i].error_code == ERR_NO_MEMORY || hosts[i].error_code == ERR_CHANGED)
            fail(hosts[i].error_code, "%s: %s", hosts[i].file->path, hosts[i].error_message);
    }
}
