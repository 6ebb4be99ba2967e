/* roofline_summary.h - filters the rows of the roofline, sums them by bound, and says what limits the picture. */
#pragma once

#include "processing/analysis/roofline/roofline.h"
#include "processing/analysis/roofline/run_rating.h"

enum roofline_subset { ROOFLINE_ALL, ROOFLINE_COMPUTING, ROOFLINE_FP32_PRODUCTS };

struct roofline_filter {
    const enum bound *bound; /* NULL for any */
    const char *category;    /* NULL for any */
    const char *kind;        /* NULL for any */
    enum roofline_subset only;
    row_groups within; /* they get their names */
};

/* Keeps the rows that pass the filter and have work in all of its groups. `all` must be the rows of `totals`. A row is
 * kept whole, so that its id means the same under every filter. */
roofline_rows roofline_filter(struct pool *pool, roofline_rows all, site_totals totals, struct roofline_filter filter);

/* Returns those of ROOFLINE_KINDS that some row has. */
text_list roofline_kinds(struct pool *pool, roofline_rows rows);

/* Returns each category that some row has, in the order of first appearance. */
text_list roofline_categories(struct pool *pool, roofline_rows rows);

struct bound_totals {
    wide_t time_ps[BOUND_COUNT], all_ps;
};

struct bound_totals roofline_sum_by_bound(roofline_rows rows);

text_list roofline_notes(struct pool *pool, const struct run_rating *run, roofline_rows rows);
