/* roofline_summary.h - filters the rows of the roofline, sums them by bound, and says what limits the picture. */
#pragma once

#include "processing/analysis/roofline/roofline.h"
#include "processing/analysis/roofline/run_rating.h"

/* Keeps the rows with this bound and this category. Either may be NULL for any. */
roofline_rows roofline_filter(struct pool *pool, roofline_rows all, const enum bound *bound, const char *category);

struct bound_totals {
    wide_t time_ps[BOUND_COUNT], all_ps;
};

struct bound_totals roofline_sum_by_bound(roofline_rows rows);

text_list roofline_notes(struct pool *pool, const struct run_rating *run, roofline_rows rows);
