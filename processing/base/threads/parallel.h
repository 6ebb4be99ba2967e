/* parallel.h - work on all cores, and values that are built once. */
#pragma once

#include <stdatomic.h>

#include "processing/base/pool.h"

enum { MAX_WORKERS = 64 };

/* Calls task(context, index, worker) for every index below `count`, lowest first, and waits for them all. Two tasks
 * of one call never run at the same time with the same `worker`, which is below MAX_WORKERS. The calling thread
 * always works too, and the number of helper threads is limited for the whole process, so nested and concurrent
 * calls neither deadlock nor multiply threads. If a task fails, the tasks that have not begun are skipped and the
 * call fails. */
void parallel_for(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context);

/* Like parallel_for(), for tasks whose neighbours write neighbouring memory. Each worker takes a run of consecutive
 * tasks, because two threads that touch a fresh huge page at once would each have the kernel clear one. */
void parallel_for_runs(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context);

/* Like parallel_for(), for tasks that mostly wait, as for a network. It takes up to `thread_count` threads however many
 * cores there are. */
void parallel_for_waits(size_t count, unsigned thread_count, void (*task)(void *context, size_t index, unsigned worker),
                        void *context);

/* Like parallel_for(), for many small items: a task gets the items from `first` up to `end`. No thread is started
 * for only a few thousand items. */
void parallel_for_ranges(size_t count, void (*task)(void *context, size_t first, size_t end), void *context);

/* A value that is built on first use. A zeroed one has not been built. */
struct lazy {
    _Atomic(void *) value;
    bool building;
};

/* Returns the value. The first caller builds it, in a new child pool of `owner`, while the others wait. A failed
 * build frees what it took, and the next caller tries again. `build` must not return NULL. */
void *lazy_get(struct lazy *lazy, struct pool *owner, void *(*build)(struct pool *, const void *), const void *context);
