/* torch_inputs.h - the arguments of a PyTorch operator, read from the shapes, types, strides and values in its label.
 */
#pragma once

#include "processing/derive/cost/cost.h"

enum { TORCH_MAX_INPUTS = 24, TORCH_MAX_RANK = 12 };

struct torch_input {
    bool is_tensor, is_list; /* a list of tensors has only `elements` and `stored` */
    int rank;
    double dims[TORCH_MAX_RANK];
    double elements, stored; /* the second leaves out what a stride of 0 repeats */
    double element_bytes;    /* NaN if the type is not recorded */
    const char *type;        /* as HLO spells it, or "" */
    struct str value;        /* of a scalar or a list of scalars; empty if it is not recorded */
};

/* Positions beyond the last argument hold nothing, and can be read. */
struct torch_inputs {
    struct torch_input at[TORCH_MAX_INPUTS];
};

/* False if the label has no shapes that can be read. PyTorch records no type for a list of tensors, so that is taken
 * from the name of the kernel, which may be "". */
bool torch_inputs_read(const struct label *label, const char *kernel_name, struct torch_inputs *inputs);

/* The item of a list of scalars, where one item stands for all. A bool is 0 or 1. NaN if it is not recorded. */
double torch_value(const struct torch_input *input, int index);
int torch_value_count(const struct torch_input *input);

/* The size of a type by any of PyTorch's names for it, or NaN. */
double torch_type_bytes(const char *name);

/* What reading it once moves: 0 for anything but tensors. */
static inline double torch_bytes(const struct torch_input *input)
{
    return input->is_tensor || input->is_list ? input->stored * input->element_bytes : 0;
}

/* Counted from the end if negative. NaN if there is no such dimension. */
static inline double torch_dim(const struct torch_input *input, int index)
{
    index += index < 0 ? input->rank : 0;
    return index >= 0 && index < input->rank ? input->dims[index] : NAN;
}

/* The elements of the shape to which tensors broadcast, without the last `skipped` dimensions of each. */
double torch_broadcast(const struct torch_input *const *tensors, size_t count, int skipped);
