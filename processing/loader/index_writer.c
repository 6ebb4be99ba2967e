#include "processing/loader/index_writer.h"

#include <time.h>

#include "processing/base/budget.h"
#include "processing/loader/summary_cache.h"
#include "processing/store/host_cache.h"
#include "processing/store/host_index.h"

enum {
    MAX_OFFERS = 16,
    PAUSE_MS = 200,  /* between requests, after which the writer begins */
    MAX_PAUSES = 50, /* that the writer waits, so that a server that is always busy still gets its indexes */
    NS_PER_MS = 1000000,
};

struct index_offer {
    struct pool *pool;
    struct session_version version;
};

static pthread_t thread;
static bool is_started;
static atomic_size_t requests_running, requests_begun;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t woken = PTHREAD_COND_INITIALIZER;
static struct index_offer *offers[MAX_OFFERS];
static size_t offer_count;
static atomic_bool is_stopping;

/* Only the writer's thread uses these two. */
static size_t begun_before_pause; /* `requests_begun` when the last pause began */
static bool is_always_busy;       /* no pause came in time, so the current offer is written without one */

/* The caller holds the lock. */
static void wait_for_pause(void)
{
    for (int pauses = 0; pauses < MAX_PAUSES && !atomic_load(&is_stopping); pauses++) {
        begun_before_pause = atomic_load(&requests_begun);
        bool was_idle = atomic_load(&requests_running) == 0;
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += (long)PAUSE_MS * NS_PER_MS;
        until.tv_sec += until.tv_nsec / (1000L * NS_PER_MS);
        until.tv_nsec %= 1000L * NS_PER_MS;
        if (pthread_cond_timedwait(&woken, &lock, &until) && was_idle &&
            begun_before_pause == atomic_load(&requests_begun))
            return;
    }
    is_always_busy = true;
}

/* Waits for a pause if requests have come since the last one. Returns whether the writer may go on. */
static bool give_way(void)
{
    pthread_mutex_lock(&lock);
    if (!is_always_busy && begun_before_pause != atomic_load(&requests_begun))
        wait_for_pause();
    pthread_mutex_unlock(&lock);
    return !atomic_load(&is_stopping);
}

struct writing_task {
    struct pool *pool;
    const struct session_version *version;
    const struct host_file *file;
    bool is_settled; /* nothing is left to do for the session's other hosts */
};

static void run_for_hosts(const struct index_offer *offer, struct writing_task *task, void (*write)(void *task))
{
    for (size_t i = 0; i < offer->version.file_count && !task->is_settled && give_way(); i++) {
        task->pool = pool_new(offer->pool);
        task->file = &offer->version.files[i];
        struct error err;
        guard_run(write, task, &err);
        pool_free(task->pool);
    }
}

/* A request may have made the summaries meanwhile. If they cannot be saved, they are left to such a request. */
static void write_whole_summary(void *context)
{
    struct writing_task *task = context;
    task->is_settled = !summary_cache_is_unfinished(task->pool, task->version) ||
                       summary_store_get(task->pool, task->file).unsaved_reason;
}

/* Writing takes memory, which must not come at the cost of a request. */
static void write_for_resident_host(void *context)
{
    const struct writing_task *task = context;
    struct host_cache_entry *entry =
        host_index_is_wanted(task->file) ? host_cache_hold_resident(task->pool, task->file) : NULL;
    const struct host *host = entry ? host_cache_peek(entry) : NULL;
    if (!host || budget_used_bytes() > budget_limit_bytes() / 2 || !host_cache_take_unwritten(entry))
        return;
    if (!host->is_from_index)
        index_write(task->pool, task->file, host);
    summary_store_get(task->pool, task->file);
}

static void write_for_session(void *context)
{
    const struct index_offer *offer = context;
    struct writing_task task = {.version = &offer->version};
    if (summary_cache_take_unfinished(offer->pool, task.version)) {
        run_for_hosts(offer, &task, write_whole_summary);
        if (!task.is_settled && give_way())
            summary_cache_get(offer->pool, (struct summaries_request){.version = task.version});
    }
    task.is_settled = false;
    run_for_hosts(offer, &task, write_for_resident_host);
}

static void *run_writer(void *unused)
{
    (void)unused;
    pthread_mutex_lock(&lock);
    while (offer_count || !atomic_load(&is_stopping)) {
        if (!offer_count) {
            pthread_cond_wait(&woken, &lock);
            continue;
        }
        is_always_busy = false;
        wait_for_pause();
        struct index_offer *offer = offers[--offer_count];
        pthread_mutex_unlock(&lock);
        struct error err;
        guard_run(write_for_session, offer, &err);
        pool_free(offer->pool);
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

void index_writer_start(void)
{
    atomic_store(&is_stopping, false);
    is_started = pthread_create(&thread, NULL, run_writer, NULL) == 0;
}

void index_writer_stop(void)
{
    if (!is_started)
        return;
    pthread_mutex_lock(&lock);
    atomic_store(&is_stopping, true);
    pthread_cond_signal(&woken);
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
    is_started = false;
}

static void end_request(void *unused)
{
    (void)unused;
    atomic_fetch_sub(&requests_running, 1);
}

void index_writer_note_request(struct pool *pool)
{
    if (!is_started)
        return;
    pool_defer(pool, 0, end_request);
    atomic_fetch_add(&requests_running, 1);
    atomic_fetch_add(&requests_begun, 1);
}

/* The caller holds the lock. */
static bool has_room_for(const struct session_version *version)
{
    for (size_t i = 0; i < offer_count; i++)
        if (text_is(offers[i]->version.tag, version->tag))
            return false;
    return offer_count < MAX_OFFERS;
}

struct offer_copy {
    const struct session_version *version;
    struct pool *pool;
    struct index_offer *offer;
};

static void copy_offer(void *context)
{
    struct offer_copy *copy = context;
    copy->pool = pool_new(NULL);
    copy->offer = NEW(copy->pool, struct index_offer);
    copy->offer->pool = copy->pool;
    session_version_copy(copy->pool, copy->version, &copy->offer->version);
}

void index_writer_offer(const struct session_version *version, bool has_previews)
{
    if (!is_started || !version)
        return;
    bool is_wanted = has_previews;
    for (size_t i = 0; !is_wanted && i < version->file_count; i++)
        is_wanted = host_index_is_wanted(&version->files[i]);
    if (!is_wanted)
        return;
    struct offer_copy copy = {.version = version};
    struct error err;
    pthread_mutex_lock(&lock);
    if (has_room_for(version) && guard_run(copy_offer, &copy, &err)) {
        offers[offer_count++] = copy.offer;
        copy.pool = NULL;
        pthread_cond_signal(&woken);
    }
    pthread_mutex_unlock(&lock);
    pool_free(copy.pool);
}
