#include "processing/derive/attribution/tensorflow_costs.h"

#include "processing/semantics/cost/tensorflow.h"
#include "processing/semantics/ops/op_scope.h"

/* What the convolutions of one layer show, for one shape of the input or of the filter. */
struct layer_shapes {
    struct convolution_shapes shapes;
    bool is_ambiguous; /* the layer has several convolutions that share that shape */
};

struct tensorflow_site {
    struct op_site *site;
    struct tensorflow_op op;
    struct convolution_shapes own;
    const struct layer_shapes *layer; /* NULL unless the op is a convolution or the gradient of one */
};

static void merge_shape(struct layer_shapes *layer, struct str *known, struct str shape)
{
    if (!known->size)
        *known = shape;
    else if (shape.size)
        layer->is_ambiguous |= known->size != shape.size || memcmp(known->data, shape.data, shape.size) != 0;
}

/* Adds an op's shapes to those of the ops in its layer that have `shared` among their inputs too. */
static const struct layer_shapes *add_to_layer(struct pool *scratch, struct map *layers,
                                               const struct tensorflow_site *found, struct str shared, bool is_filter)
{
    uint64_t key = hash_bytes(shared.data, shared.size, tensorflow_layer_hash(&found->op) + is_filter);
    struct map_slot *slot = map_claim(scratch, layers, key);
    if (!slot->pointer)
        slot->pointer = NEW(scratch, struct layer_shapes);
    struct layer_shapes *layer = slot->pointer;
    merge_shape(layer, &layer->shapes.input, found->own.input);
    merge_shape(layer, &layer->shapes.filter, found->own.filter);
    merge_shape(layer, &layer->shapes.result, found->own.result);
    return layer;
}

/* In which passes a layer has a matrix product that is certain to cost some number of FLOPs. */
enum { SEEN_FORWARD = 1, SEEN_IN_GRADIENT = 2 };

static uint64_t product_key(const struct tensorflow_op *op, double flops)
{
    return hash_bytes(&flops, sizeof flops, tensorflow_layer_hash(op));
}

/* A matrix product and its two gradients cost the same, and the shapes of at least one of the three fit only one
 * transposition. Returns the FLOPs that such a relative shows, or 0. */
static double settle_product(const struct map *certain_products, const struct tensorflow_op *op)
{
    struct product_flops_range range = tensorflow_product_flops(op);
    uint64_t relatives = SEEN_IN_GRADIENT | (tensorflow_is_gradient(op) ? SEEN_FORWARD : 0);
    bool fits_least = map_get(certain_products, product_key(op, range.least)) & relatives;
    bool fits_most = map_get(certain_products, product_key(op, range.most)) & relatives;
    return fits_least == fits_most ? 0 : fits_least ? range.least : range.most;
}

void cost_tensorflow_ops(struct attribution_builder *builder)
{
    struct pool *scratch = builder->scratch;
    VEC(struct tensorflow_site) sites = {0};
    struct map layers = {0}, certain_products = {0};
    VEC_EACH (site, builder->out->sites) {
        if ((*site)->origin != SITE_OPERATOR || cost_is_known((*site)->cost))
            continue;
        struct event_texts event = label_texts((*site)->label);
        const char *full_name =
            event.kind == KIND_OPERATOR ? event.facts[FACT_LONG_NAME] : framework_name_in_facts(event.facts);
        struct tensorflow_site found = {.site = (struct op_site *)*site, .op = tensorflow_op_of(event, full_name)};
        if (!found.op.shapes.size)
            continue;
        struct framework_name name = framework_name_parse(scratch, full_name);
        found.op.scope = name.scope;
        found.op.name = name.op;
        found.op.type = name.type;
        found.own = tensorflow_convolution_shapes(&found.op);
        /* A forward op has both the input and the filter, and takes its result from the gradient of the filter. */
        if (found.own.filter.size)
            found.layer = add_to_layer(scratch, &layers, &found, found.own.filter, true);
        if (found.own.input.size)
            found.layer = add_to_layer(scratch, &layers, &found, found.own.input, false);
        struct product_flops_range range = tensorflow_product_flops(&found.op);
        if (range.least == range.most)
            map_claim(scratch, &certain_products, product_key(&found.op, range.most))->value |=
                tensorflow_is_gradient(&found.op) ? SEEN_IN_GRADIENT : SEEN_FORWARD;
        VEC_PUSH(scratch, sites, found);
    }
    VEC_EACH (found, sites) {
        found->op.product_flops = settle_product(&certain_products, &found->op);
        bool is_completed = found->layer && !found->layer->is_ambiguous;
        site_set_cost(builder->pool, found->site,
                      tensorflow_cost(builder->pool, &found->op, is_completed ? found->layer->shapes : found->own));
    }
}
