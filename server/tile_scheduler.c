#include "server/tile_scheduler.h"

#include <time.h>

enum { NS_PER_S = 1000000000 };

struct turn {
    struct turns *turns;
    struct turn *before, *after; /* in the queue */
    pthread_cond_t called;
    unsigned seat;
};

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void call_first(const struct turns *turns)
{
    if (turns->first)
        pthread_cond_signal(&turns->first->called);
}

static void end_turn(void *object)
{
    const struct turn *turn = object;
    struct turns *turns = turn->turns;
    pthread_mutex_lock(&turns->lock);
    if (turns->seats[turn->seat].holder == turn) {
        turns->seats[turn->seat].holder = NULL;
        turns->seats[turn->seat].free_at_ns = 0;
        call_first(turns);
    }
    pthread_mutex_unlock(&turns->lock);
}

static unsigned soonest_seat(const struct turns *turns)
{
    unsigned soonest = 0;
    for (unsigned i = 1; i < turns->seat_count; i++)
        soonest = turns->seats[i].free_at_ns < turns->seats[soonest].free_at_ns ? i : soonest;
    return soonest;
}

/* Only the first in line watches the seats. */
static void wait_for_seat(struct turns *turns, struct turn *turn)
{
    for (int64_t at_ns = now_ns(), last_ns = at_ns + turns->patience_ns; at_ns < last_ns; at_ns = now_ns()) {
        unsigned seat = soonest_seat(turns);
        int64_t until_ns = turns->first == turn ? MIN(turns->seats[seat].free_at_ns, last_ns) : last_ns;
        if (until_ns <= at_ns) {
            turn->seat = seat;
            turns->seats[seat].holder = turn;
            turns->seats[seat].free_at_ns = at_ns + turns->slice_ns;
            return;
        }
        pthread_cond_timedwait(&turn->called, &turns->lock,
                               &(struct timespec){until_ns / NS_PER_S, until_ns % NS_PER_S});
    }
}

void turns_take(struct turns *turns, struct pool *pool)
{
    struct turn *turn = pool_defer(pool, sizeof *turn, end_turn);
    turn->turns = turns;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&turn->called, &attributes);
    pthread_condattr_destroy(&attributes);

    pthread_mutex_lock(&turns->lock);
    turn->before = turns->last;
    *(turns->last ? &turns->last->after : &turns->first) = turn;
    turns->last = turn;
    wait_for_seat(turns, turn);
    *(turn->before ? &turn->before->after : &turns->first) = turn->after;
    *(turn->after ? &turn->after->before : &turns->last) = turn->before;
    call_first(turns);
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_destroy(&turn->called);
}
