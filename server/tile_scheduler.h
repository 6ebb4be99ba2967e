/* tile_scheduler.h - lets short pieces of work onto the cores in the order in which they came. Any thread may call
 * these.
 *
 * With more busy threads than cores, the system lets some run at once and others wait many times as long. A queue
 * gives all the same wait. It only orders: slow work soon stops counting, and nobody waits for long. */
#pragma once

#include "processing/base/parallel.h"

struct turn;

struct turns {
    unsigned seat_count; /* from 1 to MAX_WORKERS */
    int64_t slice_ns;    /* after this, a seat is given to the next in line, and its holder goes on without one */
    int64_t patience_ns; /* after this, one who waits goes on without a seat */

    pthread_mutex_t lock; /* the caller initialises it, and zeroes the rest */
    struct turn *first, *last;
    struct {
        const struct turn *holder;
        int64_t free_at_ns;
    } seats[MAX_WORKERS];
};

/* Waits for a turn, which lasts until `pool` is freed. */
void turns_take(struct turns *turns, struct pool *pool);
