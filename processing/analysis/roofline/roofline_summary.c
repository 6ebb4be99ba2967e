#include "processing/analysis/roofline/roofline_summary.h"

static bool is_in_subset(const struct roofline_row *row, enum roofline_subset only)
{
    if (only == ROOFLINE_COMPUTING)
        return site_total_is_known_computation(row->costliest);
    return only == ROOFLINE_ALL || site_total_is_fp32_product(row->costliest);
}

roofline_rows roofline_filter(struct pool *pool, roofline_rows all, site_totals totals, struct roofline_filter filter)
{
    if (!filter.bound && !filter.category && !filter.kind && filter.only == ROOFLINE_ALL && filter.within.count == 0)
        return all;
    struct map wanted = {0};
    site_totals members = filter.within.count ? site_totals_within(pool, totals, filter.within) : (site_totals){0};
    VEC_EACH (total, members)
        if (site_total_is_rated(total)) {
            map_number(pool, &wanted, site_inputs_id(total->site));
            map_number(pool, &wanted, site_total_device_inputs_id(total));
        }
    roofline_rows rows = {0};
    VEC_EACH (row, all)
        if ((!filter.bound || rating_bound(&row->rating) == *filter.bound) &&
            (!filter.category || text_is(row->category, filter.category)) &&
            (!filter.kind || text_is(row->kind, filter.kind)) && is_in_subset(row, filter.only) &&
            (filter.within.count == 0 || map_get(&wanted, row->id)))
            VEC_PUSH(pool, rows, *row);
    return rows;
}

text_list roofline_kinds(struct pool *pool, roofline_rows rows)
{
    static const char *const kinds[] = {ROOFLINE_KINDS};
    text_list present = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        VEC_EACH (row, rows)
            if (text_is(row->kind, kinds[i])) {
                VEC_PUSH(pool, present, kinds[i]);
                break;
            }
    return present;
}

text_list roofline_categories(struct pool *pool, roofline_rows rows)
{
    struct map numbers = {0};
    text_list present = {0};
    VEC_EACH (row, rows)
        if (row->category && map_number(pool, &numbers, hash_text(row->category, 0)) == present.count)
            VEC_PUSH(pool, present, row->category);
    return present;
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
