/* test_gaps.c - the gaps in a device's work, their causes and how they recur. */
#include "processing/analysis/time/gap_explainer.h"
#include "processing/analysis/time/recurrence.h"
#include "processing/analysis/time/sweep.h"
#include "tests/unit/host_from_text.h"

static const char *cause_of(const struct host *host, int64_t start_ps, int64_t end_ps)
{
    struct gap_explanation found = gap_explain(gap_explainer_new(test_pool), host, (struct interval){start_ps, end_ps});
    return found.cause ? found.cause->name : "nothing";
}

/* Describes gaps of 10 ps with these starts, on a host that has `steps` steps of 100 ps each. */
static const char *recurrence_of(size_t steps, const int64_t *starts_ps, size_t count)
{
    struct step_marks marks = {0};
    struct host_time_breakdown host = {.marks = &marks};
    for (uint32_t i = 0; i < steps; i++) {
        VEC_PUSH(test_pool, marks.all, (struct step_mark){.window = {100 * (int64_t)i, 100 * (int64_t)i + 100}});
        VEC_PUSH(test_pool, host.steps, i);
    }
    interval_list gaps = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(test_pool, gaps, (struct interval){starts_ps[i], starts_ps[i] + 10});
    return recurrence_find(test_pool, &host, gaps, count).text;
}

GUARDED_TEST(idle_time_under_a_microsecond_is_no_gap)
{
    struct host *host = host_from_text("process GPU 0 | is_device=1\n"
                                       "track stream 1 | role=stream\n"
                                       "gemm       0 1000000 | cat=kernel\n"
                                       "gemm 1999999 3000000 | cat=kernel\n"
                                       "gemm 4000000 5000000 | cat=kernel\n");
    struct interval window = {0, 5000000};
    interval_list gaps = {0};
    sweep_device(test_pool, host, &host_devices(host)->all.items[0], &window, 1, window, &gaps);
    ck_assert_uint_eq(gaps.count, 1);
    ck_assert_int_eq(gaps.items[0].start_ps, 3000000);
    ck_assert_int_eq(gaps.items[0].end_ps, 4000000);
}

GUARDED_TEST(the_cause_is_the_innermost_frame_that_is_not_built_in)
{
    struct host *host = host_from_text("train.py(1): main          0 100 | cat=python_function\n"
                                       "train.py(9): save         10  90 | cat=python_function\n"
                                       "<built-in function sleep> 20  80 | cat=python_function\n");
    ck_assert_str_eq(cause_of(host, 30, 70), "train.py(9): save");
}

GUARDED_TEST(loading_input_outranks_the_calls_inside_it)
{
    struct host *host = host_from_text("enumerate(DataLoader)#next  0 100 | cat=user_annotation\n"
                                       "aten::stack                10  90 | cat=cpu_op\n");
    ck_assert_str_eq(cause_of(host, 20, 80), "enumerate(DataLoader)#next");
}

GUARDED_TEST(a_cause_covers_at_least_an_eighth_of_the_gap)
{
    struct host *host = host_from_text("ProfilerStep#1  0 200 | cat=user_annotation\n"
                                       "aten::item     10  20 | cat=cpu_op\n");
    ck_assert_str_eq(cause_of(host, 0, 80), "aten::item");
    ck_assert_str_eq(cause_of(host, 0, 81), "nothing");
}

GUARDED_TEST(recurrence_is_told_in_steps_where_there_are_any)
{
    ck_assert_str_eq(recurrence_of(3, (int64_t[]){0, 150, 220}, 3), "every step");
    ck_assert_str_eq(recurrence_of(6, (int64_t[]){0, 200, 400}, 3), "every 2 steps");
    ck_assert_str_eq(recurrence_of(6, (int64_t[]){0, 100, 400}, 3), "in 3 of 6 steps");
    ck_assert_str_eq(recurrence_of(6, (int64_t[]){200}, 1), "once");
    ck_assert_str_eq(recurrence_of(0, (int64_t[]){0, 100, 400}, 3), "irregular");
}

TEST_CASE("gaps", tests)
{
    tcase_add_test(tests, idle_time_under_a_microsecond_is_no_gap);
    tcase_add_test(tests, the_cause_is_the_innermost_frame_that_is_not_built_in);
    tcase_add_test(tests, loading_input_outranks_the_calls_inside_it);
    tcase_add_test(tests, a_cause_covers_at_least_an_eighth_of_the_gap);
    tcase_add_test(tests, recurrence_is_told_in_steps_where_there_are_any);
}
