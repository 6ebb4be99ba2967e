/* torch_inputs.h - the arguments of a PyTorch operator, parsed from the shapes, types, strides and values that Kineto
 * records. */
#pragma once

#include "processing/semantics/cost/cost.h"

enum { TORCH_MAX_INPUTS = 28, TORCH_MAX_RANK = 12 };

struct torch_input {
    bool is_tensor, is_list; /* a list of tensors has only `elements` and `stored` */
    int rank;
    double dims[TORCH_MAX_RANK];
    double elements, stored; /* `stored` leaves out the elements that a stride of 0 repeats */
    double element_bytes;    /* NaN if the type is not recorded; an element of FP4 is a byte, with two values */
    enum data_type type;
    struct str value; /* of a scalar or a list of scalars; empty if it is not recorded */
};

/* Positions beyond the last argument are empty inputs, so a formula may read any position. */
struct torch_inputs {
    struct torch_input at[TORCH_MAX_INPUTS];
};

/* One call of an operator, with the events around it. All but `op` may be absent. */
struct torch_call {
    struct event_texts op;
    struct event_texts kernel;   /* the longest kernel or copy that the operator launched itself */
    struct event_texts parent;   /* the enclosing operator */
    struct event_texts gradient; /* the operator's node in the backward pass, whose input has the shape of the result */
};

/* Parses the facts of an operator. Returns false if they hold no readable shapes. PyTorch records no type for a list of
 * tensors, so that type is taken from `kernel_name`, which may be "". */
bool torch_inputs_parse(const char *const *facts, const char *kernel_name, struct torch_inputs *inputs);

/* An item of a list of scalars, or NaN if it is not recorded. A single scalar stands for every index, and a bool is 0
 * or 1. */
double torch_value(const struct torch_input *input, int index);
int torch_value_count(const struct torch_input *input);

/* The bytes that one pass over the input reads. Anything but a tensor or a list of tensors gives 0. */
static inline double torch_bytes(const struct torch_input *input)
{
    return input->is_tensor || input->is_list ? input->stored * input->element_bytes : 0;
}

/* The size of a dimension, or NaN if there is no such dimension. A negative index counts from the end. */
static inline double torch_dim(const struct torch_input *input, int index)
{
    index += index < 0 ? input->rank : 0;
    return index >= 0 && index < input->rank ? input->dims[index] : NAN;
}

/* The elements of the shape to which tensors broadcast, without the last `skipped` dimensions of each. */
double torch_broadcast(const struct torch_input *const *tensors, size_t count, int skipped);
