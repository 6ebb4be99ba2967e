/* test_track_builder.c - the two ways to fill a track, and what finishing does to the rows. */
#include "processing/model/cursor.h"
#include "processing/model/packed/span_packer.h"
#include "processing/model/track_builder.h"
#include "tests/unit/host_from_text.h"
#include "tests/unit/unit.h"

static struct track *new_track(enum role role)
{
    return track_new(test_pool, label_table_new(test_pool), NULL, "track", role);
}

static const struct label *label(struct track *track, const char *name)
{
    return track_intern_label(track, str_of(name), KIND_OP, ACTIVITY_COMPUTE);
}

GUARDED_TEST(spans_are_sorted_by_start_then_longest_first_then_by_row)
{
    const struct track *track = track_named(host_from_text("late   50 60\n"
                                                           "short  10 20\n"
                                                           "twin a 10 30\n"
                                                           "twin b 10 30\n"),
                                            "main");
    ck_assert_str_eq(track_to_text(track), "twin a 10 30\n"
                                           "twin b 10 30\n"
                                           "short 10 20\n"
                                           "late 50 60\n");
    ck_assert_int_eq(track->stats.first_ps, 10);
    ck_assert_int_eq(track->stats.last_ps, 60);
}

GUARDED_TEST(samples_of_one_time_keep_their_order)
{
    const struct host *host = host_from_text("counter Power\n"
                                             "  20 3\n"
                                             "  10 2.5\n"
                                             "  10 1\n");
    ck_assert_str_eq(track_to_text(track_named(host, "Power")), "10 2.5\n10 1\n20 3\n");
}

GUARDED_TEST(a_span_is_extended_and_never_shortened)
{
    struct track *track = new_track(ROLE_MODULES);
    size_t row = track_append_span(track, label(track, "run"), 10, 20);
    track_extend_span(track, row, 4000000000000); /* beyond the half second that fits a cell */
    track_extend_span(track, row, 30);
    ck_assert_str_eq(track_to_text(track_finish(track)), "run 10 4000000000000\n");
}

GUARDED_TEST(optional_columns_follow_their_rows_and_discarded_rows_vanish)
{
    struct track *track = new_track(ROLE_OPS);
    track_allocate(track, 3, TRACK_TAGS | TRACK_DRIFTS);
    track_set_span(track, 2, label(track, "first")->id, 0, 10000);
    track_discard_row(track, 1);
    track_set_span(track, 0, label(track, "second")->id, 20000, 10000);
    track_set_tag(track, 2, 7);
    ck_assert(track_set_device_duration(track, 0, 10000, 8000));
    ck_assert(!track_set_device_duration(track, 2, 10000, 10900)); /* under a nanosecond apart */

    ck_assert_str_eq(track_to_text(track_finish(track)), "first 0 10000\nsecond 20000 30000\n");
    ck_assert_uint_eq(event_tag(event_at(track, 0)), 7);
    ck_assert_uint_eq(event_tag(event_at(track, 1)), 0);
    ck_assert_int_eq(event_drift(event_at(track, 0)), 0);
    ck_assert_int_eq(event_drift(event_at(track, 1)), -2000);
}

GUARDED_TEST(appended_rows_have_no_tag_unless_one_is_set)
{
    struct track *track = new_track(ROLE_THREAD);
    track_allocate(track, 0, TRACK_TAGS);
    for (int64_t i = 0; i < 1000; i++) {
        size_t row = track_append_span(track, label(track, "op"), i, i + 1);
        if (i % 100 == 0)
            track_set_tag(track, row, 5);
    }
    ck_assert_uint_eq(track_finish(track)->count, 1000);
    EACH_EVENT (event, events_of(track, ANY_TRAITS))
        EXPECT(event_tag(event) == (event.start_ps % 100 ? 0 : 5), "the tag of event %u", event.ref.index);
}

GUARDED_TEST(a_packed_track_has_the_same_events)
{
    struct dice dice = {.seed = 1};
    struct track *track = new_track(ROLE_OPS);
    struct span_packer packer = {.track = track_new(test_pool, track->label_table, NULL, "", ROLE_OPS),
                                 .scratch = test_pool};
    for (int i = 0; i < 1500; i++) {
        int64_t start_ps = (int64_t)dice_any_size(&dice, 60) * (i % 2 ? 1 : -1);
        int64_t end_ps = start_ps + (int64_t)dice_any_size(&dice, 59);
        const struct label *op = label(track, text_format(test_pool, "op%d", i % 300));
        track_append_span(track, op, start_ps, end_ps);
        span_packer_add(&packer, op, start_ps, end_ps);
    }
    ck_assert(track_is_in_blocks(span_packer_finish(&packer)));
    EXPECT(text_is(track_to_text(packer.track), track_to_text(track_finish(track))), "the events differ");
}

