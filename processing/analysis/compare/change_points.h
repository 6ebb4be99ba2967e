/* change_points.h - where a series of values moves from one level to another. docs/reference/compare.md gives the
 * method and its rates.
 *
 * The same values always give the same levels. It takes about 2,000 passes over the values for each halving. */
#pragma once

#include "processing/base/pool.h"

enum { FEWEST_OF_A_LEVEL = 3, FEWEST_FOR_A_SHIFT = 10 };

struct level {
    size_t from, to; /* [from, to) among the values */
    double median;
    double scatter; /* a standard deviation that outliers do not move */
};

typedef VEC(struct level) level_list;

/* A level differs from the one before by at least both of these. */
struct least_change {
    double share, amount; /* the share is of the one before */
};

/* The levels, which cover the values in order; none without values. The values must be finite. */
level_list find_levels(struct pool *pool, const double *values, size_t count, struct least_change least);
