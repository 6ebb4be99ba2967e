#include "processing/derive/attribution/operators.h"

#include "processing/base/sort.h"
#include "processing/derive/attribution/autograd.h"
#include "processing/derive/attribution/operator_costs.h"
#include "processing/derive/devices.h"
#include "processing/semantics/cost/torch.h"
#include "processing/semantics/ops/collective_names.h"

/* Returns 1 + the run of the innermost operator with a sequence number that starts at a flow's point, or 0. */
static uint32_t operator_at(const struct attribution *out, const struct flow_point *flow)
{
    const struct track *track = flow->track;
    const uint32_t *run_of = track->count && track->role == ROLE_THREAD ? out->run_of[track->number] : NULL;
    uint32_t found = 0;
    if (run_of)
        EACH_EVENT (event, events_starting_in(track, (struct interval){flow->time_ps, flow->time_ps + 1}, ANY_TRAITS))
            if (run_of[event.ref.index] && event_tag(event))
                found = run_of[event.ref.index];
    return found;
}

/* Each thread counts its own sequence numbers. Where two threads use the same number, only the file's flows tell
 * which forward op a backward op belongs to. */
static void follow_flows(struct attribution_builder *builder)
{
    struct map sources = {0};
    VEC_EACH (flow, builder->host->flow_points)
        if (flow->is_source && operator_at(builder->out, flow))
            map_claim(builder->scratch, &sources, flow->id)->value = operator_at(builder->out, flow);
    VEC_EACH (flow, builder->host->flow_points)
        if (!flow->is_source && operator_at(builder->out, flow))
            builder->out->runs.items[operator_at(builder->out, flow) - 1].forward =
                (uint32_t)map_get(&sources, flow->id);
}

#define AMBIGUOUS UINT64_MAX

/* A backward op has the sequence number of the forward op that recorded it, which is the last forward op with that
 * number. Returns for each run whether the operator is in the backward pass. */
static const bool *link_backward_ops(struct attribution_builder *builder)
{
    struct attribution *out = builder->out;
    bool *in_backward = NEW_ARRAY(builder->scratch, bool, out->runs.count);
    struct map forward_by_tag = {0};
    bool any_shared = false;
    for (size_t i = 0; i < out->runs.count; i++) {
        struct attributed_run *run = &out->runs.items[i];
        uint64_t tag = run_sequence_tag(run);
        in_backward[i] = run->is_autograd || (run->parent && in_backward[run->parent - 1]);
        if (!tag || in_backward[i])
            continue;
        struct map_slot *slot = map_claim(builder->scratch, &forward_by_tag, tag);
        bool is_shared = slot->value == AMBIGUOUS ||
                         (slot->value && out->runs.items[slot->value - 1].event.track != run->event.track);
        slot->value = is_shared ? AMBIGUOUS : i + 1;
        any_shared |= is_shared;
    }
    if (any_shared)
        follow_flows(builder);
    for (size_t i = 0; i < out->runs.count; i++) {
        struct attributed_run *run = &out->runs.items[i];
        if (!in_backward[i])
            continue;
        uint64_t tag = run_sequence_tag(run);
        if (tag && !run->forward && run->is_autograd && map_get(&forward_by_tag, tag) != AMBIGUOUS)
            run->forward = (uint32_t)map_get(&forward_by_tag, tag);
        if (!run->forward && run->parent)
            run->forward = out->runs.items[run->parent - 1].forward;
    }
    return in_backward;
}

/* Returns the site of the operator whose cost covers the time of an operator without a cost, or NULL. */
static const struct op_site *find_cost_owner(const struct attribution *out, const struct attributed_run *run,
                                             struct operator_cost cost)
{
    const struct op_site *outer = run->parent ? out->runs.items[run->parent - 1].site : NULL;
    if (!outer || (cost.cost && (cost_is_known(cost.cost) || cost.cost->crosses_host)))
        return NULL;
    return cost_is_known(outer->cost) ? outer : outer->part_of;
}

