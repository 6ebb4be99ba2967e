/* test_intervals.c - the union, intersection and difference of intervals, by example and against a bitmap. */
#include <stdlib.h>

#include "processing/base/interval.h"
#include "tests/unit/host_from_text.h"

/* Reads a list such as "0-10 20-30". */
static interval_list parse(const char *text)
{
    interval_list list = {0};
    for (char *at = (char *)text; *at;) {
        int64_t start_ps = strtoll(at, &at, 10), end_ps = strtoll(at + 1, &at, 10);
        VEC_PUSH(test_pool, list, (struct interval){start_ps, end_ps});
    }
    return list;
}

static const char *print(interval_list list)
{
    struct buffer out = {.pool = test_pool};
    VEC_EACH (interval, list)
        buffer_add_format(&out, "%s%ld-%ld", out.size ? " " : "", interval->start_ps, interval->end_ps);
    return buffer_text(&out);
}

GUARDED_TEST(merging_joins_what_overlaps_or_touches)
{
    interval_list list = parse("20-30 0-10 5-8 10-12 40-40 25-35");
    intervals_merge(&list);
    ck_assert_str_eq(print(list), "0-12 20-35 40-40");
}

GUARDED_TEST(intersection_and_difference)
{
    interval_list work = parse("0-10 20-30 40-50"), transfers = parse("5-25 30-40 45-46");
    ck_assert_str_eq(print(intervals_intersect(test_pool, work, transfers)), "5-10 20-25 45-46");
    ck_assert_str_eq(print(intervals_subtract(test_pool, transfers, work)), "10-20 30-40");
    ck_assert_str_eq(print(intervals_subtract(test_pool, work, transfers)), "0-5 25-30 40-45 46-50");
    ck_assert_str_eq(print(intervals_subtract(test_pool, work, parse(""))), "0-10 20-30 40-50");
}

GUARDED_TEST(an_instant_belongs_to_the_interval_that_starts_there)
{
    struct interval window = {10, 20};
    ck_assert(interval_touches(window, 10, 10));
    ck_assert(!interval_touches(window, 20, 20));
    ck_assert(!interval_touches(window, 0, 10));
    ck_assert(interval_touches(window, 0, 11));
    interval_list steps = parse("0-10 10-20 30-40");
    const ptrdiff_t expected[][2] = {{-1, -1}, {0, 0}, {10, 1}, {20, -1}, {39, 2}, {40, -1}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        ck_assert_int_eq(intervals_find(steps.items, steps.count, sizeof *steps.items, expected[i][0]), expected[i][1]);
}

/* Bit N stands for the picosecond from N to N + 1. */
static interval_list from_bits(uint64_t bits)
{
    interval_list list = {0};
    for (int at = 0; at < 64; at++)
        if (bits >> at & 1)
            intervals_append(test_pool, &list, at, at + 1);
    return list;
}

GUARDED_TEST(every_operation_agrees_with_a_bitmap)
{
    struct dice dice = {.seed = 1};
    for (int round = 0; round < 500; round++) {
        uint64_t mask = dice_bits(&dice), a = dice_bits(&dice) & mask, b = dice_bits(&dice) | mask >> 1;
        interval_list x = from_bits(a), y = from_bits(b);
        EXPECT(text_is(print(intervals_intersect(test_pool, x, y)), print(from_bits(a & b))), "round %d", round);
        EXPECT(text_is(print(intervals_subtract(test_pool, y, x)), print(from_bits(b & ~a))), "round %d", round);
        struct interval window = {(int64_t)dice_below(&dice, 64), (int64_t)dice_below(&dice, 64)};
        int covered = __builtin_popcountll(a & ~0ULL << window.start_ps & ~(~0ULL << window.end_ps));
        struct interval_index index = interval_index_new(test_pool, x);
        EXPECT(intervals_length_within(x, window) == covered, "round %d", round);
        EXPECT(interval_index_length_within(&index, window) == covered, "round %d", round);
    }
}

TEST_CASE("intervals", tests)
{
    tcase_add_test(tests, merging_joins_what_overlaps_or_touches);
    tcase_add_test(tests, intersection_and_difference);
    tcase_add_test(tests, an_instant_belongs_to_the_interval_that_starts_there);
    tcase_add_test(tests, every_operation_agrees_with_a_bitmap);
}
