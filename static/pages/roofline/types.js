// types.js - the cost of an op, and the reply of the view `roofline`. Only the type checker reads this file.

/** @import { Rows } from '../../shell/types.js' */
/** @import { Ceilings } from '../ceilings/types.js' */

/**
 * @typedef {{ideal_ns?: number | null, lost_ns?: number | null, roof_share?: number | null, bound?: string | null,
 *   above_roof?: string | null}} RoofComparison
 * @typedef {RoofComparison & {flops: number | null, bytes: number | null, flops_per_s: number | null,
 *   bytes_per_s?: number | null, flops_source: string | null, bytes_source: string | null, data_type?: string | null,
 *   basis?: string | null, remedy?: string | null}} Cost
 * @typedef {RoofComparison & {flops_share: number | null, bandwidth_share: number | null, flops_per_s: number | null,
 *   hbm_bytes_per_s: number | null, intensity: number | null, busy_share: number | null,
 *   remedy: string | null}} Utilization
 * @typedef {{compute_ns: number, known_ns: number, early_ns: number, handwritten_ns: number, share: number | null,
 *   eligible_share: number | null}} Coverage
 */

/**
 * @typedef {{from: number, to: number}} AxisRange
 * @typedef {Cost & {name: string, program_id: string | null, module: string | null, category: string | null,
 *   activity: string, shapes: string | null, count: number, time_ns: number, share: number, intensity: number | null,
 *   matrix_flops: number | null, hbm_bytes: number | null, vmem_bytes: number | null, cmem_bytes: number | null,
 *   hbm_bytes_per_s: number | null, roof: string | null}} RooflineRow
 * @typedef {{name: string, host: string, start_ns: number, duration_ns: number, intensity: number | null,
 *   flops_per_s: number | null, hbm_bytes_per_s: number | null}} RooflineStep
 * @typedef {Rows<RooflineRow> & {ceilings: Ceilings | null, utilization: Utilization, coverage: Coverage,
 *   bounds: {bound: string, time_ns: number, share: number | null, remedy: string | null}[],
 *   steps: RooflineStep[]}} Roofline
 */

export {};
