#include "processing/analysis/ops/op_ids.h"

/* The types of set. The first ones are those of enum op_group. */
enum { SET_ACTIVITY = GROUP_SOURCE + 1, SET_INPUTS, SET_DEVICE_INPUTS, SET_TYPE_COUNT };

static const char *const set_type_names[SET_TYPE_COUNT] = {"op",     "category", "module", "scope",
                                                           "source", "activity", "inputs", "inputs"};

static uint64_t typed_id(unsigned type, uint64_t hash)
{
    return (uint64_t)(type + 1) << 60 | hash >> 4;
}

uint64_t op_id(const char *name, const char *program_id)
{
    return typed_id(GROUP_OP, op_key(name, program_id));
}

uint64_t op_group_id(enum op_group group, const char *name)
{
    return typed_id(group, hash_text(name, 0));
}

uint64_t op_activity_id(enum activity activity)
{
    return typed_id(SET_ACTIVITY, hash_text(activity_name(activity), 0));
}

const char *site_program_name(struct pool *pool, const struct op_site *site)
{
    if (*site->program_id)
        return text_format(pool, "%s(%s)", *site->module ? site->module : "program", site->program_id);
    return *site->module ? site->module : "(outside any compiled program)";
}

const char *site_group_name(struct pool *pool, const struct op_site *site, enum op_group group)
{
    switch (group) {
    case GROUP_OP:
        return site->name;
    case GROUP_CATEGORY:
        return *site->category ? site->category : "(no category)";
    case GROUP_MODULE:
        return site_program_name(pool, site);
    case GROUP_SCOPE: {
        const char *scope = site_user_scope(pool, site);
        return *scope ? scope : "(no scope)";
    }
    default:
        return *site->source ? site->source : "(no source line)";
    }
}

uint64_t site_group_id(struct pool *pool, const struct op_site *site, enum op_group group)
{
    return group == GROUP_OP ? op_id(site->name, site->program_id)
                             : op_group_id(group, site_group_name(pool, site, group));
}

static bool has_cost_from_inputs(const struct op_site *site)
{
    return site->origin == SITE_OPERATOR && cost_is_known(site->cost);
}

const char *site_cost_shapes(const struct op_site *site)
{
    return has_cost_from_inputs(site) ? site->label->facts[FACT_SHAPES] : "";
}

uint64_t site_inputs_id(const struct op_site *site)
{
    uint64_t key =
        hash_pair(op_key(site->name, site->program_id), 2U * cost_is_known(site->cost) + site->cost->crosses_host);
    key = hash_text(site->origin == SITE_UNCLAIMED ? activity_name(site->activity) : "", key);
    key = hash_text(has_cost_from_inputs(site) ? site->label->facts[FACT_TYPES] : "", key);
    return typed_id(SET_INPUTS, hash_text(site_cost_shapes(site), key));
}

uint64_t site_total_device_inputs_id(const struct site_total *total)
{
    return typed_id(SET_DEVICE_INPUTS,
                    hash_text(total->device->model, hash_pair(site_inputs_id(total->site), total->device->is_cpu)));
}

static enum activity total_activity(const struct site_total *total)
{
    return total->self_ps ? main_activity(total->activity_ps) : total->site->activity;
}

/* The id of the set of this type that holds the total, or 0. */
static uint64_t total_set_id(struct pool *pool, const struct site_total *total, unsigned type)
{
    switch (type) {
    case SET_ACTIVITY:
        return op_activity_id(total_activity(total));
    case SET_INPUTS:
        return site_total_is_rated(total) ? site_inputs_id(total->site) : 0;
    case SET_DEVICE_INPUTS:
        return site_total_is_rated(total) ? site_total_device_inputs_id(total) : 0;
    default:
        return type <= GROUP_SOURCE ? site_group_id(pool, total->site, (enum op_group)type) : 0;
    }
}

static const char *total_set_name(struct pool *pool, const struct site_total *total, unsigned type)
{
    if (type <= GROUP_SOURCE)
        return site_group_name(pool, total->site, (enum op_group)type);
    if (type == SET_ACTIVITY)
        return activity_name(total_activity(total));
    const char *shapes = site_cost_shapes(total->site);
    return *shapes ? text_format(pool, "%s %s %s", total->site->name, shapes, total->site->label->facts[FACT_TYPES])
                   : total->site->name;
}

site_totals site_totals_within(struct pool *pool, site_totals totals, row_groups groups)
{
    if (groups.count == 0)
        return totals;
    site_totals kept = {0};
    struct pool *scratch = pool_new(pool);
    VEC_EACH (total, totals) {
        size_t matches = 0;
        VEC_EACH (group, groups) {
            unsigned type = (unsigned)(group->id >> 60) - 1;
            if (type >= SET_TYPE_COUNT || total_set_id(scratch, total, type) != group->id)
                continue;
            matches++;
            if (!group->name)
                *group = (struct row_group){group->id, set_type_names[type], total_set_name(pool, total, type)};
        }
        if (matches == groups.count)
            VEC_PUSH(pool, kept, *total);
    }
    pool_free(scratch);
    return kept;
}

bool *host_sites_of_totals(struct pool *pool, const struct session_host *member, site_totals totals)
{
    bool *has_total = NEW_ARRAY(pool, bool, host_attribution(member->host)->sites.count);
    VEC_EACH (total, totals)
        if (total->member == member)
            has_total[total->site->number] = true;
    return has_total;
}

bool *runs_inside_sites(struct pool *pool, const struct attribution *attribution, const bool *is_wanted)
{
    bool *is_inside = NEW_ARRAY(pool, bool, attribution->runs.count);
    for (size_t i = 0; i < attribution->runs.count; i++) {
        const struct attributed_run *run = &attribution->runs.items[i];
        is_inside[i] = is_wanted[run->site->number] || (run->parent && is_inside[run->parent - 1]);
    }
    return is_inside;
}
