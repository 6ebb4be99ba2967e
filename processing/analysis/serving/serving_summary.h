/* serving_summary.h - the latencies and rates of a server, by phase, by size of batch and in all.
 *
 * Times are nanoseconds, and NaN means unknown. A rate is the sum of the replicas' rates. Idle iterations count only in
 * `idle_count`, and their time lies in the gaps. */
#pragma once

#include "processing/analysis/serving/iteration_rows.h"
#include "processing/semantics/serving/model_work.h"

struct latency_stats {
    double mean_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

/* The figures of a set of iterations. */
struct phase_row {
    enum serving_phase phase;
    const char *name;
    double size; /* only in the table by size */
    int64_t count;
    struct latency_stats latency;
    double total_ns, share, busy_share, mean_gap_ns, stalled_ns;
    double tokens, prefill_tokens, decode_tokens, tokens_per_s, mean_requests;

    /* Set by phase_work_measure(). */
    double work_shares[MODEL_WORK_COUNT];
    double bytes_per_s, bandwidth_share;
    const char *bandwidth_note; /* why `bandwidth_share` is unknown, or NULL */
};

typedef VEC(struct phase_row) phase_rows;

struct serving_totals {
    const char *engine;
    int64_t count, idle_count, replica_count, rank_count;
    double wall_ns; /* the iterations and the gaps before them, as a mean over the replicas */
    double prefill_tokens, decode_tokens, prefill_tokens_per_s, decode_tokens_per_s;
    double first_token_ns;
    struct latency_stats token_gap;
    double gap_ns, gap_share, stalled_ns, stalled_share; /* means over the replicas */
};

struct serving_summary {
    phase_rows phases, sizes;
    struct serving_totals totals;
};

struct serving_summary serving_summarise(struct pool *pool, const struct iteration_table *iterations);

/* Returns NULL if no selected iteration has the phase. */
const struct phase_row *serving_phase_row(const struct serving_summary *summary, enum serving_phase phase);
