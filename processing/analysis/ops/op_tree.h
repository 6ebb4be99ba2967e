/* op_tree.h - the op profile as a tree. */
#pragma once

#include "processing/analysis/ops/ops.h"

enum tree_order { TREE_BY_PROGRAM, TREE_BY_SCOPE, TREE_BY_SOURCE };

struct op_node {
    const char *name, *type;
    wide_t self_ps;
    int64_t count;
    double flops, bytes;
    struct rating rating;
    const struct site_total *costliest; /* NULL for the root of an empty tree */
    wide_t activity_ps[ACTIVITY_COUNT];
    bool is_op, is_folded;
    VEC(struct op_node *) children;  /* costliest first */
    struct op_node *parent, *others; /* the child that stands for the ops that are folded, or NULL */
    size_t folded_ops;               /* of such a child */
};

/* At most 35 levels deep. Only the costliest `most_ops` ops get a node of their own. */
const struct op_node *op_tree_build(struct pool *pool, site_totals totals, enum tree_order order, size_t most_ops);

/* What a fusion holds, without its parameters. Empty for any other op. */
instruction_list fused_instructions(struct pool *pool, const struct site_total *total);
