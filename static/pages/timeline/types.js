// types.js - the replies of the views about tiles and events. Only the type checker reads this file.

/** @import { Range } from '../../base/types.js' */

/** @typedef {{lane: number, before?: number[] | null, rows?: number[]}} TileLane */

/** @typedef {{id: string, lanes?: TileLane[], before?: number | null, samples?: number[]}} TileTrack */

/** @typedef {Range & {names: string[], kinds: string[], activities: string[], tracks: TileTrack[]}} Tile */

/**
 * @typedef {{name: string, activity: string, count: number, total_ns: number, self_ns: number, mean_ns: number,
 *   longest: string, kind: string, track_role: string}} SelectionRow
 */

export {};
