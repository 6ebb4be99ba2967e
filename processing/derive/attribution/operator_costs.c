#include "processing/derive/attribution/operator_costs.h"

#include "processing/semantics/cost/torch.h"
#include "processing/semantics/kernel/user_costs.h"

enum { TRAIT_KNOWN = 1, TRAIT_COSTED = 2, TRAIT_NEIGHBOURS = 4, TRAIT_GRADIENT = 8 };
enum { NO_COST, COST_IN_CHILDREN }; /* the first of the distinct costs */

/* What the events around one operator say about it. A label is 1 + its id, or 0 for none. */
struct operator_facts {
    uint32_t kernel;                  /* the label of the longest kernel that the operator launched */
    uint32_t gradient;                /* the label of the backward op of the convolution that the operator is part of */
    float flops, matrix_flops, bytes; /* summed over the operators inside it */
    bool is_traced;                   /* the compiler only traced the operator, which computed nothing */
};

struct operator_cost_finder {
    struct pool *pool, *scratch;
    const struct label_table *labels;
    const struct attributed_run *runs;
    uint32_t *kernels, *gradients;    /* by run, as in struct operator_facts; `gradients` is NULL if there are none */
    VEC(struct operator_facts) facts; /* of one batch */
    uint8_t *traits;                  /* by label id */
    struct map costs;                 /* to positions in `out.distinct` */
    struct operator_costs out;
};

HOT_INLINE const struct label *label_of(const struct operator_cost_finder *finder, size_t run)
{
    return event_get(finder->runs[run].event).label;
}

static const struct label *label_or_null(const struct operator_cost_finder *finder, uint32_t number)
{
    return number ? finder->labels->all.items[number - 1] : NULL;
}

static bool apply_users_cost(const struct operator_cost_finder *finder, const struct label *label, struct cost *cost)
{
    const char *rules = finder->labels->markers.costs;
    return rules && user_costs_apply(finder->pool, rules, (const char *[]){label->name, NULL},
                                     data_type_name(data_type_from_kineto_list(label->facts[FACT_TYPES])), cost);
}

static bool has_cost(const struct operator_cost_finder *finder, const struct label *label)
{
    struct cost unknown = cost_unknown("");
    return torch_has_cost(label_texts(label)) || apply_users_cost(finder, label, &unknown);
}

HOT_INLINE unsigned traits_of(struct operator_cost_finder *finder, const struct label *label)
{
    uint8_t *traits = &finder->traits[label->id];
    if (!*traits)
        *traits = TRAIT_KNOWN | (has_cost(finder, label) ? TRAIT_COSTED : 0) |
                  (torch_needs_neighbours(label_texts(label)) ? TRAIT_NEIGHBOURS : 0) |
                  (torch_is_convolution_gradient(label->name) ? TRAIT_GRADIENT : 0);
    return *traits;
}

struct launched_kernel {
    int64_t duration_ps;
    uint32_t label, run;
};

/* Of equally long kernels, the first wins. */
static void find_longest_kernels(struct operator_cost_finder *finder, const struct host *host,
                                 const struct attribution *attribution)
{
    VEC(struct launched_kernel) longest = {0}; /* meanwhile, an operator's `kernel` is 1 + its position here */
    VEC_EACH (track, host->tracks) {
        if ((*track)->role != ROLE_STREAM)
            continue;
        EACH_EVENT (event, events_of(*track, DEVICE_WORK_BITS)) {
            const struct launch *launch = attribution_launch(attribution, event.ref);
            if (!launch || !launch->run)
                continue;
            struct launched_kernel kernel = {event_duration(event), event.label->id + 1, launch->run - 1};
            uint32_t *place = &finder->kernels[kernel.run];
            if (!*place || !longest.items) {
                VEC_PUSH(finder->scratch, longest, kernel);
                *place = (uint32_t)longest.count;
            } else if (kernel.duration_ps > longest.items[*place - 1].duration_ps) {
                longest.items[*place - 1] = kernel;
            }
        }
    }
    VEC_EACH (kernel, longest)
        finder->kernels[kernel->run] = kernel->label;
    pool_release(finder->scratch, longest.items);
}