static void set_operator_cost(struct pool *pool, struct op_site *site, struct operator_cost cost)
{
    if (site->part_of)
        site_set_cost(pool, site, cost_unknown("It is part of the operator around it, which bears the cost."));
    else if (cost.is_in_children)
        site_set_cost(pool, site, cost_unknown("The operators inside it bear its cost."));
    else if (cost.cost)
        site->cost = cost.cost;
    else
        site_set_cost(pool, site, torch_no_cost(label_texts(site->label)));
}

/* TensorFlow names an op's scope and pass itself. */
static void set_operator_place(const struct attribution_builder *builder, struct op_site *site,
                               const struct operator_place *place)
{
    if (site->has_wrapped_scope)
        return;
    const struct call *const *calls = builder->calls_by_number.items;
    if (place->module != place->python)
        site->scope = call_scope(builder->pool, calls[place->module], calls[place->annotation]);
    site->backward = place->is_at_forward_op;
    site->pass = place->pass;
    site->rematerialized = place->is_recomputed;
    site->hides_recomputation = place->hides_recomputation;
}

struct operator_survey {
    struct attribution_builder *builder;
    const bool *in_backward;
    struct operator_costs costs;
};

static void find_costs_or_places(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct operator_survey *survey = context;
    if (index == 0)
        survey->costs = cost_operators(survey->builder);
    else
        place_operators(survey->builder, survey->in_backward);
}

static void find_operator_sites(struct attribution_builder *builder, struct operator_costs costs)
{
    const struct call *const *calls = builder->calls_by_number.items;
    for (size_t i = 0; i < builder->operator_count; i++) {
        struct attributed_run *run = &builder->out->runs.items[i];
        const struct label *label = event_get(run->event).label;
        const struct operator_place *place = &builder->places[i];
        struct operator_cost cost = costs.distinct.items[costs.by_run[i]];
        uint64_t flags =
            8U * place->pass + 4U * place->is_recomputed + 2U * place->hides_recomputation + place->is_at_forward_op;
        uint64_t key =
            hash_pair((uint64_t)label->id << 32 | costs.by_run[i], (uint64_t)place->python << 32 | place->annotation);
        const struct op_site *owner = find_cost_owner(builder->out, run, cost);
        key = hash_number(key + ((uint64_t)place->module << 8 | flags)) + (uintptr_t)owner;
        struct map_slot *slot = map_claim(builder->scratch, &builder->sites, key);
        if (!slot->pointer) {
            struct op_site site =
                site_from_operator(builder->pool, label, calls[place->python], calls[place->annotation]);
            set_operator_place(builder, &site, place);
            site.part_of = owner;
            set_operator_cost(builder->pool, &site, cost);
            slot->pointer = (void *)builder_add_site(builder, site);
        }
        run->site = slot->pointer;
        if (owner) {
            uint32_t further = builder->out->runs.items[run->parent - 1].cost_owner;
            run->cost_owner = further ? further : run->parent;
        }
    }
    pool_release(builder->scratch, builder->places);
    builder->places = NULL;
    pool_release(builder->scratch, costs.by_run);
}

/* Where the CPU stands in as the device, a collective is a range that no operator encloses, so it is an op itself. */
static void find_collective_sites(struct attribution_builder *builder)
{
    VEC_EACH (label, builder->host->labels->all)
        if ((*label)->kind == KIND_ANNOTATION && annotation_is_cpu_collective((*label)->name) &&
            host_devices(builder->host)->runs_operators)
            builder->out->by_label[(*label)->id] =
                builder_add_site(builder, site_from_operator(builder->pool, *label, NULL, NULL));
}

void attribute_operators(struct attribution_builder *builder)
{
    if (builder->operator_count) {
        struct operator_survey survey = {.builder = builder, .in_backward = link_backward_ops(builder)};
        parallel_for(2, find_costs_or_places, &survey);
        find_operator_sites(builder, survey.costs);
    }
    find_collective_sites(builder);
}
