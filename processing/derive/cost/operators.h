/* operators.h - which of a host's nested operators bears each cost, so that no work is counted twice.
 *
 * The cost goes to the innermost operator that has one: to aten::addmm and not to the aten::linear around it. An
 * operator without a cost inside one that has is a part of it, and its time counts towards that one's. */
#pragma once

#include "processing/derive/attribution/attribution.h"

struct operator_cost {
    const struct cost *cost; /* NULL for none of its own */
    bool passes_on;          /* the operators inside it bear it */
};

/* By run, for an attribution that so far holds only operators and launches. The costs live in `pool`. */
struct operator_cost *cost_operators(struct pool *pool, struct pool *scratch, const struct host *host,
                                     const struct attribution *attribution);
