/* torch_single_pass.h - the cost of PyTorch operators that pass over their data once: pointwise ops, reductions,
 * normalisations, pooling and optimisers. `name` has neither "aten::" nor a trailing underscore. */
#pragma once

#include "processing/semantics/cost/torch_inputs.h"

bool torch_is_single_pass(const char *name);

/* Requires torch_is_single_pass(name). */
struct cost torch_single_pass_cost(struct pool *pool, const char *name, bool in_place,
                                   const struct torch_inputs *inputs);

/* The cost of a kernel that torch.compile generated, which is taken to pass over each of its buffers once. */
struct cost torch_generated_pass_cost(const struct torch_inputs *inputs);
