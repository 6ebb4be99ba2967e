/* torch.h - the cost of a PyTorch operator, from its recorded inputs. This module picks the family of formulas; to add
 * an operator, add a row to torch_products.c, torch_attention.c, torch_single_pass.c or torch_irregular.c. Each call
 * parses texts and searches tables, so callers cache the results by label. */
#pragma once

#include "processing/semantics/cost/torch_inputs.h"

#define NO_TENSORFLOW_COST "Its input shapes are not recorded. TensorFlow records them at host tracer level 3."

/* Whether any call of this operator can have a cost. */
bool torch_has_cost(struct event_texts op);

/* Whether the cost depends on the call's `parent` and `gradient`. */
bool torch_needs_neighbours(struct event_texts op);

/* Whether an operator is a convolution's node in the backward pass, and so can be the `gradient` of a call. */
bool torch_is_convolution_gradient(const char *name);

struct cost torch_cost(struct pool *pool, const struct torch_call *call);

/* An unknown cost whose basis says why the operator has none. */
struct cost torch_no_cost(struct event_texts op);

/* The larger of the input and the output of a collective whose event has FACT_COLLECTIVE, or NaN. */
double torch_collective_bytes(struct event_texts event);

/* The output alone, which is what the rank receives, or NaN. */
double torch_collective_output_bytes(struct event_texts event);

/* The size of an operator's or annotation's first input, or NaN. */
double torch_first_input_bytes(struct event_texts op);
