// types.js - the reply of the view `power`. Only the type checker reads this file.

/** @import { Range } from '../../base/types.js' */
/** @import { Buckets, Values } from '../../widgets/curves.js' */

/** @typedef {{meter: number, name: string, host: string | null, status: string} & Record<string, any>} Meter */

/**
 * @typedef {{id: string, name: string, start_ns: number, duration_ns: number, energy_j: number, mean_w: number}} Step
 */

/** @typedef {Range & {steps: Step[]} & Record<string, any>} Run */

/**
 * @typedef {{name: string, tool: string | null, status: string, message: string, notes: string[],
 *   zone: string | null, zones: string[]}} Log
 */

/**
 * @typedef {{rows: Meter[], run: Run | null, logs: Log[], tracks: Record<string, any>[], notes: string[],
 *   window: Range, unavailable?: string}} Power
 * @typedef {Buckets & {values: Values}} Curve A value is null where the log has no reading.
 */

export {};
