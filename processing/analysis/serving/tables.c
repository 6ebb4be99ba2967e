/* tables.c - the tables of the serving feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/serving/serving_summary.h"
#include "processing/model/table.h"

#define ROW struct phase_row
static const struct column serving_columns[] = {
    KEY_COLUMN("phase", CELL_NAME, name, UNIT_NONE, "`prefill`, `decode`, `mixed`, or `unknown` where nothing tells."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many iterations. The ranks that run one together count once."),
    COLUMN("mean_ns", CELL_NUMBER, latency.mean_ns, UNIT_NS,
           "The mean time from an iteration's first work to its last."),
    COLUMN("p50_ns", CELL_NUMBER, latency.p50_ns, UNIT_NS, "The median of that time."),
    COLUMN("p90_ns", CELL_NUMBER, latency.p90_ns, UNIT_NS, "Its 90th percentile."),
    COLUMN("p99_ns", CELL_NUMBER, latency.p99_ns, UNIT_NS, "Its 99th percentile."),
    COLUMN("max_ns", CELL_NUMBER, latency.max_ns, UNIT_NS, "The longest iteration."),
    COLUMN("total_ns", CELL_NUMBER, total_ns, UNIT_NS, "The sum of the iterations."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "The total divided by that of all phases."),
    COLUMN("tokens", CELL_NUMBER, tokens, UNIT_NONE, "The tokens that went in; null unless every iteration says."),
    COLUMN("prefill_tokens", CELL_NUMBER, prefill_tokens, UNIT_NONE, "Those of them that are of prompts."),
    COLUMN("decode_tokens", CELL_NUMBER, decode_tokens, UNIT_NONE, "Those of them that are of decoding requests."),
    COLUMN("tokens_per_s", CELL_NUMBER, tokens_per_s, UNIT_PER_S,
           "The tokens divided by the iterations' time, without the gaps, summed over replicas."),
    COLUMN("mean_requests", CELL_NUMBER, mean_requests, UNIT_NONE, "The mean size of a batch."),
    COLUMN("busy_share", CELL_NUMBER, busy_share, UNIT_SHARE, "The part of the iterations in which a device works."),
    COLUMN("mean_gap_ns", CELL_NUMBER, mean_gap_ns, UNIT_NS,
           "The mean gap before an iteration. Before a prefill it may include waiting for a request."),
    COLUMN("stalled_ns", CELL_NUMBER, stalled_ns, UNIT_NS, "The sum of `stall_ns` in `iterations`."),
    COLUMN("attention_share", CELL_NUMBER, work_shares[MODEL_WORK_ATTENTION], UNIT_SHARE,
           "The part of the op time in attention and in writing the KV cache."),
    COLUMN("matmul_share", CELL_NUMBER, work_shares[MODEL_WORK_MATMUL], UNIT_SHARE,
           "The part in matrix products outside attention's kernels and the experts."),
    COLUMN("experts_share", CELL_NUMBER, work_shares[MODEL_WORK_EXPERTS], UNIT_SHARE,
           "The part in the experts and their routing."),
    COLUMN("communication_share", CELL_NUMBER, work_shares[MODEL_WORK_COMMUNICATION], UNIT_SHARE,
           "The part in collectives, hidden or not."),
    COLUMN("sampling_share", CELL_NUMBER, work_shares[MODEL_WORK_SAMPLING], UNIT_SHARE, "The part in sampling."),
    COLUMN("other_share", CELL_NUMBER, work_shares[MODEL_WORK_OTHER], UNIT_SHARE,
           "The rest, such as norms, activations and copies."),
    COLUMN("bytes_per_s", CELL_NUMBER, bytes_per_s, UNIT_BYTES_PER_S,
           "One device's traffic to main memory over the phase's steps; null unless the bytes of 80% of the compute "
           "time are known."),
    COLUMN("bandwidth_share", CELL_NUMBER, bandwidth_share, UNIT_SHARE, "That rate divided by the memory's ceiling."),
    COLUMN("bandwidth_note", CELL_TEXT, bandwidth_note, UNIT_NONE, "Why `bandwidth_share` is null."),
};
DEFINE_TABLE(serving, NULL, "A server's iterations, summed by phase.");

static const struct column serving_sizes_columns[] = {
    COLUMN("phase", CELL_NAME, name, UNIT_NONE, "The phase."),
    COLUMN("size", CELL_NUMBER, size, UNIT_NONE,
           "For decode, the requests in the batch. Otherwise its tokens, rounded up to a power of two."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many iterations have this size."),
    COLUMN("mean_ns", CELL_NUMBER, latency.mean_ns, UNIT_NS, "Their mean time."),
    COLUMN("p50_ns", CELL_NUMBER, latency.p50_ns, UNIT_NS, "Their median time."),
    COLUMN("p99_ns", CELL_NUMBER, latency.p99_ns, UNIT_NS, "The 99th percentile of their time."),
    COLUMN("tokens_per_s", CELL_NUMBER, tokens_per_s, UNIT_PER_S, "Their tokens divided by their time."),
};
DEFINE_TABLE(serving_sizes, NULL, "A server's iterations, summed by phase and size of batch.");
#undef ROW

#define ROW struct serving_totals
static const struct column serving_totals_columns[] = {
    COLUMN("engine", CELL_TEXT, engine, UNIT_NONE, "The engine, if its annotations or programs are recognised."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many iterations ran a batch."),
    COLUMN("idle_count", CELL_COUNT, idle_count, UNIT_NONE, "How many ran an empty one. They count in nothing else."),
    COLUMN("replica_count", CELL_COUNT, replica_count, UNIT_NONE, "How many sets of ranks run batches of their own."),
    COLUMN("rank_count", CELL_COUNT, rank_count, UNIT_NONE, "How many processes or devices run iterations."),
    COLUMN("wall_ns", CELL_NUMBER, wall_ns, UNIT_NS, "The iterations and the gaps before them, for one replica."),
    COLUMN("prefill_tokens", CELL_NUMBER, prefill_tokens, UNIT_NONE, "The tokens of prompts."),
    COLUMN("decode_tokens", CELL_NUMBER, decode_tokens, UNIT_NONE,
           "The tokens of decoding requests. A request's first output token comes from its prefill, and is not among "
           "them."),
    COLUMN("prefill_tokens_per_s", CELL_NUMBER, prefill_tokens_per_s, UNIT_PER_S,
           "The prefill tokens divided by the wall time."),
    COLUMN("decode_tokens_per_s", CELL_NUMBER, decode_tokens_per_s, UNIT_PER_S,
           "The decode tokens divided by the wall time."),
    COLUMN(
        "first_token_ns", CELL_NUMBER, first_token_ns, UNIT_NS,
        "The mean time of the iterations that hold prompts. It includes no queueing, and a prompt that is split into "
        "chunks takes several."),
    COLUMN("token_gap_p50_ns", CELL_NUMBER, token_gap.p50_ns, UNIT_NS, "The median of `token_gap_ns` in `iterations`."),
    COLUMN("token_gap_p90_ns", CELL_NUMBER, token_gap.p90_ns, UNIT_NS, "Its 90th percentile."),
    COLUMN("token_gap_p99_ns", CELL_NUMBER, token_gap.p99_ns, UNIT_NS, "Its 99th percentile."),
    COLUMN("gap_ns", CELL_NUMBER, gap_ns, UNIT_NS,
           "The scheduler's gaps, for one replica: those before iterations that decode, when requests surely wait."),
    COLUMN("gap_share", CELL_NUMBER, gap_share, UNIT_SHARE, "Those gaps divided by the wall time."),
    COLUMN("stalled_ns", CELL_NUMBER, stalled_ns, UNIT_NS, "How long prompts held up decoding, for one replica."),
    COLUMN("stalled_share", CELL_NUMBER, stalled_share, UNIT_SHARE, "That time divided by the wall time."),
};
DEFINE_TABLE(serving_totals, NULL, "A server's figures over all phases.");
#undef ROW

#define ROW struct iteration_row
static const struct column iterations_columns[] = {
    COLUMN("phase", CELL_NAME, phase_name, UNIT_NONE,
           "`prefill`, `decode`, `mixed`, `unknown`, or `idle` for an empty batch."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the iteration's first work starts."),
    COLUMN("duration_ns", CELL_NUMBER, times_ns[ITERATION_DURATION], UNIT_NS,
           "From the first work that it launched to the last, as a mean over the ranks."),
    COLUMN("busy_ns", CELL_NUMBER, times_ns[ITERATION_BUSY], UNIT_NS, "The part of that in which a device works."),
    COLUMN("gap_ns", CELL_NUMBER, times_ns[ITERATION_GAP], UNIT_NS, "The time since the iteration before ended."),
    COLUMN("requests", CELL_NUMBER, batch.counts[BATCH_REQUESTS], UNIT_NONE, "The size of the batch."),
    COLUMN("tokens", CELL_NUMBER, batch.counts[BATCH_TOKENS], UNIT_NONE, "The tokens that went in."),
    COLUMN("prefill_requests", CELL_NUMBER, batch.counts[BATCH_PREFILL_REQUESTS], UNIT_NONE,
           "The requests in prefill."),
    COLUMN("prefill_tokens", CELL_NUMBER, batch.counts[BATCH_PREFILL_TOKENS], UNIT_NONE, "Their tokens."),
    COLUMN("decode_requests", CELL_NUMBER, batch.counts[BATCH_DECODE_REQUESTS], UNIT_NONE, "The requests that decode."),
    COLUMN("decode_tokens", CELL_NUMBER, batch.counts[BATCH_DECODE_TOKENS], UNIT_NONE, "Their tokens."),
    COLUMN("context_tokens", CELL_NUMBER, batch.counts[BATCH_CONTEXT_TOKENS], UNIT_NONE,
           "The summed lengths of the sequences, which only detailed annotations give."),
    COLUMN("stall_ns", CELL_NUMBER, times_ns[ITERATION_STALL], UNIT_NS,
           "How long its prompts held up decoding: all of a prefill that requests sat through, or the time by which a "
           "mixed iteration outlasts the median decode."),
    COLUMN("token_gap_ns", CELL_NUMBER, times_ns[ITERATION_TOKEN_GAP], UNIT_NS,
           "The inter-token latency: from the end of the last iteration that decoded to the end of this one."),
    COLUMN("replica", CELL_COUNT, replica, UNIT_NONE, "The number of the set of ranks that ran it, from 0."),
    COLUMN("rank_count", CELL_COUNT, rank_count, UNIT_NONE, "How many ranks recorded it."),
    COLUMN("host", CELL_TEXT, host, UNIT_NONE, "The first host that recorded it."),
    COLUMN("step", CELL_TEXT, step, UNIT_NONE,
           "Its id for the parameter `step`; null if the steps are something else."),
};
DEFINE_TABLE(iterations, NULL, "A server's iterations, in order of time.");
#undef ROW
