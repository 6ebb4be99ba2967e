#include "processing/analysis/compare/statistics.h"

#include "processing/base/sort.h"

#define NORMAL_975 1.959963984540054
#define NORMAL_95 1.644853626951472

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

/* The regularised incomplete beta function by its continued fraction, which converges fast for x below its mean. */
static double incomplete_beta(double a, double b, double x)
{
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(b, a, 1 - x);
    double fraction = 1, upper = 1, lower = 0;
    for (int term = 1; term < 1000; term++) {
        double m = floor(term / 2.0);
        double part = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                               : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 / (1 + part * lower);
        upper = 1 + part / upper;
        fraction *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b)) / (a * fraction);
}

double student_t(double freedom)
{
    if (!(freedom >= 1 - 1e-9)) /* Welch's formula may round 1 down. */
        return NAN;
    double t = NORMAL_975, cube = t * t * t;
    /* The start is the first terms of the quantile's series in 1 / freedom. They fall short, so Newton's steps all go
     * one way. */
    t += (cube + t) / (4 * freedom) + (5 * cube * t * t + 16 * cube + 3 * t) / (96 * freedom * freedom);
    if (freedom > 1e4)
        return t;
    double scale = exp(log_gamma((freedom + 1) / 2) - log_gamma(freedom / 2)) / sqrt(freedom * M_PI);
    for (int round = 0; round < 50; round++) {
        double tail = incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2;
        double step = (tail - 0.025) / (scale * pow(1 + t * t / freedom, -(freedom + 1) / 2));
        t += step;
        if (fabs(step) < 1e-9 * t)
            break;
    }
    return t;
}

double estimate_margin(struct estimate estimate)
{
    return estimate.error == 0 ? 0 : student_t(estimate.freedom) * estimate.error;
}

void sample_set_estimate(struct sample_stats *sample, struct estimate estimate)
{
    double margin = estimate_margin(estimate);
    sample->estimate = estimate;
    sample->low = estimate.mean - margin;
    sample->high = estimate.mean + margin;
}

/* Flipping all bits but the sign of a negative double makes doubles sort as integers. The function is its own inverse.
 */
static int64_t flip_negative(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t key_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return flip_negative(bits);
}

static double value_at(int64_t *keys, size_t count, size_t rank)
{
    int64_t bits = flip_negative(quantile(keys, count, ((double)rank + 0.5) / (double)count));
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The sum is of differences from the first value, so that equal values have exactly that mean. */
static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] - values[0];
    return count ? values[0] + sum / (double)count : NAN;
}

struct sample_stats sample_of(struct pool *pool, const double *values, size_t count)
{
    struct sample_stats sample = {ESTIMATE_UNKNOWN, NAN, NAN, NAN, NAN, NAN, NAN};
    double mean = mean_of(values, count), squares = 0, freedom = count > 1 ? (double)(count - 1) : NAN;
    if (isnan(mean))
        return sample;
    int64_t *keys = NEW_ARRAY(pool, int64_t, count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = key_of(values[i]);
        sample.least = fmin(sample.least, values[i]);
        sample.most = fmax(sample.most, values[i]);
        squares += (values[i] - mean) * (values[i] - mean);
    }
    sample.median = (value_at(keys, count, (count - 1) / 2) + value_at(keys, count, count / 2)) / 2;
    sample.stddev = sqrt(squares / freedom);
    sample_set_estimate(&sample, (struct estimate){mean, sample.stddev / sqrt((double)count), freedom});
    pool_release(pool, keys);
    return sample;
}

struct estimate estimate_of_groups(const double *sums, const double *weights, size_t count)
{
    double sum = 0, weight = 0, groups = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += sums[i];
        weight += weights[i];
        groups += weights[i] > 0;
    }
    if (groups < 2)
        return (struct estimate){groups > 0 ? sum / weight : NAN, NAN, NAN};
    double mean = sum / weight;
    for (size_t i = 0; i < count; i++)
        squares += (sums[i] - weights[i] * mean) * (sums[i] - weights[i] * mean);
    return (struct estimate){mean, sqrt(squares * groups / (groups - 1)) / weight, groups - 1};
}

