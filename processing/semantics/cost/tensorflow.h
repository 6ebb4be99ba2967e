/* tensorflow.h - the cost of a TensorFlow op that XLA did not compile, from the shapes of its inputs.
 *
 * TensorFlow records those shapes only at host tracer level 3, and never records attributes such as strides and
 * transpositions, or the values of inputs. So a convolution and its gradients, each of which has two of the three
 * tensors as inputs, complete one another. Every text is borrowed. */
#pragma once

#include "processing/semantics/cost/cost.h"

struct tensorflow_op {
    const char *scope, *name, *type; /* "model/dense", "Relu", "_FusedMatMul" */
    struct str shapes;               /* "float[32,64];float[64,8]"; empty if they are not recorded */
    struct str equation;             /* of an Einsum */
    const char *kernel;              /* the name of a kernel that the op launched, or "" */
    double product_flops;            /* of a matrix product, if the other ops of its layer show them; otherwise 0 */
};

/* Reads the arguments of the op with this full name. The caller fills in the scope, the name and the type. */
struct tensorflow_op tensorflow_op_of(struct event_texts event, const char *full_name);

/* The shapes of the tensors of a forward convolution, such as "float[8,32,32,3]". Those not known are empty. */
struct convolution_shapes {
    struct str input, filter, result;
};

/* The shapes among the inputs of a convolution or of one of its gradients. Any other op has none. */
struct convolution_shapes tensorflow_convolution_shapes(const struct tensorflow_op *op);

/* The FLOPs that the shapes of a matrix product allow. They differ if two transpositions fit, and are NaN for any
 * other op. */
struct product_flops_range {
    double least, most;
};

struct product_flops_range tensorflow_product_flops(const struct tensorflow_op *op);

bool tensorflow_is_gradient(const struct tensorflow_op *op);

/* A hash of the op's layer, which is equal for a forward op and for its gradients. */
uint64_t tensorflow_layer_hash(const struct tensorflow_op *op);

/* `convolution` holds the op's own shapes and whichever others are known. */
struct cost tensorflow_cost(struct pool *pool, const struct tensorflow_op *op, struct convolution_shapes convolution);
