#include "processing/analysis/ops/op_listing.h"

#include "processing/analysis/ops/op_durations.h"

/* The bins hold all the runs of an op, so they say nothing about an op that `within` has cut. */
static void forget_percentiles_of_parts(struct pool *pool, site_totals all, struct op_table *table)
{
    struct map counts = {0};
    VEC_EACH (total, all)
        map_claim(pool, &counts, op_id(total->site->name, total->site->program_id))->value += (uint64_t)total->count;
    VEC_EACH (row, table->rows)
        if (map_get(&counts, row->id) != (uint64_t)row->count)
            op_row_set_durations(row, NULL, 0);
}

struct op_listing op_listing_build(struct pool *pool, const struct selection *selection,
                                   const struct ceiling_inputs *inputs, enum side side, enum op_group group,
                                   row_groups within)
{
    struct reduction *reduction = reduction_new(pool, selection);
    bool is_binned = group == GROUP_OP && selection->hosts.count >= FEWEST_BINNED_HOSTS;
    const struct op_durations *durations = is_binned ? reduce_durations(reduction, side) : NULL;
    struct op_listing listing = {.merged = reduce_op_totals(reduction, inputs, side, group == GROUP_OP && !is_binned)};
    VEC_EACH (total, listing.merged.totals)
        listing.all_ps += total->self_ps;
    listing.table = op_table_build(pool, site_totals_within(pool, listing.merged.totals, within), group);
    for (size_t i = 0; within.count && i < listing.table.rows.count; i++)
        listing.table.rows.items[i].share = share_of(listing.table.rows.items[i].self_ps, listing.all_ps);
    if (is_binned) {
        durations_fill_rows(durations, &listing.table);
        if (within.count)
            forget_percentiles_of_parts(pool, listing.merged.totals, &listing.table);
        VEC_PUSH(pool, listing.notes, BINNED_DURATIONS_NOTE);
    }
    return listing;
}

const char *op_row_groups_text(struct pool *pool, const void *row)
{
    const struct op_row *op = row;
    return text_format(pool, "%s\n%s(%s)\n%s\n%s\n%s", op->category, op->module, op->program_id, op->scope, op->source,
                       *op->scope ? site_user_scope(pool, op->costliest->site) : "");
}

wide_t op_row_cost_ps(const struct op_row *row)
{
    double cost_ps = fmax(row->rating.flops_ps, fmax(row->rating.bytes_ps, row->rating.rated_ps));
    return cost_ps > 0 ? (wide_t)cost_ps : TIME_UNKNOWN;
}

bool op_look_up(struct pool *pool, const struct selection *selection, const struct ceiling_inputs *inputs,
                struct op_lookup *lookup, bool may_use_host, struct op_details *card)
{
    bool is_found = op_details_build(pool, selection, inputs, lookup, card);
    if (!may_use_host || (is_found && card->row.total_ps != 0))
        return is_found;
    struct op_lookup on_host = *lookup;
    on_host.side = SIDE_HOST;
    struct op_details host_card;
    if (!op_details_build(pool, selection, inputs, &on_host, &host_card))
        return is_found;
    *card = host_card;
    *lookup = on_host;
    return true;
}
