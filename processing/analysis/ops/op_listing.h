/* op_listing.h - finds the ops of a selection: all of them as a table, or one by name. */
#pragma once

#include "processing/analysis/ops/op_details.h"
#include "processing/analysis/ops/op_totals.h"

struct op_listing {
    struct merged_totals merged;
    struct op_table table;
    wide_t all_ps; /* the self time of all ops, in any scope */
    text_list notes;
};

/* With many hosts, the percentiles of single ops come from bins, and a note says so. Unless `scope` is NULL,
 * the table holds only the work that counts in the row of that name in the table of scopes. */
struct op_listing op_listing_build(struct pool *pool, const struct selection *selection,
                                   const struct ceiling_inputs *inputs, enum side side, enum op_group group,
                                   const char *scope);

/* The category, program, scope and source of a struct op_row as one text, for a filter to search. */
const char *op_row_groups_text(struct pool *pool, const void *row);

/* The device time that the row's cost covers, or TIME_UNKNOWN. */
wide_t op_row_cost_ps(const struct op_row *row);

struct op_lookup {
    const char *name;
    const char *program_id; /* NULL for any program */
    enum side side;
    bool may_use_host; /* if the op did no work on `side`, look for it on the host */
    size_t most_runs;
};

/* Returns false if no such op ran. Otherwise it fills `card`, and sets `lookup->side` to where it found the op. */
bool op_look_up(struct pool *pool, const struct selection *selection, const struct ceiling_inputs *inputs,
                struct op_lookup *lookup, struct op_details *card);
