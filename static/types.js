// types.js - the shapes of the API's replies (docs/api.md) and of a view. Only the type checker reads this file.

/** @import { Cost, Coverage, Grade, Utilization } from './cost_details.js' */

/** @typedef {Record<string, string | undefined>} State The page's URL parameters. */
/** @typedef {Record<string, string | number | null | undefined>} Params Null, undefined and "" are left out. */
/** @typedef {{start_ns: number, end_ns: number}} Range */

/**
 * What the shell hands to a view.
 * @typedef {object} Page
 * @property {HTMLElement} root
 * @property {State} state As it was when the view was opened.
 * @property {AbortSignal} signal Aborts when the user leaves.
 * @property {() => Promise<Timeline>} timeline
 * @property {(keys: string[], apply: (state: State) => unknown) => Promise<void>} watch Calls `apply` now, and whenever
 *   one of `keys` changes. A change to a key that nobody watches opens the view afresh.
 */

/**
 * @template T
 * @typedef {{total: number, rows: T[], unavailable?: string, notes?: string[], window?: Range}} Rows
 */

/** @typedef {{id: string, name: string, path: string, host: string, format: string, size_bytes: number}} ProfileFile */
/** @typedef {{id: string, name: string, modified: number, files: ProfileFile[]}} Session */
/** @typedef {{path: string, reason: string}} Skipped */
/** @typedef {{sessions: Session[], skipped: Skipped[], searched: string[], patterns: string[]}} Catalog */
/** @typedef {{code: string, count: number, message: string, host: string | null, offsets?: number[]}} Diagnostic */

/**
 * @typedef {{id: string, host: string, process: string, process_id: string, name: string, derived: boolean,
 *   role: string, device: boolean, lead: boolean, lanes: number, event_count: number, busy_ns: number | null,
 *   min?: number, max?: number, unit?: string | null}} Track
 */

/**
 * @typedef {{id: string, name: string, version: string, duration_ns: number, event_count: number, partial: boolean,
 *   has_programs: boolean,
 *   focus: Range, work: Range | null, max_level: number, tracks: Track[],
 *   hosts: {name: string, number: number, shown: boolean, format: string, devices: string[]}[],
 *   blind_ranges: (Range & {host: string, process_id: string | null})[], diagnostics: Diagnostic[]}} Timeline
 */

/** @typedef {{lane: number, before?: number[] | null, rows?: number[]}} TileLane */
/** @typedef {{id: string, lanes?: TileLane[], before?: number | null, samples?: number[]}} TileTrack */
/** @typedef {Range & {names: string[], kinds: string[], activities: string[], tracks: TileTrack[]}} Tile */

/**
 * @typedef {{id: string, track: string, name: string, start_ns: number, duration_ns: number, kind: string,
 *   activity: string}} EventRow
 */

/**
 * @typedef {EventRow & {host: string, process: string, track_name: string, lane: number, category: string | null,
 *   self_ns: number, unfinished: boolean, args: Record<string, unknown> | null, hlo: string | null,
 *   op: {name: string, program_id: string | null, module: string | null, category: string | null,
 *     scope: string | null, source: string | null, stack: string[], in_program: boolean} | null,
 *   cost: (Cost & {op: string, time_ns: number | null}) | null,
 *   parent: string | null, previous: string | null, next: string | null,
 *   chain: (EventRow & {track_name: string, relation: string})[],
 *   links: (EventRow & {lane: number, track_name: string, direction: string})[], link_count: number}} EventDetails
 */

/**
 * @typedef {{name: string, activity: string, count: number, total_ns: number, self_ns: number, mean_ns: number,
 *   longest: string}} SelectionRow
 */

/**
 * @typedef {Record<'compute_ns' | 'communication_ns' | 'copy_ns' | 'input_ns' | 'compile_ns' | 'other_idle_ns' |
 *   'unrecorded_ns', number>} Parts
 */

/** @typedef {Parts & {name: string, start_ns: number, duration_ns: number}} Step */

/**
 * @typedef {{source: string, basis: string | null, count: number, mean_ns: number, min_ns: number, p50_ns: number,
 *   p99_ns: number, max_ns: number, stddev_ns: number, parts: Parts | null, rows: Step[]}} Steps
 */

/**
 * @typedef {Parts & {host: string, name: string, model: string | null, busy_ns: number, idle_ns: number,
 *   busy_share: number}} Device
 */

/**
 * @typedef {{code: string, text: string, next_step: string, at_stake_bytes: number | null, at_stake_ns: number | null, share: number | null,
 *   link: Params | null}} Finding
 */

/**
 * @typedef {{name: string, file: string, format: string, properties: Record<string, unknown>,
 *   devices: {name: string, model: string | null, properties: Record<string, unknown>}[]}} HostEnvironment
 */

/**
 * @typedef {{unavailable?: string, window: Range, active: (Range & {busy_share: number | null}) | null,
 *   findings: Finding[], busy_ns: number | null, idle_ns: number | null,
 *   busy_share: number | null, steps: Steps, devices: Device[], top_ops: Op[],
 *   precision: {name: string, self_ns: number, share: number}[], environment: {hosts: HostEnvironment[]},
 *   utilization: Utilization, coverage: Coverage, notes: string[], diagnostics: Diagnostic[]}} Overview
 */

/**
 * @typedef {Cost & {name: string, program_id: string | null, module: string | null, category: string | null,
 *   activity: string, scope: string | null, source: string | null, count: number, total_ns: number, self_ns: number,
 *   share: number, mean_ns: number, p50_ns: number, p99_ns: number, rematerialized_ns: number | null}} Op
 */

/**
 * @typedef {Grade & {name: string, type: string, self_ns?: number, share?: number, count?: number, flops?: number | null,
 *   bytes?: number | null, activity?: string, category?: string, program_id?: string | null,
 *   children?: OpNode[]}} OpNode
 */

/** @typedef {{id: string, host: string, device: string | null, start_ns: number, duration_ns: number}} Run */
/** @typedef {{from_ns: number, to_ns: number, count: number, event: string | null}} Bin */

/**
 * @typedef {Op & {unavailable?: string, hlo: string | null, stack: string[], fused: string[], histogram: Bin[],
 *   in_program: boolean, cost_ns: number | null,
 *   shapes: {shapes: string, types: string | null, count: number, total_ns: number}[],
 *   kernels: {name: string, count: number, total_ns: number}[], runs: Rows<Run>}} OpCard
 */

/**
 * @typedef {{name: string, activity: string, count: number, total_ns: number, share: number, mean_ns: number,
 *   grid: unknown, block: unknown, tensor_core: string, op: string | null, program_id: string | null, op_count: number, longest: string}} Kernel
 */

/**
 * @typedef {{host: string, start_ns: number, duration_ns: number, cause: string, activity: string, doing: string[],
 *   event: string | null, step: string | null}} Gap
 */

/**
 * @typedef {{name: string, activity: string, count: number, total_ns: number, share: number, longest_ns: number,
 *   longest_start_ns: number, recurrence: string | null, period_ns: number | null}} Cause
 */

/**
 * @typedef {{name: string, pipeline: string, count: number, total_ns: number, self_ns: number, mean_ns: number,
 *   share: number, longest: string}} Stage
 */

export {};
