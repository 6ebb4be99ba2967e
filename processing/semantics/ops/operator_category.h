/* operator_category.h - the category under which the op profile lists a PyTorch operator. */
#pragma once

#include <stdbool.h>

/* A category such as "matrix product" or "attention". An unknown operator is a "custom operator". */
const char *operator_category(const char *name);

/* Whether a PyTorch operator moves a tensor, and so may wait for a device's copy engine. */
bool operator_moves_tensor(const char *name);

/* Whether an operator runs a backward pass that torch.compile made, which may recompute values and not show it. */
bool operator_is_compiled_backward(const char *name);
