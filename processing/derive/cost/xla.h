/* xla.h - the cost of an HLO instruction. FLOPs are counted as XLA counts them: a multiply-add is 2, any other
 * arithmetic 1, and exponentials, roots and the like 0. */
#pragma once

#include "processing/derive/cost/cost.h"
#include "processing/model/program.h"

/* `kernel` is the name of a kernel that ran it, or NULL if it is no GPU's. */
struct cost xla_cost(struct pool *pool, const struct instruction *instruction, const char *kernel);

/* That of a hand-written kernel. */
struct cost xla_opaque_cost(void);

/* By the number in a layout's S(...). MEMORY_LEVELS for flags and scalars. */
enum memory_level xla_memory_level(int64_t space);

/* xla_flops.c */

struct arithmetic {
    double flops, matrix_flops; /* NaN if any part is unknown */
    /* Of its largest matrix product, or NULL. */
    const struct instruction *product;
    double product_flops;
    const char *basis; /* or, if the FLOPs are unknown, why */
    bool is_opaque;
};

struct arithmetic xla_arithmetic(struct pool *pool, const struct instruction *instruction);

/* An operand's shape, or an empty one. */
const struct shape *xla_operand(const struct instruction *instruction, size_t number);

/* The shape, or the first part of a tuple. */
const struct shape *xla_first_array(const struct shape *shape);

static inline bool xla_is(const struct instruction *instruction, const char *opcodes)
{
    return is_one_of_words(instruction->opcode, opcodes);
}
