// types.js - the replies of the views `serving` and `iterations`. Null means unknown.

/** @typedef {'prefill' | 'decode' | 'mixed' | 'unknown' | 'idle'} Phase */

/**
 * @typedef {{phase: Phase, count: number, mean_ns: number | null, p50_ns: number | null, tokens: number | null,
 *   attention_share: number | null, matmul_share: number | null, experts_share: number | null,
 *   communication_share: number | null, sampling_share: number | null, other_share: number | null,
 *   bytes_per_s: number | null, bandwidth_share: number | null, bandwidth_note: string | null}} PhaseRow
 */

/**
 * @typedef {{engine: string | null, count: number, idle_count: number, replica_count: number, rank_count: number,
 *   prefill_tokens: number | null, decode_tokens: number | null, prefill_tokens_per_s: number | null,
 *   decode_tokens_per_s: number | null, first_token_ns: number | null, token_gap_p50_ns: number | null,
 *   token_gap_p99_ns: number | null, gap_ns: number | null, gap_share: number | null, stalled_ns: number | null,
 *   stalled_share: number | null}} Totals
 */

/** @typedef {{rows: PhaseRow[], totals: Totals, basis: string | null, unavailable?: string}} Serving */

/**
 * @typedef {{phase: Phase, start_ns: number, duration_ns: number | null, requests: number | null,
 *   tokens: number | null, replica: number, host: string, step: string | null}} Iteration
 */

/** @typedef {{rows: Iteration[], total: number, phases: Phase[]}} Iterations */

export {};
