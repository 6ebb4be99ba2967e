/* autograd.h - the pass of each PyTorch operator, and the place in the model to which it is credited.
 *
 * An operator has a sequence number only if it ran while autograd was recording. So the operators with a number are
 * the forward pass, and those that have one inside a node of the backward pass are recomputed by checkpointing. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* Changes the builder's `places`, and nothing else. Backward ops must be linked to their forward ops already.
 * `in_backward` tells for each run whether the operator is, or is inside, a node of the backward pass. */
void place_operators(struct attribution_builder *builder, const bool *in_backward);
