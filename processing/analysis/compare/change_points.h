/* change_points.h - finds where a series of values moves from one level to another.
 *
 * Binary segmentation proposes cuts: a range is split where its ranks differ most, if a permutation test finds that
 * difference unlikely to be chance. Each cut is then moved to where the values fit their levels best. Last, the weakest
 * cuts are removed until every remaining one is both large enough and clear of the noise.
 *
 * Values that wander or climb have levels too, but no moment at which they changed. Where neighbours are correlated, a
 * cut is therefore gradual unless the values jump at it by far more than they do elsewhere.
 *
 * The shuffles are seeded, so the same values always give the same levels. Each test takes up to 2,000 passes over its
 * range. */
#pragma once

#include "processing/base/pool.h"

enum { FEWEST_OF_A_LEVEL = 3, FEWEST_FOR_A_SHIFT = 10 };

struct trend_level {
    size_t from, to; /* [from, to) among the values */
    double median;
    double scatter;  /* a standard deviation that outliers do not move */
    bool is_gradual; /* the values drift from the previous level to this one, with no jump that stands out */
};

typedef VEC(struct trend_level) level_list;

/* A level must differ from the previous one by at least both of these. */
struct least_change {
    double share, amount; /* the share is of the previous level's median */
};

/* Returns levels that cover the values in order, or none if there are no values. The values must be finite. */
level_list find_levels(struct pool *pool, const double *values, size_t count, struct least_change least);