static uint32_t find_cost(struct operator_cost_finder *finder, size_t run, const struct operator_facts *facts)
{
    const struct label *label = label_of(finder, run), *kernel = label_or_null(finder, facts->kernel);
    unsigned traits = traits_of(finder, label);
    if (!(traits & TRAIT_COSTED) && (!kernel || kernel->activity == ACTIVITY_COMPUTE))
        return NO_COST;
    const struct label *parent = NULL, *gradient = NULL;
    if (traits & TRAIT_NEIGHBOURS) {
        parent = finder->runs[run].parent ? label_of(finder, finder->runs[run].parent - 1) : NULL;
        gradient = label_or_null(finder, facts->gradient);
    }
    /* Only the name of a compute kernel matters to the cost, whereas its labels differ by launch shape. */
    uintptr_t kernel_key = kernel && kernel->activity == ACTIVITY_COMPUTE ? (uintptr_t)kernel->name : (uintptr_t)kernel;
    uint64_t key = hash_pair(hash_pair(label->id, kernel_key), hash_pair((uintptr_t)parent, (uintptr_t)gradient));
    struct map_slot *slot = map_claim(finder->scratch, &finder->costs, key);
    if (!slot->value) {
        struct cost *cost = NEW(finder->pool, struct cost);
        struct torch_call call = {label_texts(label), label_texts(kernel), label_texts(parent), label_texts(gradient)};
        *cost = torch_cost(finder->pool, &call);
        apply_users_cost(finder, label, cost);
        slot->value = finder->out.distinct.count;
        VEC_PUSH(finder->scratch, finder->out.distinct, (struct operator_cost){.cost = cost});
    }
    return (uint32_t)slot->value;
}

/* Whether the operators inside an operator account for its cost. A conversion or a bias is small beside the operator
 * around it, which then keeps its cost. */
static bool is_counted_inside(const struct cost *cost, const struct operator_facts *inside)
{
    if (cost->matrix_flops > 0)
        return inside->matrix_flops > 0;
    return cost->flops > 0 ? inside->flops > 0.6 * cost->flops : inside->bytes > 0.6 * cost->bytes;
}

static float or_zero(double amount)
{
    return isnan(amount) ? 0 : (float)amount;
}

static void find_gradients(struct operator_cost_finder *finder, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (finder->runs[i].forward && traits_of(finder, label_of(finder, i)) & TRAIT_GRADIENT) {
            if (!finder->gradients)
                finder->gradients = NEW_ARRAY(finder->scratch, uint32_t, count);
            finder->gradients[finder->runs[i].forward - 1] = label_of(finder, i)->id + 1;
        }
}

static void cost_batch(struct operator_cost_finder *finder, size_t first, size_t end)
{
    VEC_RESERVE(finder->scratch, finder->facts, end - first);
    struct operator_facts *facts = finder->facts.items;
    const struct attributed_run *runs = finder->runs;
    for (size_t i = first; i < end; i++) {
        const struct operator_facts *outer =
            runs[i].parent ? &facts[runs[i].parent - 1 - first] : &(struct operator_facts){0};
        facts[i - first] = (struct operator_facts){
            .kernel = finder->kernels[i],
            .gradient = finder->gradients && finder->gradients[i] ? finder->gradients[i] : outer->gradient,
            .is_traced = outer->is_traced || label_of(finder, i)->activity == ACTIVITY_COMPILE};
    }
    /* Children come after their parent, so going backwards costs the innermost operators first. */
    for (size_t i = end; i-- > first;) {
        const struct operator_facts *inside = &facts[i - first];
        uint32_t number = inside->is_traced && !inside->kernel ? NO_COST : find_cost(finder, i, inside);
        if (number != NO_COST && is_counted_inside(finder->out.distinct.items[number].cost, inside))
            number = COST_IN_CHILDREN;
        finder->out.by_run[i] = number;
        if (!runs[i].parent)
            continue;
        const struct cost *cost = finder->out.distinct.items[number].cost;
        struct operator_facts *outer = &facts[runs[i].parent - 1 - first];
        outer->flops += inside->flops + (cost ? or_zero(cost->flops) : 0);
        outer->matrix_flops += inside->matrix_flops + (cost ? or_zero(cost->matrix_flops) : 0);
        outer->bytes += inside->bytes + (cost ? or_zero(cost->bytes) : 0);
    }
}

struct operator_costs cost_operators(const struct attribution_builder *builder)
{
    struct pool *scratch = builder->scratch;
    size_t count = builder->operator_count;
    struct operator_cost_finder finder = {.pool = builder->pool,
                                          .scratch = scratch,
                                          .labels = builder->host->labels,
                                          .runs = builder->out->runs.items,
                                          .kernels = NEW_ARRAY(scratch, uint32_t, count),
                                          .traits = NEW_ARRAY(scratch, uint8_t, builder->host->labels->all.count)};
    finder.out.by_run = finder.kernels; /* a batch reads its kernels before it writes its costs */
    VEC_PUSH(scratch, finder.out.distinct, (struct operator_cost){0});
    VEC_PUSH(scratch, finder.out.distinct, (struct operator_cost){.is_in_children = true});
    find_longest_kernels(&finder, builder->host, builder->out);
    find_gradients(&finder, count);
    for (size_t first = 0, end; first < count; first = end)
        cost_batch(&finder, first, end = operator_batch_end(finder.runs, count, first));
    pool_release(scratch, finder.gradients);
    pool_release(scratch, finder.facts.items);
    return finder.out;
}
