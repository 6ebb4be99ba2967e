#include "processing/analysis/roofline/roofline_summary.h"

roofline_rows roofline_filter(struct pool *pool, roofline_rows all, const enum bound *bound, const char *category)
{
    if (!bound && !category)
        return all;
    roofline_rows rows = {0};
    VEC_EACH (row, all)
        if ((!bound || rating_bound(&row->rating) == *bound) && (!category || text_is(row->category, category)))
            VEC_PUSH(pool, rows, *row);
    return rows;
}

struct bound_totals roofline_sum_by_bound(roofline_rows rows)
{
    struct bound_totals totals = {0};
    VEC_EACH (row, rows) {
        totals.time_ps[rating_bound(&row->rating)] += row->time_ps;
        totals.all_ps += row->time_ps;
    }
    return totals;
}

text_list roofline_notes(struct pool *pool, const struct run_rating *run, roofline_rows rows)
{
    text_list notes = {0};
    size_t above = 0;
    VEC_EACH (row, rows)
        above += row->metrics.above_roof && row->rating.excess == EXCESS_CEILING;
    if (above)
        VEC_PUSH(pool, notes,
                 text_format(pool,
                             "%zu %s above the roof. Either a ceiling is too low, or less work is done than the "
                             "shapes say.",
                             above, above == 1 ? "op is" : "ops are"));
    if (run->has_other_ceilings)
        VEC_PUSH(pool, notes,
                 "The devices are not all alike. Each op is rated against its own device, but the roofs shown are "
                 "those of the busiest kind.");
    if (run->ceilings && run->ceilings->sharers > 1)
        VEC_PUSH(pool, notes,
                 text_format(pool,
                             "%u CPU devices share one machine. Each op is rated against the whole machine, although "
                             "others ran beside it.",
                             run->ceilings->sharers));
    return notes;
}
