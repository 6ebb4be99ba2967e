/* expert_ops.h - recognises the work of the routed experts in a mixture of experts. Routing, the exchange of tokens and
 * shared experts are not such work, because their time does not follow the tokens that a device receives. */
#pragma once

#include <stdbool.h>

/* Whether a kernel or an op is a matrix product over the tokens of several experts. */
bool op_name_is_expert_product(const char *name);

/* Whether a scope, or the name of a module or a range, puts its ops inside routed experts. */
bool scope_is_in_experts(const char *scope);
