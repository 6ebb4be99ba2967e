/* op_tree.h - the op profile as a tree. */
#pragma once

#include "processing/analysis/ops/op_table.h"

enum tree_order { TREE_BY_PROGRAM, TREE_BY_SCOPE, TREE_BY_SOURCE };

struct op_node {
    uint64_t id; /* a hash of the path from the root */
    const char *name, *type;
    wide_t self_ps;   /* of all the ops beneath the node */
    wide_t direct_ps; /* of the ops that are the node's own children; for an op, its self time */
    struct pass_times passes;
    int64_t count;
    double flops, bytes;
    struct rating rating;
    const struct site_total *costliest; /* NULL for the root of an empty tree */
    wide_t activity_ps[ACTIVITY_COUNT];
    bool is_op, is_folded;
    VEC(struct op_node *) children;  /* costliest first */
    struct op_node *parent, *others; /* `others` is the child that sums the folded ops, or NULL */
    size_t folded_ops;               /* how many ops such a child sums */
};

/* The tree is at most 35 levels deep. Only the costliest `most_ops` ops get a node of their own, and the rest are
 * folded into one node under each parent. */
const struct op_node *op_tree_build(struct pool *pool, site_totals totals, enum tree_order order, size_t most_ops);

/* The ids of the groups of ops (op_ids.h) in which an op's node, or a node of folded ops, lies, separated by commas. */
const char *op_node_within(struct pool *pool, const struct op_node *node, enum tree_order order);

/* Lists the instructions inside a fusion, without its parameters. The list is empty for any other op. The total's
 * host must be loaded. */
instruction_list fused_instructions(struct pool *pool, const struct site_total *total);
