// types.js - the replies of the views `run`, `compare` and `runs`. Only the type checker reads this file.

/**
 * @typedef {number | null} OptionalNumber
 * @typedef {{name: string, sessions: string, workload: string | null, hardware: string | null, remarks: string,
 *   repeat_count: number, device_count: number, quotable: string, baseline: string | null, bound: string | null,
 *   at_most: string[], at_least: string[],
 *   step_ns: OptionalNumber, step_high_ns: OptionalNumber} & Record<string, any>} RunRow
 * @typedef {{id: string | null, name: string, session: string, status: string, start_ns: number, duration_ns: number,
 *   device_ns: OptionalNumber}} RunStep
 * @typedef {{median_ns: OptionalNumber, mean_ns: OptionalNumber, stddev_ns: OptionalNumber, low_ns: OptionalNumber,
 *   high_ns: OptionalNumber}} Sample
 * @typedef {{basis: string, total: number, kept_count: number, warmup_count: number, outlier_count: number,
 *   wall: Sample, device: Sample, quotable: boolean, verdict: string, rows: RunStep[], outliers: RunStep[]}} Series
 * @typedef {{session: string, name: string, hosts: string | null, device: string | null, step: string | null,
 *   count: number, mean_ns: OptionalNumber, stddev_ns: OptionalNumber}} Repeat
 * @typedef {RunRow & {steps: Series, repeats: Repeat[], matmuls: Record<string, any>[], notes: string[]}} Run
 * @typedef {{baseline_ns: OptionalNumber, time_ns: OptionalNumber, change_ns: OptionalNumber,
 *   change_low_ns: OptionalNumber, change_high_ns: OptionalNumber,
 *   change_share: OptionalNumber, change_low_share?: OptionalNumber, change_high_share?: OptionalNumber}} Change
 * @typedef {Change & {id: string, op_id: string | null, baseline_op_id: string | null, baseline_name: string | null,
 *   name: string, status: string, kind: string, short_name: string,
 *   scope: string | null, shape: string | null,
 *   baseline_shape: string | null, activity: string, count: number, baseline_count: number,
 *   program_id: string | null}} ChangeRow
 * @typedef {{name: string, scope: string | null, fused_in: string, evidence: string, fusions: string | null,
 *   row_id: string}} FusionRow
 * @typedef {{name: string, title: string} & Record<string, any>} FrameworkRow
 */

/**
 * @typedef {object} Comparison
 * @property {string} verdict
 * @property {string} summary
 * @property {{result: string, stops_build: boolean, text: string} | null} gate
 * @property {Change} step
 * @property {Change} device
 * @property {Change} prefill
 * @property {Change} decode
 * @property {Record<string, Change>} parts
 * @property {{source: string | null, baseline_bytes: OptionalNumber, peak_bytes: OptionalNumber,
 *   baseline_is_lower_bound: boolean, peak_is_lower_bound: boolean, change_bytes: OptionalNumber,
 *   change_low_bytes: OptionalNumber, change_high_bytes: OptionalNumber}} memory
 * @property {Record<'rows_change_ns' | 'overlap_change_ns' | 'idle_change_ns', OptionalNumber>} account
 * @property {ChangeRow[]} rows
 * @property {number} total
 * @property {Record<string, ChangeRow[]>} largest
 * @property {{key: string, baseline: string | null, value: string | null}[]} environment
 * @property {FusionRow[]} fusion
 * @property {number} fusion_count
 * @property {FrameworkRow[]} framework
 * @property {string[]} faults
 * @property {string[]} notes
 * @property {Run} baseline
 * @property {Run} run
 * @property {string} [unavailable]
 */

export {};
