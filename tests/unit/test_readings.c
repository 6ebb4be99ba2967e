/* test_readings.c - integrals, slices and sums of readings over time. */
#include <math.h>

#include "processing/model/power/readings.h"
#include "tests/unit/host_from_text.h"

/* Takes pairs of a time in seconds and a value. */
#define READINGS(...) readings_from((double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})))

static struct readings readings_from(const double *pairs, size_t count)
{
    struct readings readings = {0};
    for (size_t i = 0; i < count; i += 2)
        readings_add(test_pool, &readings, (int64_t)pairs[i] * SECOND_NS, pairs[i + 1]);
    return readings;
}

static const char *readings_text(struct readings readings)
{
    struct buffer text = {.pool = test_pool};
    for (size_t i = 0; i < readings.count; i++)
        buffer_add_format(&text, "%s%g:%g", i ? " " : "", (double)readings.times_ns[i] / 1e9, readings.values[i]);
    return buffer_text(&text);
}

static struct interval_ns seconds(int start, int end)
{
    return (struct interval_ns){start * SECOND_NS, end * SECOND_NS};
}

GUARDED_TEST(a_reading_holds_until_the_next)
{
    struct readings power = READINGS(0, 100, 3, 200, 4, NAN);
    struct reading_stats stats = readings_measure(&power, ALL_TIME_NS);
    ck_assert_double_eq(stats.integral, 500);
    ck_assert_double_eq(stats.mean, 125);
    ck_assert_double_eq(stats.least, 100);
    ck_assert_double_eq(stats.most, 200);
}

GUARDED_TEST(a_reading_from_before_the_range_holds_in_it_but_is_not_counted)
{
    struct readings power = READINGS(0, 100, 3, 200, 4, NAN);
    struct reading_stats stats = readings_measure(&power, seconds(2, 9));
    ck_assert_double_eq(stats.integral, 300);
    ck_assert_int_eq(stats.covered_ns, 2 * SECOND_NS);
    ck_assert_uint_eq(stats.count, 1);
}

GUARDED_TEST(a_pause_covers_no_time)
{
    struct readings power = READINGS(0, 100, 1, NAN, 8, 300, 9, NAN);
    ck_assert_double_eq(readings_measure(&power, ALL_TIME_NS).mean, 200);
    ck_assert_double_nan(readings_measure(&power, seconds(2, 8)).mean);
}

GUARDED_TEST(a_slice_is_clipped_closed_and_shifted)
{
    struct readings power = READINGS(0, 100, 3, 200, 6, 300, 9, NAN);
    ck_assert_str_eq(readings_text(readings_slice(test_pool, &power, seconds(2, 5), 10 * SECOND_NS)),
                     "12:100 13:200 15:nan");
}

GUARDED_TEST(a_sum_is_known_only_where_every_part_is)
{
    struct readings parts[] = {READINGS(0, 10, 4, 20, 8, NAN), READINGS(2, 1, 6, NAN), READINGS(0, 100, 9, NAN)};
    ck_assert_str_eq(readings_text(readings_combine(test_pool, parts, 3, false)), "2:111 4:121 6:nan");
}

GUARDED_TEST(sets_are_combined_by_their_bits)
{
    struct readings parts[] = {READINGS(0, 1, 2, 3, 4, NAN), READINGS(0, 1, 4, NAN)};
    ck_assert_str_eq(readings_text(readings_combine(test_pool, parts, 2, true)), "0:1 2:3 4:nan");
}

TEST_CASE("readings", tests)
{
    tcase_add_test(tests, a_reading_holds_until_the_next);
    tcase_add_test(tests, a_reading_from_before_the_range_holds_in_it_but_is_not_counted);
    tcase_add_test(tests, a_pause_covers_no_time);
    tcase_add_test(tests, a_slice_is_clipped_closed_and_shifted);
    tcase_add_test(tests, a_sum_is_known_only_where_every_part_is);
    tcase_add_test(tests, sets_are_combined_by_their_bits);
}
