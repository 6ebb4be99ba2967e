/* test_steps.c - each source of steps, and the order in which the sources are tried. */
#include "processing/derive/steps.h"
#include "tests/unit/host_from_text.h"

/* Returns the source, and then a line of "name start end" for each step. */
static const char *steps_of(const char *host_text)
{
    static const char *const sources[] = {
        [STEPS_NONE] = "none", [STEPS_INFERRED] = "inferred", [STEPS_MARKED] = "marked"};
    const struct step_marks *marks = host_step_marks(host_from_text(host_text));
    struct buffer text = {.pool = test_pool};
    buffer_add_format(&text, "%s%s\n", sources[marks->source], marks->device_timed ? ", timed on the device" : "");
    for (size_t i = 0; i < marks->all.count; i++)
        buffer_add_format(&text, "%s %lld %lld\n", step_mark_name(test_pool, marks, i),
                          (long long)marks->all.items[i].window.start_ps, (long long)marks->all.items[i].window.end_ps);
    return buffer_text(&text);
}

GUARDED_TEST(a_step_marked_on_two_threads_counts_once)
{
    const char *steps = steps_of("ProfilerStep#1   0 100 | cat=user_annotation\n"
                                 "ProfilerStep#2 110 200 | cat=user_annotation\n"
                                 "track backward\n"
                                 "ProfilerStep#1  50 105 | cat=user_annotation\n");
    ck_assert_str_eq(steps, "marked\n"
                            "ProfilerStep#1 0 110\n"
                            "ProfilerStep#2 110 200\n");
}

GUARDED_TEST(a_tpu_marks_its_own_steps_and_they_cover_every_device)
{
    const char *steps = steps_of("ProfilerStep#1 0 10 | cat=user_annotation\n"
                                 "process /device:TPU:0\n"
                                 "track XLA Ops\n"
                                 "fusion.1 20 80\n"
                                 "track Steps\n"
                                 "7        20 80\n"
                                 "process /device:TPU:1\n"
                                 "track XLA Ops\n"
                                 "fusion.1 25 95\n"
                                 "track Steps\n"
                                 "7        25 95\n");
    ck_assert_str_eq(steps, "marked, timed on the device\n"
                            "7 20 95\n");
}

GUARDED_TEST(markers_that_end_before_their_work_are_timed_on_the_device)
{
    const char *steps = steps_of("train  0  5 | step_num=1\n"
                                 "train  5 10 | step_num=2\n"
                                 "train 10 15 | step_num=3\n"
                                 "process /device:TPU:0\n"
                                 "track XLA Ops\n"
                                 "fusion.1  20 320\n"
                                 "track XLA Modules\n"
                                 "jit_f(1)  20 120\n"
                                 "jit_f(1) 120 220\n"
                                 "jit_f(1) 220 320\n");
    ck_assert_str_eq(steps, "marked, timed on the device\n"
                            "train 1 0 120\n"
                            "train 2 120 220\n"
                            "train 3 220 320\n");
}

GUARDED_TEST(without_markers_the_costliest_program_gives_the_steps)
{
    const char *steps = steps_of("process /device:TPU:0\n"
                                 "track XLA Ops\n"
                                 "fusion.1       0 290\n"
                                 "track XLA Modules\n"
                                 "jit_rng(2)     0   5\n"
                                 "jit_train(1)  10  90\n"
                                 "jit_rng(2)   100 105\n"
                                 "jit_train(1) 110 190\n"
                                 "jit_rng(2)   200 205\n"
                                 "jit_train(1) 210 290\n");
    ck_assert_str_eq(steps, "inferred, timed on the device\n"
                            "Step 1 0 100\n"
                            "Step 2 100 200\n"
                            "Step 3 200 290\n");
}

GUARDED_TEST(without_programs_a_repeated_host_call_gives_the_steps)
{
    const char *steps = steps_of("Optimizer.step#SGD.step   0  10 | cat=user_annotation\n"
                                 "Optimizer.step#SGD.step 100 110 | cat=user_annotation\n"
                                 "Optimizer.step#SGD.step 230 240 | cat=user_annotation\n");
    ck_assert_str_eq(steps, "inferred\n"
                            "Step 1 0 10\n"
                            "Step 2 10 110\n"
                            "Step 3 110 240\n");
}

GUARDED_TEST(two_repeats_are_too_few)
{
    const char *steps = steps_of("Optimizer.step#SGD.step   0  10 | cat=user_annotation\n"
                                 "Optimizer.step#SGD.step 100 110 | cat=user_annotation\n");
    ck_assert_str_eq(steps, "none\n");
}

TEST_CASE("steps", tests)
{
    tcase_add_test(tests, a_step_marked_on_two_threads_counts_once);
    tcase_add_test(tests, a_tpu_marks_its_own_steps_and_they_cover_every_device);
    tcase_add_test(tests, markers_that_end_before_their_work_are_timed_on_the_device);
    tcase_add_test(tests, without_markers_the_costliest_program_gives_the_steps);
    tcase_add_test(tests, without_programs_a_repeated_host_call_gives_the_steps);
    tcase_add_test(tests, two_repeats_are_too_few);
}
