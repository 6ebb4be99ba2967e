/* test_tile_scheduler.c - the queue for the cores. No time is judged: a queue that is wrong never lets these end. */
#include <sched.h>

#include "server/tile_scheduler.h"
#include "tests/unit/unit.h"

enum { WAITERS = 12 };

#define FOREVER_NS ((int64_t)1 << 50)

struct line {
    struct tile_scheduler scheduler;
    size_t served[WAITERS], count; /* guarded by the one slot */
};

struct waiter {
    struct line *line;
    size_t number;
    pthread_t thread;
};

static void *be_served(void *context)
{
    const struct waiter *waiter = context;
    struct pool *pool = pool_new(NULL);
    tile_scheduler_wait(&waiter->line->scheduler, pool);
    waiter->line->served[waiter->line->count++] = waiter->number;
    pool_free(pool);
    return NULL;
}

static const struct tile_ticket *last_of(struct tile_scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    const struct tile_ticket *last = scheduler->last;
    pthread_mutex_unlock(&scheduler->lock);
    return last;
}

START_TEST(slots_are_given_in_order)
{
    struct line line = {.scheduler = {1, FOREVER_NS, FOREVER_NS, .lock = PTHREAD_MUTEX_INITIALIZER}};
    struct waiter waiters[WAITERS];
    struct pool *held = pool_new(test_pool);
    tile_scheduler_wait(&line.scheduler, held);
    for (size_t i = 0; i < WAITERS; i++) {
        const struct tile_ticket *before = last_of(&line.scheduler);
        waiters[i] = (struct waiter){.line = &line, .number = i};
        ck_assert_int_eq(pthread_create(&waiters[i].thread, NULL, be_served, &waiters[i]), 0);
        while (last_of(&line.scheduler) == before)
            sched_yield();
    }
    ck_assert_uint_eq(line.count, 0);
    pool_free(held);
    for (size_t i = 0; i < WAITERS; i++)
        pthread_join(waiters[i].thread, NULL);
    for (size_t i = 0; i < WAITERS; i++)
        ck_assert_uint_eq(line.served[i], i);
}
END_TEST

START_TEST(slow_work_loses_its_slot)
{
    struct tile_scheduler scheduler = {1, 1000000, FOREVER_NS, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pool *slow = pool_new(test_pool), *next = pool_new(test_pool);
    tile_scheduler_wait(&scheduler, slow);
    tile_scheduler_wait(&scheduler, next);
    pool_free(slow);
    ck_assert(scheduler.slots[0].holder);
    pool_free(next);
    ck_assert(!scheduler.slots[0].holder);
}
END_TEST

START_TEST(nobody_waits_for_ever)
{
    struct tile_scheduler scheduler = {1, FOREVER_NS, 1000000, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pool *running = pool_new(test_pool), *impatient = pool_new(test_pool);
    tile_scheduler_wait(&scheduler, running);
    tile_scheduler_wait(&scheduler, impatient);
    pool_free(impatient);
    ck_assert(scheduler.slots[0].holder && !scheduler.first);
    pool_free(running);
}
END_TEST

TEST_CASE("tile scheduler", tests)
{
    tcase_add_test(tests, slots_are_given_in_order);
    tcase_add_test(tests, slow_work_loses_its_slot);
    tcase_add_test(tests, nobody_waits_for_ever);
}
