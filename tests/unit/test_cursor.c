/* test_cursor.c - which events each kind of cursor yields. */
#include "processing/model/cursor.h"
#include "tests/unit/host_from_text.h"

static const struct track *example(void)
{
    return track_named(host_from_text("long     0 100\n"
                                      "early   10  20 | cat=cpu_op\n"
                                      "instant 20  20\n"
                                      "inside  25  30 | cat=cpu_op\n"
                                      "late    40  50\n"),
                       "main");
}

static const char *names(struct event_cursor cursor)
{
    struct buffer text = {.pool = test_pool};
    EACH_EVENT (event, cursor)
        buffer_add_format(&text, "%s%s", text.size ? " " : "", event.label->name);
    return buffer_text(&text);
}

GUARDED_TEST(a_cursor_filters_by_traits_and_by_index)
{
    ck_assert_str_eq(names(events_of(example(), ANY_TRAITS)), "long early instant inside late");
    ck_assert_str_eq(names(events_of(example(), KIND_BIT(KIND_OPERATOR))), "early inside");
    ck_assert_str_eq(names(events_between(example(), 1, 3, ANY_TRAITS)), "early instant");
}

GUARDED_TEST(a_window_includes_its_start_and_not_its_end)
{
    struct interval window = {20, 40};
    ck_assert_str_eq(names(events_starting_in(example(), window, ANY_TRAITS)), "instant inside");
    ck_assert_str_eq(names(events_touching(example(), window, ANY_TRAITS)), "long instant inside");
}

GUARDED_TEST(seeking_moves_only_forward)
{
    struct event_cursor cursor = events_of(example(), ANY_TRAITS);
    event_cursor_seek(&cursor, 21);
    ck_assert_str_eq(names(cursor), "inside late");
    event_cursor_seek(&cursor, 0);
    ck_assert_int_eq(event_cursor_next_start(&cursor), 25);
    event_cursor_seek(&cursor, 41);
    ck_assert_int_eq(event_cursor_next_start(&cursor), INT64_MAX);
}

GUARDED_TEST(break_leaves_the_whole_loop)
{
    size_t seen = 0;
    EACH_EVENT (event, events_of(example(), ANY_TRAITS))
        if (++seen == 2)
            break;
    ck_assert_uint_eq(seen, 2);
}

TEST_CASE("cursor", tests)
{
    tcase_add_test(tests, a_cursor_filters_by_traits_and_by_index);
    tcase_add_test(tests, a_window_includes_its_start_and_not_its_end);
    tcase_add_test(tests, seeking_moves_only_forward);
    tcase_add_test(tests, break_leaves_the_whole_loop);
}
