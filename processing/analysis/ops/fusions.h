/* fusions.h - the instructions inside each fusion, for the leaves of the op profile. */
#pragma once

#include "processing/aggregate/reduce.h"
#include "processing/analysis/ops/op_table.h"

struct fused_op {
    const char *name, *opcode;
};

typedef VEC(struct fused_op) fused_ops;

extern const struct host_aggregate_type fusions_aggregate;

/* A cache of the hosts' fusions. Set `reduction` and zero the rest. A host's aggregate is read when one of its ops
 * is first asked for. */
struct fusion_cache {
    struct reduction *reduction;
    struct map places, by_op;
};

/* Lists what a total from reduce_op_totals() holds. The list is empty unless the op is a fusion. */
fused_ops fusions_find(struct fusion_cache *fusions, const struct site_total *total);
