/* fusion_changes.h - which operations are fused in one run and not in the other.
 *
 * This builds on the pairing of ops in item_changes.h. A pair that holds the same operations equally often is fused
 * alike, and only its number of kernels can differ. The other ops are broken down into their operations
 * (semantics/stacks/operations.h), which have the same names on any stack. */
#pragma once

#include "processing/analysis/compare/items/item_changes.h"

/* Counts and times are for one step on one device. */
struct fusion_change {
    const char *name, *scope;
    const char *fused_in;          /* "run" or "baseline" */
    const char *evidence;          /* "contents", "absence" or "kernels" */
    const char *fusions;           /* the kinds of the costliest ops that hold the operation there */
    uint64_t row_id;               /* of the costliest such op among the item changes */
    double counts[2], times_ns[2]; /* of the baseline and of the run, where the operation runs alone */
};

typedef VEC(struct fusion_change) fusion_changes;

/* `ops` are the changes of ITEMS_OP. The operation that takes the most time alone comes first. */
fusion_changes fusion_changes_find(struct pool *pool, item_changes ops);
