// types.js - the replies of the views about hosts and communication. Only the type checker reads this file.

/** @import { Rows } from '../../base/types.js' */

/**
 * @typedef {{total_ns: number, hidden_ns: number, exposed_ns: number, waiting_ns: number | null,
 *   moving_ns: number | null}} Times
 * @typedef {{at_least: string[], at_most: string[]}} Bounds The names of the figures that are only bounds.
 */

/**
 * @typedef {Times & Bounds & {id: string, name: string, type: string, program_id: string | null, group: string | null,
 *   axis: string | null, group_shape: string | null,
 *   group_size: number | null, size_bytes: number | null, count: number, p50_ns: number, p99_ns: number,
 *   longest_wait_ns: number | null, bus_bytes_per_s: number | null, link: string | null, ceiling_bytes_per_s: number | null,
 *   ceiling_share: number | null, ceiling_source: string | null}} Collective
 */

/** @typedef {Times & Bounds & {name: string, axis: string | null, types: string[]}} Axis */

/** @typedef {{id: string | null, name: string, start_ns: number, duration_ns: number}} Span */
/**
 * @typedef {Rows<Collective> & Times & Bounds & {device_count: number, step_count: number,
 *   steps: (Span & Times & Bounds)[], axes: Axis[]}} Communication
 */

/**
 * @typedef {{instance: number, step: string | null, start_ns: number, duration_ns: number, waiting_ns: number | null,
 *   moving_ns: number | null, members: number, first_host: string, last_host: string, last_device: string}} Instance
 */

/**
 * @typedef {{host: string, device: string, track: string | null, start_ns: number, duration_ns: number,
 *   waiting_ns: number | null}} Member
 */

/**
 * @typedef {{name: string, label: string, standing: string | null, late_ns: number | null, clock_offset_ns: number,
 *   clock_drift_ppm: number | null,
 *   clock_estimate_ns: number | null, clock_uncertainty_ns: number | null}} Host
 */

/**
 * @typedef {{name: string | null, device: string | null, activity: string, excess_ns: number,
 *   longest_start_ns: number | null, longest_ns: number | null}} HostActivity
 */

/**
 * @typedef {Rows<Host> & {straggler: string | null, suspect: string | null, verdict: string, clocks: string,
 *   evidence: {excess_ns: number, share: number | null, doing: HostActivity[], worst: Span & {id: string,
 *   late_ns: number}} | null,
 *   missing: {name: string, label: string, state: string, reason: string}[]}} Hosts
 */

/** @typedef {{host: string, device: string | null, values_ns: (number | null)[]}} HeatRow */
/**
 * @typedef {{by: string, measure: string, steps_per_column: number, columns: Span[], rows: HeatRow[],
 *   unavailable?: string}} Heat
 */

export {};
