/* test_sweep.c - what counts as a device's work, and how the sweep splits its time. */
#include "processing/analysis/time/sweep.h"
#include "processing/derive/device_work.h"
#include "tests/unit/host_from_text.h"

#define GPU "process GPU 0 | is_device=1\n"

static const struct device *first_device(const struct host *host)
{
    return &host_devices(host)->all.items[0];
}

/* Returns the busy time and the parts that are not 0, with a line for each window. */
static const char *splits_of(const struct host *host, const struct interval *windows, size_t count)
{
    static const char *const names[PART_COUNT] = {"compute", "communication", "copy",      "input",
                                                  "compile", "idle",          "unrecorded"};
    interval_list gaps = {0};
    const struct time_split *splits =
        sweep_device(test_pool, host, first_device(host), windows, count, windows[0], &gaps);
    struct buffer text = {.pool = test_pool};
    for (size_t i = 0; i < count; i++) {
        buffer_add_format(&text, "busy %lld:", (long long)splits[i].busy_ps);
        for (int part = 0; part < PART_COUNT; part++)
            if (splits[i].parts_ps[part])
                buffer_add_format(&text, " %s %lld", names[part], (long long)splits[i].parts_ps[part]);
        buffer_add_char(&text, '\n');
    }
    return buffer_text(&text);
}

GUARDED_TEST(the_cursor_merges_streams_by_start)
{
    struct host *host = host_from_text(GPU "track stream 1 | role=stream\n"
                                           "a  0 10 | cat=kernel\n"
                                           "c 20 30 | cat=kernel\n"
                                           "e 50 60 | cat=kernel\n"
                                           "track stream 2 | role=stream\n"
                                           "b  5 15 | cat=kernel\n"
                                           "d 20 40 | cat=kernel\n");
    struct buffer names = {.pool = test_pool};
    EACH_DEVICE_EVENT (event, test_pool, first_device(host))
        buffer_add_text(&names, event.label->name);
    ck_assert_str_eq(buffer_text(&names), "abcde");

    struct device_cursor cursor = device_cursor_new(test_pool, first_device(host));
    ck_assert_int_eq(device_cursor_seek(&cursor, 6), 20);
    ck_assert_int_eq(device_cursor_seek(&cursor, 21), 50);
    ck_assert_int_eq(device_cursor_seek(&cursor, 51), INT64_MAX);
}

GUARDED_TEST(compute_hides_communication_which_hides_copies)
{
    struct host *host = host_from_text(GPU "track stream 1 | role=stream\n"
                                           "gemm                     0 40 | cat=kernel\n"
                                           "track stream 2 | role=stream\n"
                                           "ncclDevKernel_AllReduce 30 60 | cat=kernel\n"
                                           "track stream 3 | role=stream\n"
                                           "Memcpy HtoD             50 75 | cat=gpu_memcpy\n");
    ck_assert_str_eq(splits_of(host, (struct interval[]){{0, 100}, {35, 65}}, 2),
                     "busy 75: compute 40 communication 20 copy 15 idle 25\n"
                     "busy 30: compute 5 communication 20 copy 5\n");
}

GUARDED_TEST(a_loop_counts_only_where_its_body_does_not)
{
    struct host *host = host_from_text("process /device:TPU:0\n"
                                       "track XLA Ops\n"
                                       "while.1       0 100\n"
                                       "all-reduce.1 20  50\n");
    ck_assert_str_eq(splits_of(host, &(struct interval){0, 100}, 1), "busy 100: compute 70 communication 30\n");
}

GUARDED_TEST(idle_time_goes_to_input_while_the_host_loads)
{
    struct host *host =
        host_from_text("enumerate(DataLoader)#next 10 50 | cat=user_annotation\n" GPU "track stream 1 | role=stream\n"
                       "gemm  0  20 | cat=kernel\n"
                       "gemm 60 100 | cat=kernel\n");
    ck_assert_str_eq(splits_of(host, &(struct interval){0, 100}, 1), "busy 60: compute 60 input 30 idle 10\n");
}

GUARDED_TEST(a_cpu_is_not_busy_with_operators_that_the_compiler_traces)
{
    struct host *host = host_from_text("_compile.compile_inner (dynamo_timed) 0 60 | cat=cpu_op\n"
                                       "aten::mm 10  20 | cat=cpu_op\n"
                                       "aten::mm 70 100 | cat=cpu_op\n");
    ck_assert_str_eq(splits_of(host, &(struct interval){0, 100}, 1), "busy 30: compute 30 compile 60 idle 10\n");
}

GUARDED_TEST(a_memcpy_does_not_hide_a_collective)
{
    struct host *host = host_from_text(GPU "track stream 1 | role=stream\n"
                                           "gemm                     0 40 | cat=kernel\n"
                                           "Memcpy HtoD             40 70 | cat=gpu_memcpy\n"
                                           "track stream 2 | role=stream\n"
                                           "ncclDevKernel_AllReduce 30 60 | cat=kernel\n");
    struct work_intervals work = device_work_intervals(test_pool, first_device(host));
    interval_list exposed = intervals_subtract(test_pool, work.communication, work.hiding);
    ck_assert_int_eq(intervals_length_within(exposed, (struct interval){0, 100}), 20);
}

TEST_CASE("sweep", tests)
{
    tcase_add_test(tests, the_cursor_merges_streams_by_start);
    tcase_add_test(tests, compute_hides_communication_which_hides_copies);
    tcase_add_test(tests, a_loop_counts_only_where_its_body_does_not);
    tcase_add_test(tests, idle_time_goes_to_input_while_the_host_loads);
    tcase_add_test(tests, a_cpu_is_not_busy_with_operators_that_the_compiler_traces);
    tcase_add_test(tests, a_memcpy_does_not_hide_a_collective);
}
