/* test_tile_scheduler.c - the queue for the cores. No time is judged: a queue that is wrong never lets these end. */
#include <sched.h>

#include "server/tile_scheduler.h"
#include "tests/unit/unit.h"

enum { WAITERS = 12 };

#define FOREVER_NS ((int64_t)1 << 50)

struct line {
    struct turns turns;
    size_t served[WAITERS], count; /* guarded by the one seat */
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
    turns_take(&waiter->line->turns, pool);
    waiter->line->served[waiter->line->count++] = waiter->number;
    pool_free(pool);
    return NULL;
}

static const struct turn *last_of(struct turns *turns)
{
    pthread_mutex_lock(&turns->lock);
    const struct turn *last = turns->last;
    pthread_mutex_unlock(&turns->lock);
    return last;
}

START_TEST(turns_come_in_order)
{
    struct line line = {.turns = {1, FOREVER_NS, FOREVER_NS, .lock = PTHREAD_MUTEX_INITIALIZER}};
    struct waiter waiters[WAITERS];
    struct pool *held = pool_new(test_pool);
    turns_take(&line.turns, held);
    for (size_t i = 0; i < WAITERS; i++) {
        const struct turn *before = last_of(&line.turns);
        waiters[i] = (struct waiter){.line = &line, .number = i};
        ck_assert_int_eq(pthread_create(&waiters[i].thread, NULL, be_served, &waiters[i]), 0);
        while (last_of(&line.turns) == before)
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

START_TEST(slow_work_loses_its_seat)
{
    struct turns turns = {1, 1000000, FOREVER_NS, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pool *slow = pool_new(test_pool), *next = pool_new(test_pool);
    turns_take(&turns, slow);
    turns_take(&turns, next);
    pool_free(slow);
    ck_assert(turns.seats[0].holder);
    pool_free(next);
    ck_assert(!turns.seats[0].holder);
}
END_TEST

START_TEST(nobody_waits_for_ever)
{
    struct turns turns = {1, FOREVER_NS, 1000000, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pool *seated = pool_new(test_pool), *impatient = pool_new(test_pool);
    turns_take(&turns, seated);
    turns_take(&turns, impatient);
    pool_free(impatient);
    ck_assert(turns.seats[0].holder && !turns.first);
    pool_free(seated);
}
END_TEST

TEST_CASE("turns", tests)
{
    tcase_add_test(tests, turns_come_in_order);
    tcase_add_test(tests, slow_work_loses_its_seat);
    tcase_add_test(tests, nobody_waits_for_ever);
}
