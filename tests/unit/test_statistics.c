/* test_statistics.c - means, intervals and changes against values from tables, and the gate that rests on them. */
#include "processing/analysis/compare/difference.h"
#include "processing/analysis/compare/gate.h"
#include "processing/analysis/compare/stalls.h"
#include "tests/unit/host_from_text.h"

GUARDED_TEST(student_t_matches_the_table)
{
    ck_assert_double_eq_tol(student_t(1), 12.7062, 1e-4);
    ck_assert_double_eq_tol(student_t(4), 2.7764, 1e-4);
    ck_assert_double_eq_tol(student_t(30), 2.0423, 1e-4);
    ck_assert_double_eq_tol(student_t(1e6), 1.9600, 1e-4);
    ck_assert_double_nan(student_t(0));
}

GUARDED_TEST(a_sample_has_a_mean_a_median_and_an_interval)
{
    struct sample_stats sample = sample_of(test_pool, (double[]){4, -2, 10, 0}, 4);
    ck_assert_double_eq(sample.estimate.mean, 3);
    ck_assert_double_eq(sample.median, 2);
    ck_assert_double_eq(sample.least, -2);
    ck_assert_double_eq(sample.most, 10);
    ck_assert_double_eq_tol(sample.stddev, sqrt(84.0 / 3), 1e-12);
    ck_assert_double_eq_tol(sample.high, 3 + 3.1824 * sqrt(84.0 / 3) / 2, 1e-3);
}

GUARDED_TEST(one_value_has_no_interval_and_a_nan_spoils_all)
{
    struct sample_stats one = sample_of(test_pool, (double[]){7}, 1);
    ck_assert_double_eq(one.estimate.mean, 7);
    ck_assert_double_nan(one.low);
    ck_assert_double_nan(sample_of(test_pool, (double[]){7, NAN}, 2).median);
}

GUARDED_TEST(groups_give_the_error_between_their_means)
{
    /* Two values each, with means of 10 and 14, and an empty group. */
    struct estimate estimate = estimate_of_groups((double[]){20, 0, 28}, (double[]){2, 0, 2}, 3);
    ck_assert_double_eq(estimate.mean, 12);
    ck_assert_double_eq_tol(estimate.error, 2, 1e-12);
    ck_assert_double_eq(estimate.freedom, 1);
}

GUARDED_TEST(a_change_has_welchs_and_fiellers_intervals)
{
    /* Equal errors with 2 degrees of freedom each give 4 together. */
    struct change change = change_between((struct estimate){100, 1, 2}, (struct estimate){110, 1, 2});
    ck_assert_double_eq(change.difference, 10);
    ck_assert_double_eq_tol(change.high, 10 + 2.7764 * sqrt(2), 1e-3);
    ck_assert_double_eq_tol(change.share, 0.1, 1e-12);
    /* At either end r of the ratio's interval, 110 - 100 r is t standard errors from 0. */
    double low = 1 + change.share_low, high = 1 + change.share_high;
    ck_assert_double_eq_tol((110 - 100 * low) / sqrt(1 + low * low), 2.7764, 1e-3);
    ck_assert_double_eq_tol((110 - 100 * high) / sqrt(1 + high * high), -2.7764, 1e-3);
}

GUARDED_TEST(a_change_at_the_end_of_its_interval_has_a_chance_of_one_in_twenty)
{
    struct change change =
        change_between((struct estimate){100, 1, 2}, (struct estimate){100 + 2.7764 * sqrt(2), 1, 2});
    ck_assert_double_eq_tol(change.chance, 0.05, 1e-4);
}

/* Returns how often the interval holds the true mean of 0, for 45 values with this correlation between neighbours. */
static double covered_share(double correlation)
{
    enum { TRIALS = 1000, COUNT = 45, SETTLING = 100 };
    struct dice dice = {.seed = 1};
    double covered = 0, values[COUNT], value = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int i = 0; i < SETTLING + COUNT; i++) {
            value = correlation * value + (double)(dice_bits(&dice) >> 11) * 0x1p-53 - 0.5;
            values[MAX(i - SETTLING, 0)] = value;
        }
        struct estimate estimate =
            estimate_with_correlation(sample_of(test_pool, values, COUNT).estimate, values, COUNT);
        covered += fabs(estimate.mean) <= estimate_margin(estimate);
    }
    return covered / TRIALS;
}

