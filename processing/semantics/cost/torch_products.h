/* torch_products.h - the cost of PyTorch operators that multiply matrices: products, convolutions, attention and
 * recurrent layers. A multiply-add is 2 FLOPs, and a bias is not counted. `name` has neither "aten::" nor a trailing
 * underscore. */
#pragma once

#include "processing/semantics/cost/torch_inputs.h"

bool torch_is_product(const char *name);

/* Requires torch_is_product(name). */
struct cost torch_product_cost(struct pool *pool, const char *name, const struct torch_call *call,
                               const struct torch_inputs *inputs);
