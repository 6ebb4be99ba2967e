/* op_families.h - tells the broad family of an op that computes from its name and its category. */
#pragma once

#include "processing/base/text.h"

/* Returns "product", "attention", "reduction", "copy" or "elementwise". */
const char *op_family_of(const char *name, const char *category, bool has_matrix_flops);
