/* operations.h - which operations an op performs, under names that are the same for XLA and for PyTorch.
 *
 * An operation is a unit of the user's model, such as "mul", "softmax" or "matmul". A compiler or a library may fuse
 * several into one op. The names are PyTorch's, without decoration. A list of operations is a text with ", " between
 * the names, which are sorted and distinct. */
#pragma once

#include "processing/base/text.h"

enum op_packing {
    PACKING_NONE,    /* the op only calls other ops, or moves no data, or is not understood */
    PACKING_ALONE,   /* one operation runs as an op of its own */
    PACKING_FUSED,   /* a compiler has put several operations into one op */
    PACKING_LIBRARY, /* a library's operator stands for several operations */
    PACKING_OPAQUE,  /* compiled code, of which the capture does not say what it holds */
};

struct op_contents {
    enum op_packing packing;
    const char *operations; /* a list; "" if the packing is none or opaque */
};

/* The contents of an op that holds these operations, which may repeat. The function sorts `operations`. */
struct op_contents op_contents_of(struct pool *pool, text_list operations);

/* The contents of a PyTorch operator, or of a kernel that torch.compile generated. */
struct op_contents operator_contents(struct pool *pool, const char *name);

/* The operation of an HLO instruction, or NULL if the instruction only names or regroups values. `op_name` is the name
 * that the framework gave the instruction, or "". */
const char *hlo_operation(const char *opcode, const char *op_name, bool is_product);

/* Whether an op of this HLO category is a fusion. */
bool hlo_category_is_fusion(const char *category);

/* Whether compilers leave the operation to a library, so that it is not in generated code unless that code says so. */
bool operation_is_library_call(struct str operation);

/* Removes the first name from a list and returns it, or an empty text at the end. */
struct str operations_take(const char **list);

/* Whether a PyTorch operator does no arithmetic and moves no data itself: a view, an allocation, a wrapper around other
 * operators, or the bookkeeping of autograd or of torch.compile. */
bool operator_only_dispatches(const char *name);
