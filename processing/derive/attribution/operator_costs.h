/* operator_costs.h - which of a host's nested operators gets each cost, so that no work is counted twice.
 *
 * The cost goes to the innermost operator that has one: to aten::addmm, and not to the aten::linear around it. An
 * operator without a cost inside an operator with a cost is a part of the outer one, and its time counts towards the
 * outer one's rates. */
#pragma once

#include "processing/derive/attribution/builder.h"

struct operator_cost {
    const struct cost *cost; /* NULL if the operator has no cost of its own */
    bool is_in_children;     /* the operators inside it account for its cost */
};

struct operator_costs {
    VEC(struct operator_cost) distinct;
    uint32_t *by_run; /* a position in `distinct` */
};

/* Returns arrays in the builder's scratch pool, with costs in its own. The attribution must so far hold only operators
 * and launches. */
struct operator_costs cost_operators(const struct attribution_builder *builder);
