#include "processing/base/threads/thread_pool.h"

#include <stdlib.h>
#include <time.h>

enum { IDLE_S = 2 };

struct pooled_thread {
    struct thread_job *job; /* NULL while the thread is in the idle list */
    struct pooled_thread *next_idle;
    pthread_cond_t woken;
};

/* This guards the idle list, and all members of jobs and threads. The list is a stack, so that spare threads end. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pooled_thread *idle_threads;

static void make_idle(struct pooled_thread *thread)
{
    thread->job->thread = NULL;
    thread->job = NULL;
    thread->next_idle = idle_threads;
    idle_threads = thread;
}

/* Returns false if no job came in time. */
static bool wait_for_job(struct pooled_thread *thread)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += IDLE_S;
    while (!thread->job && pthread_cond_timedwait(&thread->woken, &lock, &until) == 0)
        continue;
    return thread->job != NULL;
}

static void *run_jobs(void *context)
{
    struct pooled_thread *thread = context;
    pthread_mutex_lock(&lock);
    while (wait_for_job(thread)) {
        struct thread_job *job = thread->job;
        job->has_begun = true;
        pthread_mutex_unlock(&lock);
        job->run(job->context);
        pthread_mutex_lock(&lock);
        make_idle(thread);
        pthread_cond_signal(&job->ended);
    }
    struct pooled_thread **link = &idle_threads;
    while (*link != thread)
        link = &(*link)->next_idle;
    *link = thread->next_idle;
    pthread_mutex_unlock(&lock);
    pthread_cond_destroy(&thread->woken);
    free(thread);
    return NULL;
}

/* Like its stack, a thread's record is not charged to the memory budget. */
static struct pooled_thread *thread_new(void)
{
    struct pooled_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (struct pooled_thread){.woken = PTHREAD_COND_INITIALIZER};
    pthread_t handle;
    if (pthread_create(&handle, NULL, run_jobs, thread)) {
        free(thread);
        return NULL;
    }
    pthread_detach(handle);
    return thread;
}

bool thread_job_start(struct thread_job *job)
{
    *job = (struct thread_job){job->run, job->context, .ended = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&lock);
    struct pooled_thread *thread = idle_threads ? idle_threads : thread_new();
    if (thread) {
        idle_threads = thread->next_idle;
        thread->job = job;
        job->thread = thread;
        pthread_cond_signal(&thread->woken);
    }
    pthread_mutex_unlock(&lock);
    return thread != NULL;
}

bool thread_job_finish(struct thread_job *job)
{
    pthread_mutex_lock(&lock);
    if (!job->has_begun)
        make_idle(job->thread);
    while (job->thread)
        pthread_cond_wait(&job->ended, &lock);
    pthread_mutex_unlock(&lock);
    pthread_cond_destroy(&job->ended);
    return job->has_begun;
}
