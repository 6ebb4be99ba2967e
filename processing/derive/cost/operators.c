#include "processing/derive/cost/operators.h"

#include "processing/semantics/cost/torch.h"

enum { TRAIT_KNOWN = 1, TRAIT_COSTED = 2, TRAIT_NEIGHBOURS = 4, TRAIT_GRADIENT = 8 };

/* What is found out about one run. */
struct notes {
    const struct label *kernel, *gradient;
    int64_t kernel_ps;
    float flops, matrix_flops, bytes; /* borne by the operators inside it */
    bool is_traced;                   /* by the compiler, which computes nothing */
};

struct costing {
    struct pool *pool, *scratch;
    const struct run *runs;
    struct notes *notes;
    uint8_t *traits; /* by label */
    struct map costs;
};

static const struct label *label_of(const struct costing *costing, size_t run)
{
    return event_get(costing->runs[run].event).label;
}

static unsigned traits_of(struct costing *costing, const struct label *label)
{
    uint8_t *traits = &costing->traits[label->id];
    if (!*traits)
        *traits = TRAIT_KNOWN | (torch_has_cost(label_texts(label)) ? TRAIT_COSTED : 0) |
                  (torch_needs_neighbours(label_texts(label)) ? TRAIT_NEIGHBOURS : 0) |
                  (torch_is_convolution_gradient(label->name) ? TRAIT_GRADIENT : 0);
    return *traits;
}

static void note_kernels(struct costing *costing, const struct attribution *attribution, const struct track *stream)
{
    EACH_EVENT (event, events_of(stream, DEVICE_WORK_BITS)) {
        const struct launch *launch = attribution_launch(attribution, event.ref);
        struct notes *notes = launch && launch->run ? &costing->notes[launch->run - 1] : NULL;
        if (notes && (!notes->kernel || event_duration(event) > notes->kernel_ps)) {
            notes->kernel = event.label;
            notes->kernel_ps = event_duration(event);
        }
    }
}

static const struct cost *find_cost(struct costing *costing, size_t run)
{
    const struct label *label = label_of(costing, run), *kernel = costing->notes[run].kernel;
    unsigned traits = traits_of(costing, label);
    if (!(traits & TRAIT_COSTED) && (!kernel || kernel->activity == ACTIVITY_COMPUTE))
        return NULL;
    const struct label *parent = NULL, *gradient = NULL;
    if (traits & TRAIT_NEIGHBOURS) {
        parent = costing->runs[run].parent ? label_of(costing, costing->runs[run].parent - 1) : NULL;
        gradient = costing->notes[run].gradient;
    }
    /* Of a kernel that computes only the name matters, and its labels differ by launch shape. */
    uintptr_t kernel_key = kernel && kernel->activity == ACTIVITY_COMPUTE ? (uintptr_t)kernel->name : (uintptr_t)kernel;
    uint64_t key = hash_pair(hash_pair(label->id, kernel_key), hash_pair((uintptr_t)parent, (uintptr_t)gradient));
    struct map_slot *slot = map_claim(costing->scratch, &costing->costs, key);
    if (!slot->pointer) {
        struct cost *cost = NEW(costing->pool, struct cost);
        struct torch_call call = {label_texts(label), label_texts(kernel), label_texts(parent), label_texts(gradient)};
        *cost = torch_cost(costing->pool, &call);
        slot->pointer = cost;
    }
    return slot->pointer;
}

/* A conversion or a bias inside an operator is small beside it, and leaves it its cost. */
static bool is_borne_inside(const struct cost *cost, const struct notes *inside)
{
    if (cost->matrix_flops > 0)
        return inside->matrix_flops > 0;
    return cost->flops > 0 ? inside->flops > 0.6 * cost->flops : inside->bytes > 0.6 * cost->bytes;
}

static float or_zero(double figure)
{
    return isnan(figure) ? 0 : (float)figure;
}

struct operator_cost *cost_operators(struct pool *pool, struct pool *scratch, const struct host *host,
                                     const struct attribution *attribution)
{
    size_t count = attribution->runs.count;
    struct operator_cost *costs = NEW_ARRAY(scratch, struct operator_cost, count);
    struct costing costing = {pool,
                              scratch,
                              attribution->runs.items,
                              NEW_ARRAY(scratch, struct notes, count),
                              NEW_ARRAY(scratch, uint8_t, host->labels->all.count),
                              {0}};
    VEC_EACH (track, host->tracks)
        if (count && (*track)->role == ROLE_STREAM)
            note_kernels(&costing, attribution, *track);
    for (size_t i = 0; i < count; i++)
        if (costing.runs[i].forward && traits_of(&costing, label_of(&costing, i)) & TRAIT_GRADIENT)
            costing.notes[costing.runs[i].forward - 1].gradient = label_of(&costing, i);
    for (size_t i = 0; i < count; i++) {
        struct notes *own = &costing.notes[i];
        own->is_traced = label_of(&costing, i)->activity == ACTIVITY_COMPILE;
        if (!costing.runs[i].parent)
            continue;
        const struct notes *outer = &costing.notes[costing.runs[i].parent - 1];
        own->gradient = own->gradient ? own->gradient : outer->gradient;
        own->is_traced |= outer->is_traced;
    }
    for (size_t i = count; i-- > 0;) {
        const struct notes *inside = &costing.notes[i];
        const struct cost *cost = inside->is_traced && !inside->kernel ? NULL : find_cost(&costing, i);
        costs[i].passes_on = cost && is_borne_inside(cost, inside);
        costs[i].cost = cost = costs[i].passes_on ? NULL : cost;
        if (!costing.runs[i].parent)
            continue;
        struct notes *outer = &costing.notes[costing.runs[i].parent - 1];
        outer->flops += inside->flops + (cost ? or_zero(cost->flops) : 0);
        outer->matrix_flops += inside->matrix_flops + (cost ? or_zero(cost->matrix_flops) : 0);
        outer->bytes += inside->bytes + (cost ? or_zero(cost->bytes) : 0);
    }
    pool_release(scratch, costing.notes);
    return costs;
}
