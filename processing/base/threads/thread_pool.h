/* thread_pool.h - threads that wait for a job, so that a short parallel loop need not start any.
 *
 * The kernel moves a thread that wakes to an idle core, whereas it often leaves a new thread queued behind its creator
 * for milliseconds. A thread ends when it has had no job for a while. Any thread may call these. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* The caller sets the first two members, and keeps the job alive until thread_job_finish() returns. */
struct thread_job {
    void (*run)(void *context);
    void *context;

    struct pooled_thread *thread; /* NULL once the job has ended */
    bool has_begun;
    pthread_cond_t ended;
};

/* Hands the job to an idle thread, or to a new one. Returns false if the system refuses a thread. */
bool thread_job_start(struct thread_job *job);

/* Waits for the job to end. A job that has not begun is withdrawn, and then the result is false. */
bool thread_job_finish(struct thread_job *job);
