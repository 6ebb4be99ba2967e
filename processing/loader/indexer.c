#include "processing/loader/indexer.h"

#include <time.h>

#include "processing/base/system.h"
#include "processing/base/terminal.h"

enum { PROGRESS_PERIOD_S = 2 };

struct indexing {
    struct pool *pool;
    struct indexed_host *hosts;
    size_t count;
    atomic_size_t *done;
    bool says_progress;
    _Atomic(time_t) said_s;
    bool is_alone;
};

struct task {
    struct pool *pool;
    struct indexed_host *host;
};

static time_t now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static void summarize(void *context)
{
    const struct task *task = context;
    task->host->stored = store_summary(task->pool, task->host->session_version, task->host->number);
}

static void index_host(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct indexing *indexing = context;
    struct indexed_host *host = &indexing->hosts[index];
    struct error err;
    struct pool *pool = pool_new(indexing->pool);
    bool is_done = guard_run(summarize, &(struct task){pool, host}, &err);
    host->code = is_done ? ERR_NONE : err.code;
    if (host->code == ERR_NO_MEMORY && !indexing->is_alone) {
        pool_free(pool);
        return;
    }
    host->cause = is_done ? NULL : text_copy(pool, str_of(err.message));
    if (host->code == ERR_NO_MEMORY)
        return;
    size_t done = atomic_fetch_add(indexing->done, 1) + 1;
    time_t said_s = atomic_load(&indexing->said_s);
    if (indexing->says_progress && now_s() >= said_s + PROGRESS_PERIOD_S &&
        atomic_compare_exchange_strong(&indexing->said_s, &said_s, now_s()))
        log_message("%zu of %zu hosts are indexed", done, indexing->count);
}

/* A host that does not fit in memory beside the others is tried again alone. */
void index_hosts(struct pool *pool, struct indexed_host *hosts, size_t count, atomic_size_t *done, bool says_progress)
{
    struct indexing indexing = {pool, hosts, count, done, says_progress, now_s(), false};
    static pthread_once_t tuned = PTHREAD_ONCE_INIT;
    pthread_once(&tuned, system_heap_keep_pages);
    parallel_for(count, index_host, &indexing);
    indexing.is_alone = true;
    for (size_t i = 0; i < count; i++) {
        if (hosts[i].code == ERR_NO_MEMORY)
            index_host(&indexing, i, 0);
        if (hosts[i].code == ERR_NO_MEMORY || hosts[i].code == ERR_CHANGED)
            fail(hosts[i].code, "%s: %s", hosts[i].session_version->files[hosts[i].number].path, hosts[i].cause);
    }
}
