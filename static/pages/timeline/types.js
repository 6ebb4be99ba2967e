// types.js - the replies of the views about tiles and events. Only the type checker reads this file.

/** @import { Range } from '../../shell/types.js' */
/** @import { Cost } from '../roofline/types.js' */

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

export {};
