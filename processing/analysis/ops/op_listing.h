/* op_listing.h - finds the ops of a selection: all of them as a table, or one by its name or id. */
#pragma once

#include "processing/analysis/ops/op_details.h"
#include "processing/analysis/ops/op_totals.h"

struct op_listing {
    struct merged_totals merged;
    struct op_table table;
    wide_t all_ps; /* the self time of all ops, in any group */
    text_list notes;
};

/* With many hosts, the percentiles of single ops come from bins, and a note says so. The table holds only
 * the work that lies in all of the groups `within`, which get their names. */
struct op_listing op_listing_build(struct pool *pool, const struct selection *selection,
                                   const struct ceiling_inputs *inputs, enum side side, enum op_group group,
                                   row_groups within);

/* The category, program, scope and source of a struct op_row as one text, for a filter to search. */
const char *op_row_groups_text(struct pool *pool, const void *row);

/* The device time that the row's cost covers, or TIME_UNKNOWN. */
wide_t op_row_cost_ps(const struct op_row *row);

/* Returns false if no such op ran. If `may_use_host` is set and the op did no work on `lookup->side`, it is looked for
 * on the host. It fills `card`, and sets `lookup->side` to where it found the op. */
bool op_look_up(struct pool *pool, const struct selection *selection, const struct ceiling_inputs *inputs,
                struct op_lookup *lookup, bool may_use_host, struct op_details *card);
