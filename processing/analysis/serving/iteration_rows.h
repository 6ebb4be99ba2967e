/* iteration_rows.h - the iterations of a session, each counted once.
 *
 * A replica is a set of ranks that run the same batches: those of tensor, expert or pipeline parallelism. Two loops
 * belong to one replica if their annotations are equal wherever their sequences overlap, unless their files name
 * different data-parallel ranks. A row's times are the means over the ranks of its replica. */
#pragma once

#include "processing/analysis/serving/host_iterations.h"

struct iteration_row {
    struct serving_batch batch;
    const char *phase_name, *host;
    const char *step; /* the id of the step that the iteration is, or NULL */
    int64_t replica, rank_count;
    wide_t start_ps;                       /* in the session's time */
    double times_ns[ITERATION_TIME_COUNT]; /* NaN where unknown */
};

struct iteration_table {
    VEC(struct iteration_row) rows; /* the selected ones, by start */
    size_t replica_count, rank_count;
    const char *engine, *basis;          /* of the first loop; the basis is NULL if there is none */
    bool are_steps;                      /* likewise */
    bool has_phase[SERVING_PHASE_COUNT]; /* among all iterations of the selected hosts */
};

struct iteration_table reduce_iterations(struct reduction *reduction);
