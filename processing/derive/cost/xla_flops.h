/* xla_flops.h - the arithmetic in an HLO instruction, in the computations that it calls, and in library calls.
 *
 * FLOPs are counted as XLA counts them: a multiply-add is 2, any other arithmetic is 1, and transcendental functions
 * such as exponentials and roots are 0. */
#pragma once

#include "processing/model/program.h"

struct flop_count {
    double flops;                      /* NaN if any part is unknown */
    double matrix_flops;               /* the part in matrix products, convolutions and attention */
    const struct instruction *product; /* the largest of those, or NULL */
    double product_flops;
    const char *basis; /* the formula for `product` or, if the FLOPs are unknown, the reason; or "" */
    bool is_opaque;    /* the FLOPs are unknown because of a hand-written kernel */
};

struct flop_count xla_count_flops(struct pool *pool, const struct instruction *instruction);
