/* op_ids.h - the ids of ops and of groups of ops, and the totals that belong to them.
 *
 * Every row of `ops`, `op_profile` and `roofline` is a set of site totals. Its id (model/row_id.h) holds the type of
 * the set in its highest four bits, so an id alone is enough to find the totals again, in any of these views. */
#pragma once

#include "processing/analysis/ops/site_totals.h"
#include "processing/model/row_id.h"

enum op_group { GROUP_OP, GROUP_CATEGORY, GROUP_MODULE, GROUP_SCOPE, GROUP_SOURCE };

/* Returns a key that is equal for the sites of one row of GROUP_OP. */
static inline uint64_t op_key(const char *name, const char *program_id)
{
    return hash_text(name, hash_text(program_id, 0));
}

/* `program_id` is "" for an op outside any program. */
uint64_t op_id(const char *name, const char *program_id);

/* The id of the row with this name in the table of `group`, which is not GROUP_OP. */
uint64_t op_group_id(enum op_group group, const char *name);

/* The id of the work whose time goes mostly to this activity. */
uint64_t op_activity_id(enum activity activity);

/* The name and the id of the row of `group` that a site counts in. */
const char *site_group_name(struct pool *pool, const struct op_site *site, enum op_group group);
uint64_t site_group_id(struct pool *pool, const struct op_site *site, enum op_group group);

/* Returns a name such as "jit_f(123)", or a placeholder for an op outside any program. */
const char *site_program_name(struct pool *pool, const struct op_site *site);

/* The input shapes that set a PyTorch operator's cost, or "". */
const char *site_cost_shapes(const struct op_site *site);

/* The id of a site's row in the roofline: its op, with inputs of one shape and type. */
uint64_t site_inputs_id(const struct op_site *site);

/* The id of that row where the same op and inputs have a row for each kind of device. The total must have a device. */
uint64_t site_total_device_inputs_id(const struct site_total *total);

/* Whether a total counts in a row of the roofline. */
static inline bool site_total_is_rated(const struct site_total *total)
{
    return total->device && total->costed_ps > 0 && !total->holds_ops;
}

/* Returns the totals that are in all of the groups, and names each group that has a member. With no groups, it returns
 * `totals` itself. */
site_totals site_totals_within(struct pool *pool, site_totals totals, row_groups groups);

/* Returns, by site number, whether a site of this loaded host has one of the totals. */
bool *host_sites_of_totals(struct pool *pool, const struct session_host *member, site_totals totals);

/* Returns, by run of the attribution, whether the run is of a site that `is_wanted` marks, or lies inside such a run.
 */
bool *runs_inside_sites(struct pool *pool, const struct attribution *attribution, const bool *is_wanted);