struct estimate estimate_add_share(struct estimate sum, struct estimate part, double share)
{
    double error = share * part.error; /* It is added without hypot(), which would require glibc 2.35. */
    return (struct estimate){sum.mean + share * part.mean, sqrt(sum.error * sum.error + error * error),
                             sum.freedom + part.freedom};
}

struct estimate estimate_wider(struct estimate a, struct estimate b)
{
    return isnan(a.error) || estimate_margin(b) > estimate_margin(a) ? b : a;
}

double serial_correlation(const double *values, size_t count)
{
    double mean = mean_of(values, count), squares = 0, products = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
        products += i ? (values[i] - mean) * (values[i - 1] - mean) : 0;
    }
    return squares > 0 ? products / squares : NAN;
}

/* Replaces the values with the means of `batch_count` batches of neighbours. */
static void average_batches(double *values, size_t count, size_t batch_count)
{
    for (size_t batch = 0; batch < batch_count; batch++) {
        size_t first = batch * count / batch_count, end = (batch + 1) * count / batch_count;
        values[batch] = mean_of(values + first, end - first);
    }
}

/* The estimate from values that tell as much as `effective_count` independent ones. */
static struct estimate estimate_of_effective_count(double mean, const double *values, size_t count,
                                                   double effective_count)
{
    double center = mean_of(values, count), squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - center) * (values[i] - center);
    return (struct estimate){mean, sqrt(squares / (double)count / (effective_count - 1)), effective_count - 1};
}

/* A slow drift under fast noise shows only in the means of batches, so the values are tested as they are, then in
 * batches of 4, 16 and so on. Where neighbours are significantly correlated, by r, n values tell as much as
 * n (1 - r) / (1 + r) independent ones. The drift may be slower than any test can see, so correlated values also get
 * the interval between their four quarters. The widest interval wins. */
struct estimate estimate_with_correlation(struct estimate estimate, double *values, size_t count)
{
    enum { FEWEST_TO_TEST = 8, BATCH_SIZE = 4, QUARTERS = 4 };
    bool is_correlated = false;
    while (count >= FEWEST_TO_TEST && estimate.error > 0) {
        double n = (double)count, correlation = serial_correlation(values, count);
        if (correlation + 1 / n > NORMAL_95 / sqrt(n)) {
            /* A sample's correlation is biased towards 0. */
            correlation = fmin(correlation + (1 + 4 * correlation) / n, 1);
            double effective_count = fmax(n * (1 - correlation) / (1 + correlation), 2);
            estimate =
                estimate_wider(estimate, estimate_of_effective_count(estimate.mean, values, count, effective_count));
            is_correlated = true;
        }
        size_t batch_count = count / BATCH_SIZE < FEWEST_TO_TEST ? QUARTERS : count / BATCH_SIZE;
        average_batches(values, count, batch_count);
        count = batch_count;
    }
    return is_correlated ? estimate_wider(estimate, estimate_of_effective_count(estimate.mean, values, count, QUARTERS))
                         : estimate;
}

struct change change_between(struct estimate before, struct estimate after)
{
    double a = before.mean, b = after.mean, va = before.error * before.error, vb = after.error * after.error;
    double freedom = (va + vb) * (va + vb) / (va * va / before.freedom + vb * vb / after.freedom);
    double t = va + vb == 0 ? 0 : student_t(freedom), margin = t * sqrt(va + vb);
    struct change change = {b - a, b - a - margin, b - a + margin, NAN, NAN, NAN, va + vb == 0 ? a == b : NAN};
    if (t > 0)
        change.chance = incomplete_beta(freedom / 2, 0.5, freedom / (freedom + (b - a) * (b - a) / (va + vb)));
    if (!(a > 0))
        return change;
    change.share = (b - a) / a;
    if (isnan(t))
        return change;
    /* Fieller's interval is the ratios r for which b - r * a is within t standard errors of 0. Times are never
     * negative, so the ratio is at least 0. */
    double ua = a * a - t * t * va, ub = b * b - t * t * vb;
    double root = t * sqrt(fmax(a * a * vb + b * b * va - t * t * va * vb, 0));
    change.share_low = (ub > 0 ? ub / (a * b + root) : 0) - 1;
    change.share_high = ua > 0 ? (a * b + root) / ua - 1 : INFINITY;
    if (t == 0)
        change.share_low = change.share_high = change.share;
    return change;
}
