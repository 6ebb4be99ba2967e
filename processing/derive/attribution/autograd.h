/* autograd.h - the pass of each PyTorch operator, and the place in the model to which it is credited.
 *
 * An operator has a sequence number only if it ran while autograd was recording. So the operators with a number are
 * the forward pass, and those that have one inside a node of the backward pass are recomputed by checkpointing. */
#pragma once

#include "processing/derive/attribution/builder.h"

struct operator_place {
    struct call_context context;
    const struct call *module; /* the frame from which the scope's modules are read */
    enum op_pass pass;
    bool is_recomputed, hides_recomputation;
    bool is_at_forward_op; /* the context is that of the operator's forward op */
};

/* Returns a place for each operator's run, in the builder's scratch pool. Backward ops must be linked to their forward
 * ops already. Frees the items of the builder's `contexts`, which the places replace. */
const struct operator_place *place_operators(struct attribution_builder *builder);
