/* xla.h - the cost of an HLO instruction, computed from the program: its FLOPs, and the bytes that it reads and writes.
 */
#pragma once

#include "processing/model/program.h"
#include "processing/semantics/cost/cost.h"

/* `kernel` is the name of a GPU kernel that ran the instruction, or NULL if no GPU ran it. */
struct cost xla_cost(struct pool *pool, const struct instruction *instruction, const char *kernel);

/* The cost of a hand-written kernel, which is unknown. */
struct cost xla_opaque_cost(void);