GUARDED_TEST(an_interval_holds_the_mean_of_values_that_depend_on_their_neighbours)
{
    ck_assert_double_eq_tol(covered_share(0), 0.95, 0.02);
    ck_assert_double_eq_tol(covered_share(0.3), 0.95, 0.03);
    ck_assert_double_eq_tol(covered_share(0.6), 0.95, 0.03);
    ck_assert_double_eq_tol(covered_share(0.9), 0.95, 0.03);
}

GUARDED_TEST(a_baseline_that_may_be_zero_allows_any_rise)
{
    ck_assert_double_infinite(change_between((struct estimate){1, 1, 9}, (struct estimate){5, 1, 9}).share_high);
}

static enum gate gate_at_five_percent(double share_low, double share, double share_high)
{
    struct change wall = {.share = share, .share_low = share_low, .share_high = share_high};
    return gate_of(&(struct run_difference){.wall = wall}, 0.05);
}

GUARDED_TEST(only_an_interval_on_one_side_of_the_limit_decides)
{
    ck_assert_int_eq(gate_at_five_percent(-0.02, 0.01, 0.04), GATE_PASSED);
    ck_assert_int_eq(gate_at_five_percent(0.05, 0.05, 0.05), GATE_PASSED);
    ck_assert_int_eq(gate_at_five_percent(-0.04, 0.04, 0.12), GATE_UNDECIDED);
    ck_assert_int_eq(gate_at_five_percent(NAN, 0, NAN), GATE_UNDECIDED);
    ck_assert_int_eq(gate_at_five_percent(0.04, 0.12, 0.20), GATE_UNDECIDED);
    ck_assert_int_eq(gate_at_five_percent(NAN, 9, NAN), GATE_UNDECIDED);
    ck_assert_int_eq(gate_at_five_percent(NAN, NAN, NAN), GATE_FAILED);
    ck_assert_int_eq(gate_at_five_percent(0.06, 0.065, 0.07), GATE_FAILED);
}

GUARDED_TEST(warm_up_and_outliers_are_left_out_of_the_mean)
{
    struct step_series series = {0};
    for (int i = 0; i < 22; i++)
        VEC_PUSH(test_pool, series.steps, (struct timed_step){.wall_ns = i < 2 ? 900 : i == 10 ? 300 : 100});
    step_series_mark_warmup(&series, 2);
    stalls_classify(test_pool, &series);
    step_series_summarise(test_pool, &series, 1);
    ck_assert_int_eq(series.counts[STEP_WARMUP], 2);
    ck_assert_int_eq(series.steps.items[10].status, STEP_OUTLIER);
    ck_assert_double_eq(series.wall.estimate.mean, 100);
    ck_assert_double_eq(series.mean_with_outliers_ns, 110);
    ck_assert(!series.is_quotable);
    ck_assert_double_eq(series.more_steps, 30 - 19);
}

TEST_CASE("statistics", tests)
{
    tcase_add_test(tests, student_t_matches_the_table);
    tcase_add_test(tests, a_sample_has_a_mean_a_median_and_an_interval);
    tcase_add_test(tests, one_value_has_no_interval_and_a_nan_spoils_all);
    tcase_add_test(tests, groups_give_the_error_between_their_means);
    tcase_add_test(tests, a_change_has_welchs_and_fiellers_intervals);
    tcase_add_test(tests, a_change_at_the_end_of_its_interval_has_a_chance_of_one_in_twenty);
    tcase_add_test(tests, an_interval_holds_the_mean_of_values_that_depend_on_their_neighbours);
    tcase_add_test(tests, a_baseline_that_may_be_zero_allows_any_rise);
    tcase_add_test(tests, only_an_interval_on_one_side_of_the_limit_decides);
    tcase_add_test(tests, warm_up_and_outliers_are_left_out_of_the_mean);
}
