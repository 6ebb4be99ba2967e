/* parallel.h - work on all cores, and values that are built once. */
#pragma once

#include <stdatomic.h>

#include "processing/base/pool.h"

enum { MAX_WORKERS = 64 };

/* Calls task(context, index, worker) for every index below `count`, lowest first, and waits for all. No two tasks of
 * one call run at once with the same `worker`, which is below MAX_WORKERS. The caller always works too, and helpers
 * are shared by the whole process, so nested and concurrent calls neither deadlock nor multiply threads.
 * If a task fails, those not begun are skipped and the call fails. */
void parallel_for(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context);

/* The same for tasks whose neighbours write neighbouring memory. A worker takes a run of them, the longer the more are
 * left. Two threads that touch a fresh huge page at once would each have the kernel clear one. */
void parallel_for_runs(size_t count, void (*task)(void *context, size_t index, unsigned worker), void *context);

/* The same for many small items: a task gets those from `first` up to `end`. A few thousand start no thread. */
void parallel_for_ranges(size_t count, void (*task)(void *context, size_t first, size_t end), void *context);

/* Zeroed is unbuilt. */
struct lazy {
    _Atomic(void *) value;
    bool building;
};

/* The value, which the first caller builds in a new child of `owner` while the others wait. A failed build frees what
 * it took, and the next caller tries again. `build` does not return NULL. */
void *lazy_get(struct lazy *lazy, struct pool *owner, void *(*build)(struct pool *, const void *), const void *context);
