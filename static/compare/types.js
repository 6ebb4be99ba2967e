// compare/types.js - the answers of `run`, `compare` and `runs`. docs/compare.md describes the fields.

/**
 * @typedef {number | null} Figure
 * @typedef {{name: string, sessions: string, workload: string | null, hardware: string | null, remarks: string,
 *   repeat_count: number, device_count: number, quotable: string, baseline: string | null, bound: string | null,
 *   step_ns: Figure, step_high_ns: Figure} & Record<string, any>} RunRow
 * @typedef {{name: string, session: string, status: string, start_ns: number, duration_ns: number, device_ns: Figure}} RunStep
 * @typedef {{median_ns: Figure, mean_ns: Figure, stddev_ns: Figure, low_ns: Figure, high_ns: Figure}} Sample
 * @typedef {{basis: string, total: number, kept_count: number, warmup_count: number, outlier_count: number,
 *   wall: Sample, device: Sample, quotable: boolean, verdict: string, rows: RunStep[], outliers: RunStep[]}} Series
 * @typedef {{session: string, name: string, count: number, mean_ns: Figure, stddev_ns: Figure}} Repeat
 * @typedef {RunRow & {steps: Series, repeats: Repeat[], matmuls: Record<string, any>[], notes: string[]}} Run
 * @typedef {{baseline_ns: Figure, time_ns: Figure, change_ns: Figure, change_low_ns: Figure, change_high_ns: Figure,
 *   change_share: Figure, change_low_share?: Figure, change_high_share?: Figure}} Change
 * @typedef {Change & {name: string, status: string, kind: string, scope: string | null, shape: string | null,
 *   baseline_shape: string | null, activity: string, count: number, baseline_count: number,
 *   program_id: string | null}} Item
 */

/**
 * @typedef {object} Comparison
 * @property {string} verdict
 * @property {string} summary
 * @property {{result: string, text: string} | null} gate
 * @property {Change} step
 * @property {Change} device
 * @property {Change} prefill
 * @property {Change} decode
 * @property {Record<string, Change>} parts
 * @property {{source: string | null, baseline_bytes: Figure, peak_bytes: Figure, change_bytes: Figure}} memory
 * @property {Item[]} rows
 * @property {number} total
 * @property {Record<string, Item[]>} largest
 * @property {{key: string, baseline: string | null, value: string | null}[]} environment
 * @property {string[]} notes
 * @property {Run} baseline
 * @property {Run} run
 * @property {string} [unavailable]
 */

export {};
