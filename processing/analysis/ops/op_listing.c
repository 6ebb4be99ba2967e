#include "processing/analysis/ops/op_listing.h"

#include "processing/analysis/ops/op_durations.h"

struct op_listing op_listing_build(struct pool *pool, const struct selection *selection,
                                   const struct ceiling_inputs *inputs, enum side side, enum op_group group,
                                   const char *scope)
{
    struct reduction *reduction = reduction_new(pool, selection);
    bool is_binned = group == GROUP_OP && !scope && selection->hosts.count >= FEWEST_BINNED_HOSTS;
    const struct op_durations *durations = is_binned ? reduce_durations(reduction, side) : NULL;
    struct op_listing listing = {.merged = reduce_op_totals(reduction, inputs, side, group == GROUP_OP && !is_binned)};
    site_totals in_scope = {0};
    VEC_EACH (total, listing.merged.totals) {
        listing.all_ps += total->self_ps;
        if (scope && text_is(site_group_name(pool, total->site, GROUP_SCOPE), scope))
            VEC_PUSH(pool, in_scope, *total);
    }
    listing.table = op_table_build(pool, scope ? in_scope : listing.merged.totals, group);
    for (size_t i = 0; scope && i < listing.table.rows.count; i++)
        listing.table.rows.items[i].share = share_of(listing.table.rows.items[i].self_ps, listing.all_ps);
    if (is_binned) {
        durations_fill_rows(durations, &listing.table);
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
                struct op_lookup *lookup, struct op_details *card)
{
    bool is_found = op_details_build(pool, selection, inputs, lookup->side, lookup->name, lookup->program_id,
                                     lookup->most_runs, card);
    if (!lookup->may_use_host || (is_found && card->row.total_ps != 0))
        return is_found;
    struct op_details on_host;
    if (!op_details_build(pool, selection, inputs, SIDE_HOST, lookup->name, lookup->program_id, lookup->most_runs,
                          &on_host))
        return is_found;
    *card = on_host;
    lookup->side = SIDE_HOST;
    return true;
}
