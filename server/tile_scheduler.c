#include "server/tile_scheduler.h"

#include <time.h>

enum { NS_PER_S = 1000000000 };

struct tile_ticket {
    struct tile_scheduler *scheduler;
    struct tile_ticket *before, *after; /* in the queue */
    pthread_cond_t woken;
    unsigned slot;
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void wake_first(const struct tile_scheduler *scheduler)
{
    if (scheduler->first)
        pthread_cond_signal(&scheduler->first->woken);
}

static void release_slot(void *object)
{
    const struct tile_ticket *ticket = object;
    struct tile_scheduler *scheduler = ticket->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    if (scheduler->slots[ticket->slot].holder == ticket) {
        scheduler->slots[ticket->slot].holder = NULL;
        scheduler->slots[ticket->slot].free_at_ns = 0;
        wake_first(scheduler);
    }
    pthread_mutex_unlock(&scheduler->lock);
}

static unsigned soonest_slot(const struct tile_scheduler *scheduler)
{
    unsigned soonest = 0;
    for (unsigned i = 1; i < scheduler->slot_count; i++)
        soonest = scheduler->slots[i].free_at_ns < scheduler->slots[soonest].free_at_ns ? i : soonest;
    return soonest;
}

/* Only the first in line watches the slots. */
static void wait_for_slot(struct tile_scheduler *scheduler, struct tile_ticket *ticket)
{
    for (int64_t at_ns = now_ns(), last_ns = at_ns + scheduler->max_wait_ns; at_ns < last_ns; at_ns = now_ns()) {
        unsigned slot = soonest_slot(scheduler);
        int64_t until_ns = scheduler->first == ticket ? MIN(scheduler->slots[slot].free_at_ns, last_ns) : last_ns;
        if (until_ns <= at_ns) {
            ticket->slot = slot;
            scheduler->slots[slot].holder = ticket;
            scheduler->slots[slot].free_at_ns = at_ns + scheduler->time_slice_ns;
            return;
        }
        pthread_cond_timedwait(&ticket->woken, &scheduler->lock,
                               &(struct timespec){until_ns / NS_PER_S, until_ns % NS_PER_S});
    }
}

void tile_scheduler_wait(struct tile_scheduler *scheduler, struct pool *pool)
{
    struct tile_ticket *ticket = pool_defer(pool, sizeof *ticket, release_slot);
    ticket->scheduler = scheduler;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&ticket->woken, &attributes);
    pthread_condattr_destroy(&attributes);

    pthread_mutex_lock(&scheduler->lock);
    ticket->before = scheduler->last;
    *(scheduler->last ? &scheduler->last->after : &scheduler->first) = ticket;
    scheduler->last = ticket;
    wait_for_slot(scheduler, ticket);
    *(ticket->before ? &ticket->before->after : &scheduler->first) = ticket->after;
    *(ticket->after ? &ticket->after->before : &scheduler->last) = ticket->before;
    wake_first(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_destroy(&ticket->woken);
}
