/* test_parallel.c - parallel loops run each task once, however their threads are shared. */
#include "processing/base/threads/parallel.h"
#include "tests/unit/host_from_text.h"
#include "tests/unit/unit.h"

enum { CALLERS = 6, INNER_TASKS = 3, ROUNDS = 300 };

static void count_run(void *runs, size_t index, unsigned worker)
{
    (void)worker;
    ((int *)runs)[index]++;
}

/* The loops are so short that most end before their helpers have woken. */
static void run_short_loops(void *runs, size_t index, unsigned worker)
{
    (void)worker;
    for (int round = 0; round < ROUNDS; round++) {
        parallel_for(INNER_TASKS, count_run, (int *)runs + index * INNER_TASKS);
        parallel_for_waits(INNER_TASKS, INNER_TASKS, count_run, (int *)runs + index * INNER_TASKS);
    }
}

GUARDED_TEST(short_loops_of_several_threads_run_each_task_once)
{
    int runs[CALLERS * INNER_TASKS] = {0};
    parallel_for_waits(CALLERS, CALLERS, run_short_loops, runs);
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        ck_assert_int_eq(runs[i], (intmax_t)2 * ROUNDS);
}

static void wait_for_all(void *barrier, size_t index, unsigned worker)
{
    (void)index, (void)worker;
    pthread_barrier_wait(barrier);
}

/* The test would hang, and so time out, if a loop got fewer threads than it asks for. */
GUARDED_TEST(tasks_that_wait_get_a_thread_each_again_and_again)
{
    pthread_barrier_t barrier;
    ck_assert_int_eq(pthread_barrier_init(&barrier, NULL, CALLERS), 0);
    for (int round = 0; round < 20; round++)
        parallel_for_waits(CALLERS, CALLERS, wait_for_all, &barrier);
    ck_assert_int_eq(pthread_barrier_destroy(&barrier), 0);
}

TEST_CASE("parallel", tests)
{
    tcase_add_test(tests, short_loops_of_several_threads_run_each_task_once);
    tcase_add_test(tests, tasks_that_wait_get_a_thread_each_again_and_again);
}
