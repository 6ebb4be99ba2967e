/* kernel_details.h - a kernel's launch configuration and its short name, from the texts that collectors write. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/fact.h"

/* Texts are "" and numbers are NaN where unknown. */
struct launch_config {
    const char *grid, *block;
    double grid_blocks, block_threads; /* the products of the dimensions */
    double registers;                  /* for each thread */
    double shared_bytes;               /* static and dynamic, for each block */
    double occupancy;                  /* from 0 to 1 */
};

/* Kineto gives each value an argument of its own, and an XSpace has them all in one text. `facts` are those of the
 * kernel's label. */
struct launch_config launch_config_from_facts(struct pool *pool, const char *const *facts);

/* Skips the return type with which a demangled C++ kernel's name begins. */
const char *kernel_name_without_return_type(const char *name);

/* Leaves out the return type, the template arguments and the parameters. The result points into `name`. */
struct str kernel_function_name(const char *name);
