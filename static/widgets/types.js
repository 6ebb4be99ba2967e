// types.js - the parts of API replies that widgets show: costs and events. Only the type checker reads this file.

/**
 * @typedef {{ideal_ns?: number | null, lost_ns?: number | null, roof_share?: number | null, bound?: string | null,
 *   above_roof?: string | null, upper_bound?: string | null}} RoofComparison
 * @typedef {RoofComparison & {flops: number | null, bytes: number | null, flops_per_s: number | null,
 *   bytes_per_s?: number | null, flops_source: string | null, bytes_source: string | null, data_type?: string | null,
 *   intensity?: number | null, basis?: string | null, remedy?: string | null}} Cost
 * @typedef {{at_most: string[], at_least: string[]}} BoundedFields
 * @typedef {RoofComparison & BoundedFields & {flops_share: number | null, bandwidth_share: number | null, flops_per_s: number | null,
 *   hbm_bytes_per_s: number | null, intensity: number | null, busy_share: number | null,
 *   remedy: string | null}} Utilization
 * @typedef {{compute_ns: number, known_ns: number, early_ns: number, handwritten_ns: number, share: number | null,
 *   eligible_share: number | null}} Coverage
 */

/**
 * @typedef {{id: string, track: string, name: string, start_ns: number, duration_ns: number, kind: string,
 *   activity: string, short_name?: string}} EventRow
 */

/**
 * @typedef {EventRow & {host: string, process: string, track_name: string, lane: number, category: string | null,
 *   self_ns: number, unfinished: boolean, args: Record<string, unknown> | null, hlo: string | null,
 *   op: {id: string, name: string, program_id: string | null, module: string | null, category: string | null,
 *     scope: string | null, source: string | null, stack: string[], in_program: boolean} | null,
 *   cost: (Cost & {op: string, roofline_row: string, time_ns: number | null}) | null,
 *   parent: string | null, previous: string | null, next: string | null, step: string | null,
 *   launched: (EventRow & {track_name: string})[], launched_count: number, launched_ns: number,
 *   chain: (EventRow & {track_name: string, relation: string})[],
 *   links: (EventRow & {lane: number, track_name: string, direction: string})[], link_count: number}} EventDetails
 */

export {};
