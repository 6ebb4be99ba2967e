/* test_shifts.c - how often find_levels() finds a true shift or a false one, on seeded series. Setting SHIFT_TRIALS=N
 * prints the rates over N trials. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "processing/analysis/compare/change_points.h"
#include "tests/unit/unit.h"

enum { LONGEST = 300, TRIALS = 100 };
enum noise { NORMAL, STALLS, WANDERING, DRIFTING };

static double uniform(struct dice *dice)
{
    return ((double)(dice_bits(dice) >> 11) + 0.5) * 0x1p-53;
}

static double normal(struct dice *dice)
{
    double radius = sqrt(-2 * log(uniform(dice)));
    return radius * cos(2 * M_PI * uniform(dice));
}

/* A scenario's values are about 100 with a standard deviation of 3. Those in [from, to) are raised by `sigmas` standard
 * deviations. */
static const struct scenario {
    const char *name;
    enum noise noise;
    size_t count, from, to;
    double sigmas;
    double least_right; /* the share of series in which the cuts are found, within two values, and no other */
} scenarios[] = {
    {"steady, 12", NORMAL, 12, .least_right = 0.96},
    {"steady, 60", NORMAL, 60, .least_right = 0.97},
    {"steady, 300", NORMAL, 300, .least_right = 0.97},
    {"steady with stalls, 60", STALLS, 60, .least_right = 0.97},
    {"wandering, 60", WANDERING, 60, .least_right = 0.92},
    {"drifting, 60", DRIFTING, 60, .least_right = 0.92},
    {"3 sigma while drifting", DRIFTING, 60, 30, 60, 3, 0.8},
    {"2 sigma after 30 of 60", NORMAL, 60, 30, 60, 2, 0.8},
    {"3 sigma after 30 of 60", NORMAL, 60, 30, 60, 3, 0.93},
    {"3 sigma with stalls", STALLS, 60, 30, 60, 3, 0.85},
    {"6 sigma after 5 of 10", NORMAL, 10, 5, 10, 6, 0.85},
    {"6 sigma in the last 3 of 60", NORMAL, 60, 57, 60, 6, 0.93},
    {"-6 sigma for 6 of 60", NORMAL, 60, 27, 33, -6, 0.93},
};

static bool is_near(size_t at, size_t wanted)
{
    return at + 2 >= wanted && at <= wanted + 2;
}

static bool is_found_right(const struct scenario *scenario, struct dice *dice)
{
    double values[LONGEST], noise = normal(dice);
    double correlation = scenario->noise == WANDERING ? 0.5 : scenario->noise == DRIFTING ? 0.9 : 0;
    for (size_t i = 0; i < scenario->count; i++) {
        noise = correlation * noise + sqrt(1 - correlation * correlation) * normal(dice);
        values[i] = 100 + 3 * (noise + (i >= scenario->from && i < scenario->to ? scenario->sigmas : 0));
        if (scenario->noise == STALLS && uniform(dice) < 0.05)
            values[i] *= 1.5 + 4 * uniform(dice);
    }
    level_list levels = find_levels(test_pool, values, scenario->count, (struct least_change){0.02, 0});
    VEC(size_t) found = {0};
    VEC_EACH (level, levels)
        if (level->from && !level->is_gradual)
            VEC_PUSH(test_pool, found, level->from);
    size_t cuts = (scenario->from > 0) + (scenario->from > 0 && scenario->to < scenario->count);
    return found.count == cuts && (cuts < 1 || is_near(found.items[0], scenario->from)) &&
           (cuts < 2 || is_near(found.items[1], scenario->to));
}

