/* test_nesting.c - the total and self time of nested events. */
#include "processing/derive/nesting.h"
#include "tests/unit/host_from_text.h"

static const struct interval all_time = {0, TIME_LIMIT_PS};

static void print_times(void *text, const struct nested_event *nested)
{
    buffer_add_format(text, "%s total %lld self %lld\n", nested->event.label->name, (long long)nested->total_ps,
                      (long long)nested->self_ps);
}

/* Returns a line for each event of the host's first track, in the order of the visits. */
static const char *times_of(const char *host_text, struct interval window)
{
    struct buffer text = {.pool = test_pool};
    nesting_walk(test_pool, host_from_text(host_text)->tracks.items[0], window, ANY_TRAITS, print_times, &text);
    return buffer_text(&text);
}

GUARDED_TEST(self_time_leaves_out_the_children)
{
    const char *times = times_of("outer   0 100\n"
                                 "middle 10  60\n"
                                 "inner  20  30\n"
                                 "last   70  80\n",
                                 all_time);
    ck_assert_str_eq(times, "inner total 10 self 10\n"
                            "middle total 50 self 40\n"
                            "last total 10 self 10\n"
                            "outer total 100 self 40\n");
}

GUARDED_TEST(children_that_overlap_are_subtracted_once)
{
    const char *times = times_of("outer  0 100\n"
                                 "one   10  50\n"
                                 "two   40  80\n",
                                 all_time);
    ck_assert_str_eq(times, "one total 40 self 40\n"
                            "two total 40 self 40\n"
                            "outer total 100 self 30\n");
}

GUARDED_TEST(times_are_cut_to_the_window)
{
    const char *times = times_of("outer   0 100\n"
                                 "before 10  20\n"
                                 "across 30  60\n",
                                 (struct interval){50, 90});
    ck_assert_str_eq(times, "across total 10 self 10\n"
                            "outer total 40 self 30\n");
}

GUARDED_TEST(an_op_may_end_slightly_after_its_parent)
{
    const char *times = times_of("process /device:TPU:0\n"
                                 "track XLA Ops\n"
                                 "while.1   0 100\n"
                                 "fusion.1 50 102\n",
                                 all_time);
    ck_assert_str_eq(times, "fusion.1 total 52 self 52\n"
                            "while.1 total 100 self 50\n");
}

GUARDED_TEST(kernels_on_a_stream_do_not_nest)
{
    const char *times = times_of("process GPU 0 | is_device=1\n"
                                 "track stream 7 | role=stream\n"
                                 "long   0 100 | cat=kernel\n"
                                 "short 10  20 | cat=kernel\n",
                                 all_time);
    ck_assert_str_eq(times, "long total 100 self 100\n"
                            "short total 10 self 10\n");
}

GUARDED_TEST(one_event_has_the_self_time_of_the_whole_pass)
{
    const struct track *track = track_named(host_from_text("outer  0 100\n"
                                                           "one   10  50\n"
                                                           "inner 20  30\n"
                                                           "two   40  80\n"),
                                            "main");
    ck_assert_int_eq(nesting_self_time((struct event_ref){track, 0}), 30);
    ck_assert_int_eq(nesting_self_time((struct event_ref){track, 1}), 30);
    ck_assert_int_eq(nesting_self_time((struct event_ref){track, 3}), 40);
}

TEST_CASE("nesting", tests)
{
    tcase_add_test(tests, self_time_leaves_out_the_children);
    tcase_add_test(tests, children_that_overlap_are_subtracted_once);
    tcase_add_test(tests, times_are_cut_to_the_window);
    tcase_add_test(tests, an_op_may_end_slightly_after_its_parent);
    tcase_add_test(tests, kernels_on_a_stream_do_not_nest);
    tcase_add_test(tests, one_event_has_the_self_time_of_the_whole_pass);
}
