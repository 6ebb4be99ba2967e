/* job_identity.h - tells whether two sessions are runs of one job, from their settings or else from their ops.
 *
 * Shapes and counts change with the number of devices, and collectives and copies come and go. So an op is known here
 * only by its scope and its name in the framework, and only the ops that compute count. */
#pragma once

#include "processing/analysis/ops/site_totals.h"

struct job_identity {
    const char *workload, *hardware; /* "" where unknown */
    struct map op_numbers;           /* positions in `ops`, by key */
    VEC(struct job_op {
        uint64_t key;
        double share; /* of the time in all of the ops */
    }) ops;
};

/* The result lives in `pool`, and so must the two texts. */
struct job_identity job_identity_of(struct pool *pool, const char *workload, const char *hardware, site_totals totals);

/* Returns NULL if the two sessions are runs of one job, and otherwise a sentence on how `other` differs. */
const char *job_identity_mismatch(struct pool *pool, const struct job_identity *own, const struct job_identity *other);
