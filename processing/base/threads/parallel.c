#include "processing/base/threads/parallel.h"

#include "processing/base/deadline.h"
#include "processing/base/system.h"
#include "processing/base/threads/thread_pool.h"

static atomic_int idle_cores;
static unsigned all_cores;
static _Thread_local bool holds_core; /* the thread is running a task of a loop whose threads each take a core */
static pthread_once_t cores_counted = PTHREAD_ONCE_INIT;

struct parallel_loop {
    void (*task)(void *, size_t, unsigned);
    void *context;
    size_t count;
    /* A worker takes this fraction (1 / shares) of the tasks that are left, and at least one. */
    size_t shares;
    unsigned thread_count; /* 0 if each thread takes a core */
    struct deadline deadline;
    struct parallel_worker *workers;
    unsigned started; /* of the workers, with the caller */
    atomic_size_t next;
    atomic_bool failed;
    struct error err;
};

struct parallel_worker {
    struct parallel_loop *loop;
    unsigned number;
    struct thread_job job;
};

static void count_cores(void)
{
    all_cores = system_core_count();
    atomic_store(&idle_cores, (int)all_cores - 1);
}

static bool take_core(void)
{
    int idle = atomic_load(&idle_cores);
    while (idle > 0)
        if (atomic_compare_exchange_weak(&idle_cores, &idle, idle - 1))
            return true;
    return false;
}

static void work(void *context);

/* Only the loop's caller starts workers. It tries again before each of its tasks, since a core may have come free. */
static void start_workers(struct parallel_loop *loop)
{
    unsigned wanted = loop->thread_count;
    while (loop->started < MIN(loop->count, MAX_WORKERS) && atomic_load(&loop->next) < loop->count &&
           (wanted ? loop->started < wanted : take_core())) {
        struct parallel_worker *worker = &loop->workers[loop->started];
        *worker =
            (struct parallel_worker){.loop = loop, .number = loop->started, .job = {.run = work, .context = worker}};
        if (!thread_job_start(&worker->job)) {
            atomic_fetch_add(&idle_cores, !wanted);
            return;
        }
        loop->started++;
    }
}

static void take_tasks(void *context)
{
    struct parallel_worker *worker = context;
    struct parallel_loop *loop = worker->loop;
    deadline_set(loop->deadline);
    for (size_t next; !atomic_load(&loop->failed) && (next = atomic_load(&loop->next)) < loop->count;) {
        size_t run = MAX((loop->count - next) / loop->shares, 1), first = atomic_fetch_add(&loop->next, run);
        for (size_t index = first; index < MIN(first + run, loop->count) && !atomic_load(&loop->failed); index++) {
            deadline_check();
            if (worker->number == 0)
                start_workers(loop);
            loop->task(loop->context, index, worker->number);
        }
    }
}

/* A thread that runs out of tasks gives its core back, so that nested loops can use it. The caller does so too while
 * it waits. */
static void work(void *context)
{
    struct parallel_worker *worker = context;
    struct error err;
    bool held_core = holds_core;
    holds_core = held_core || !worker->loop->thread_count;
    if (!guard_run(take_tasks, worker, &err) && !atomic_exchange(&worker->loop->failed, true))
        worker->loop->err = err;
    holds_core = held_core;
    atomic_fetch_add(&idle_cores, !worker->loop->thread_count);
}

static void run_job(size_t count, bool in_runs, unsigned thread_count, void (*task)(void *, size_t, unsigned),
                    void *context)
{
    pthread_once(&cores_counted, count_cores);
    struct parallel_worker workers[MAX_WORKERS];
    struct parallel_loop loop = {.task = task,
                                 .context = context,
                                 .count = count,
                                 .shares = in_runs ? 4 * (size_t)all_cores : SIZE_MAX,
                                 .thread_count = thread_count,
                                 .deadline = deadline_get(),
                                 .workers = workers,
                                 .started = 1};
    workers[0] = (struct parallel_worker){.loop = &loop};
    work(&workers[0]);
    for (unsigned i = 1; i < loop.started; i++)
        if (!thread_job_finish(&workers[i].job))
            atomic_fetch_add(&idle_cores, !thread_count);
    atomic_fetch_sub(&idle_cores, !thread_count);
    if (atomic_load(&loop.failed))
        fail_with(&loop.err);
}

void parallel_for(size_t count, void (*task)(void *, size_t, unsigned), void *context)
{
    run_job(count, false, 0, task, context);
}

void parallel_for_runs(size_t count, void (*task)(void *, size_t, unsigned), void *context)
{
    run_job(count, true, 0, task, context);
}

void parallel_for_waits(size_t count, unsigned thread_count, void (*task)(void *, size_t, unsigned), void *context)
{
    run_job(count, false, thread_count, task, context);
}

enum { RANGE_ITEMS = 4096 };

struct ranges {
    void (*task)(void *, size_t, size_t);
    void *context;
    size_t count;
};

static void do_range(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct ranges *ranges = context;
    ranges->task(ranges->context, index * RANGE_ITEMS, MIN((index + 1) * RANGE_ITEMS, ranges->count));
}

void parallel_for_ranges(size_t count, void (*task)(void *, size_t, size_t), void *context)
{
    parallel_for_runs((count + RANGE_ITEMS - 1) / RANGE_ITEMS, do_range, &(struct ranges){task, context, count});
}

static pthread_mutex_t lazy_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t lazy_settled = PTHREAD_COND_INITIALIZER;

struct lazy_build {
    void *(*build)(struct pool *, const void *);
    const void *context;
    struct pool *owner, *pool;
    void *value;
};

static void run_build(void *context)
{
    struct lazy_build *build = context;
    build->pool = pool_new(build->owner);
    build->value = build->build(build->pool, build->context);
}

void *lazy_get(struct lazy *lazy, struct pool *owner, void *(*build)(struct pool *, const void *), const void *context)
{
    void *value = atomic_load(&lazy->value);
    if (value)
        return value;
    struct deadline paused = deadline_pause();
    pthread_mutex_lock(&lazy_lock);
    int lent_cores = lazy->building && holds_core; /* to the loops of the thread that builds */
    atomic_fetch_add(&idle_cores, lent_cores);
    while (lazy->building)
        pthread_cond_wait(&lazy_settled, &lazy_lock);
    atomic_fetch_sub(&idle_cores, lent_cores);
    value = atomic_load(&lazy->value);
    lazy->building = !value;
    pthread_mutex_unlock(&lazy_lock);
    if (value) {
        deadline_resume(paused);
        return value;
    }

    struct lazy_build attempt = {.build = build, .context = context, .owner = owner};
    struct error err;
    bool built = guard_run(run_build, &attempt, &err);
    pthread_mutex_lock(&lazy_lock);
    atomic_store(&lazy->value, attempt.value);
    lazy->building = false;
    pthread_cond_broadcast(&lazy_settled);
    pthread_mutex_unlock(&lazy_lock);
    deadline_resume(paused);
    if (!built) {
        pool_free(attempt.pool);
        fail_with(&err);
    }
    return attempt.value;
}