START_TEST(shifts_are_found_and_noise_is_not)
{
    const struct scenario *scenario = &scenarios[_i];
    const char *asked = getenv("SHIFT_TRIALS"); // NOLINT(concurrency-mt-unsafe)
    long trials = asked ? strtol(asked, NULL, 10) : TRIALS, right = 0;
    struct dice dice = {.seed = (uint64_t)_i};
    for (long trial = 0; trial < trials; trial++)
        right += is_found_right(scenario, &dice);
    double share = (double)right / (double)trials;
    if (asked)
        fprintf(stderr, "%-30s %.1f%% right\n", scenario->name, 100 * share);
    ck_assert_msg(share >= scenario->least_right, "%s: only %.1f%% are right", scenario->name, 100 * share);
}
END_TEST

/* Each letter is a value: a is 100, b is 101 and so on. Returns the same letters, with a bar at each cut. */
static const char *cut_up(const char *letters, double least_share)
{
    double values[LONGEST];
    for (size_t i = 0; letters[i]; i++)
        values[i] = 100 + letters[i] - 'a';
    level_list levels = find_levels(test_pool, values, strlen(letters), (struct least_change){least_share, 0});
    struct buffer out = {.pool = test_pool};
    VEC_EACH (level, levels)
        buffer_add_format(&out, "%s%.*s", level->from ? "|" : "", (int)(level->to - level->from),
                          letters + level->from);
    return buffer_text(&out);
}

START_TEST(values_without_noise_are_cut_exactly)
{
    ck_assert_str_eq(cut_up("", 0), "");
    ck_assert_str_eq(cut_up("aaaaaaaaaaaaaaaaaaaa", 0), "aaaaaaaaaaaaaaaaaaaa");
    ck_assert_str_eq(cut_up("aaaaakkkk", 0), "aaaaakkkk");
    ck_assert_str_eq(cut_up("aaaaakkkkk", 0), "aaaaa|kkkkk");
    ck_assert_str_eq(cut_up("aaaaaaaabbbbbbbb", 0.02), "aaaaaaaabbbbbbbb");
    ck_assert_str_eq(cut_up("aaaaaaaabbbbbbbb", 0.01), "aaaaaaaa|bbbbbbbb");
    ck_assert_str_eq(cut_up("aaaaaaaaaaaazaaaaaaaaaaaaaaaaaaaaaaaaazz", 0), "aaaaaaaaaaaazaaaaaaaaaaaaaaaaaaaaaaaaazz");
    ck_assert_str_eq(cut_up("aaaaaaaaaaaazaaaaaaaaaaaaaaaaaaaaaaaazzz", 0),
                     "aaaaaaaaaaaazaaaaaaaaaaaaaaaaaaaaaaaa|zzz");
    ck_assert_str_eq(cut_up("aaaaaaaaaakkkkkkkkaaaaaaaaaa", 0), "aaaaaaaaaa|kkkkkkkk|aaaaaaaaaa");
    ck_assert_str_eq(cut_up("aaaaaaaaeeeeeeeezzzzzzzzkkkkkkkk", 0), "aaaaaaaa|eeeeeeee|zzzzzzzz|kkkkkkkk");
}
END_TEST

START_TEST(a_steady_climb_is_gradual)
{
    double values[LONGEST];
    for (size_t count = 30; count <= LONGEST; count *= 3) {
        for (size_t i = 0; i < count; i++)
            values[i] = 100 + (double)i;
        level_list levels = find_levels(test_pool, values, count, (struct least_change){0.02, 0});
        ck_assert_msg(levels.count > 1, "a climb over %zu values has no shift", count);
        for (size_t i = 1; i < levels.count; i++)
            ck_assert(levels.items[i].median > levels.items[i - 1].median && levels.items[i].is_gradual);
    }
}
END_TEST

TEST_CASE("shifts", tests)
{
    tcase_set_tags(tests, "serial");
    tcase_add_loop_test(tests, shifts_are_found_and_noise_is_not, 0, COUNT_OF(scenarios));
    tcase_add_test(tests, values_without_noise_are_cut_exactly);
    tcase_add_test(tests, a_steady_climb_is_gradual);
}
