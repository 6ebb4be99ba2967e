/* statistics.h - means, their 95% intervals by Student's t, and the change between two of them. NaN is unknown. */
#pragma once

#include <math.h>

#include "processing/base/pool.h"

struct estimate {
    double mean;
    double error, freedom; /* its standard error and degrees of freedom; NaN from a single value */
};

#define ESTIMATE_UNKNOWN ((struct estimate){NAN, NAN, NAN})

/* The 97.5th percentile of Student's t. `freedom` need not be whole. */
double student_t(double freedom);

/* Half the width of the 95% interval. */
double estimate_margin(struct estimate estimate);

struct sample_stats {
    struct estimate estimate;
    double median, stddev, least, most;
    double low, high; /* the 95% interval of the mean */
};

/* Every member of the result is NaN if there are no values, or if any value is NaN. */
struct sample_stats sample_of(struct pool *pool, const double *values, size_t count);
/* Replaces the sample's estimate, and the interval that follows from it. */
void sample_set_estimate(struct sample_stats *sample, struct estimate estimate);

/* The mean over groups of values, with the error that the differences between the groups give. Group i has
 * `weights[i]` values, which may be none, and they add up to `sums[i]`. */
struct estimate estimate_of_groups(const double *sums, const double *weights, size_t count);

/* Adds a share of an independent estimate to a weighted mean, which starts as all zero. */
struct estimate estimate_add_share(struct estimate sum, struct estimate part, double share);

/* Returns whichever of two estimates of one mean has the wider interval. */
struct estimate estimate_wider(struct estimate a, struct estimate b);

/* Returns `estimate`, widened if `values` depend on their neighbours. The values are those of the estimate in order of
 * time, or their distances from any constant. The function overwrites them. */
struct estimate estimate_with_correlation(struct estimate estimate, double *values, size_t count);

/* The correlation of each value with the next. */
double serial_correlation(const double *values, size_t count);

struct change {
    double difference, low, high;        /* after minus before, with Welch's interval */
    double share, share_low, share_high; /* as a share of before, with Fieller's interval, which may be infinite */
    double chance;                       /* of so large a difference between equal means: Welch's two-sided p-value */
};

struct change change_between(struct estimate before, struct estimate after);
