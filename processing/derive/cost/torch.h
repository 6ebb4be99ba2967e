/* torch.h - the cost of a PyTorch operator, from its inputs. */
#pragma once

#include "processing/derive/cost/torch_inputs.h"

/* One call of an operator. All but `label` may be NULL. */
struct torch_call {
    const struct label *label;
    const struct label *kernel;   /* the longest kernel or copy that it launched itself */
    const struct label *parent;   /* the operator around it */
    const struct label *gradient; /* its node in the backward pass, whose input has the shape of its result */
};

/* Whether any call of this operator can have a cost. */
bool torch_has_cost(const struct label *label);

/* Whether the cost depends on the call's `parent` and `gradient`. */
bool torch_needs_neighbours(const struct label *label);

struct cost torch_cost(struct pool *pool, const struct torch_call *call);

#define NO_TENSORFLOW_COST "TensorFlow records no cost for an op that XLA did not compile."

/* Why an operator has no cost. */
struct cost torch_no_cost(const struct label *label);

/* torch_products.c: matrix products, convolutions and attention. `name` has no "aten::" and no last underscore. */
bool torch_is_product(const char *name);
struct cost torch_product_cost(struct pool *pool, const char *name, const struct torch_call *call,
                               const struct torch_inputs *inputs);

/* torch_irregular.c: scatters, sorts, resampling and FFTs. */
bool torch_is_irregular(const char *name);
struct cost torch_irregular_cost(struct pool *pool, const char *name, const struct torch_inputs *inputs);
