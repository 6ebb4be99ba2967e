/* torch_attention.h - the cost of PyTorch's fused attention operators, of FlashAttention's, and of the kernels that
 * torch.compile generates for flex attention. `name` has neither "aten::" nor a trailing underscore. */
#pragma once

#include "processing/semantics/cost/torch_inputs.h"

bool torch_is_attention(const char *name);

/* Requires torch_is_attention(name). */
struct cost torch_attention_cost(struct pool *pool, const char *name, const struct torch_inputs *inputs);

/* Whether the inputs of a generated kernel are those of flex attention. The kernel's name does not always say so. */
bool torch_is_flex_attention(const struct torch_inputs *inputs);

/* Requires torch_is_flex_attention(inputs). */
struct cost torch_flex_attention_cost(struct pool *pool, const struct torch_inputs *inputs);
