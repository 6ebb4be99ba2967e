/* tile_scheduler.h - lets short requests onto the cores in the order in which they arrived.
 *
 * Tiles come in floods. With more busy threads than cores, the kernel lets some finish at once and keeps others waiting
 * many times as long, whereas a queue gives them all about the same wait. The scheduler only orders requests and never
 * refuses one: a slow request soon loses its slot, and a request that has waited long goes ahead without one. Any
 * thread may call it. */
#pragma once

#include "processing/base/threads/parallel.h"

struct tile_ticket;

/* The caller sets the first four members, and zeroes the rest. */
struct tile_scheduler {
    unsigned slot_count;   /* from 1 to MAX_WORKERS */
    int64_t time_slice_ns; /* after this time a slot passes to the next in line, and its holder goes on without it */
    int64_t max_wait_ns;   /* after this time a waiting request goes on without a slot */
    pthread_mutex_t lock;
    struct tile_ticket *first, *last; /* the queue */
    struct {
        const struct tile_ticket *holder;
        int64_t free_at_ns;
    } slots[MAX_WORKERS];
};

/* Waits for a slot, which is given up when `pool` is freed. */
void tile_scheduler_wait(struct tile_scheduler *scheduler, struct pool *pool);