GUARDED_TEST(spans_that_are_packed_early_keep_the_order_of_a_track)
{
    struct dice dice = {.seed = 2};
    struct track *track = new_track(ROLE_OPS);
    struct span_packer packer = {.track = track_new(test_pool, track->label_table, NULL, "", ROLE_OPS),
                                 .scratch = test_pool};
    for (int i = 0; i < 5000; i++) {
        /* Fifty spans share each start, so a later one often belongs before an earlier one. */
        int64_t start_ps = i / 50, end_ps = start_ps + (int64_t)dice_any_size(&dice, 8);
        const struct label *op = label(track, text_format(test_pool, "op%d", i % 300));
        span_packer_settle(&packer, start_ps);
        track_append_span(track, op, start_ps, end_ps);
        span_packer_extend(&packer, span_packer_add(&packer, op, start_ps, start_ps), end_ps);
    }
    ck_assert_uint_gt(packer.packed_count, 3000);
    EXPECT(text_is(track_to_text(span_packer_finish(&packer)), track_to_text(track_finish(track))),
           "the events differ");
}

/* Each span's tag is 1 + its row, and its label and duration follow from its row. */
static void check_sorting(size_t count, size_t mean_run_length)
{
    struct dice dice = {count, 0};
    size_t kept = 0;
    struct track *track = new_track(ROLE_THREAD);
    const struct label *labels[] = {label(track, "even"), label(track, "odd")};
    int64_t *starts = NEW_ARRAY(test_pool, int64_t, count), start_ps = 0;
    track_allocate(track, count, TRACK_TAGS);
    for (size_t row = 0; row < count; row++) {
        start_ps = dice_below(&dice, mean_run_length) ? start_ps + (int64_t)dice_below(&dice, 3)
                                                      : (int64_t)dice_below(&dice, count);
        track_set_span(track, row, labels[row % 2]->id, starts[row] = start_ps, (int64_t)row % 3);
        track_set_tag(track, row, row + 1);
        if (row % 1001 == 1000)
            track_discard_row(track, row);
        kept += row % 1001 != 1000;
    }
    ck_assert_uint_eq(track_finish(track)->count, kept);
    int64_t last_ps = 0;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        size_t row = event_tag(event) - 1;
        EXPECT(event.start_ps == starts[row] && event_duration(event) == (int64_t)row % 3 &&
                   event.label == labels[row % 2] && row % 1001 != 1000,
               "row %zu has changed", row);
        last_ps = MAX(last_ps, event.end_ps);
        if (event.ref.index == 0)
            continue;
        struct event before = event_at(track, event.ref.index - 1);
        EXPECT(before.start_ps != event.start_ps ? before.start_ps < event.start_ps
               : before.end_ps != event.end_ps   ? before.end_ps > event.end_ps
                                                 : event_tag(before) < event_tag(event),
               "row %zu is out of order", row);
    }
    ck_assert_int_eq(track->stats.first_ps, event_at(track, 0).start_ps);
    ck_assert_int_eq(track->stats.last_ps, last_ps);
}

GUARDED_TEST(a_long_track_is_sorted_in_parts)
{
    check_sorting(140000, 1);
    check_sorting(200000, 700);
    check_sorting(340000, 90000);
}

GUARDED_TEST(an_empty_track_finishes_as_null)
{
    ck_assert_ptr_null(track_finish(new_track(ROLE_STEPS)));
}

TEST_CASE("track_builder", tests)
{
    tcase_add_test(tests, spans_are_sorted_by_start_then_longest_first_then_by_row);
    tcase_add_test(tests, samples_of_one_time_keep_their_order);
    tcase_add_test(tests, a_span_is_extended_and_never_shortened);
    tcase_add_test(tests, optional_columns_follow_their_rows_and_discarded_rows_vanish);
    tcase_add_test(tests, appended_rows_have_no_tag_unless_one_is_set);
    tcase_add_test(tests, a_packed_track_has_the_same_events);
    tcase_add_test(tests, spans_that_are_packed_early_keep_the_order_of_a_track);
    tcase_add_test(tests, a_long_track_is_sorted_in_parts);
    tcase_add_test(tests, an_empty_track_finishes_as_null);
}
