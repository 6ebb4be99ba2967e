/* torch_irregular.h - the cost of PyTorch operators whose work follows from their indices or settings rather than from
 * one shape: scatters, sorts, resampling and FFTs. `name` has neither "aten::" nor a trailing underscore. */
#pragma once

#include "processing/semantics/cost/torch_inputs.h"

bool torch_is_irregular(const char *name);

/* Requires torch_is_irregular(name). */
struct cost torch_irregular_cost(struct pool *pool, const char *name, const struct torch_inputs *inputs);
