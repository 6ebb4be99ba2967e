/* thread_phases.h - when the threads that drive a host's devices ran Python, dispatched ops and launched work. */
#pragma once

#include "processing/derive/devices.h"

/* The lists are in the host's time, and share no time. What none of them holds is waiting, input, compiling, the
 * profiler's work, or the work of ops that run on the thread itself. */
struct thread_phases {
    interval_list python, dispatch, launch;
    interval_list untraced; /* the main thread is in no event, or only in ranges that the user named */
    struct interval calls;  /* from the first dispatch or launch to the last */
    bool has_python;        /* the main thread's Python frames were recorded */
};

/* `gaps` are the times when the host's devices are idle with no work queued. */
struct thread_phases thread_phases_find(struct pool *pool, const struct host *host, interval_list gaps);
