// types.js - the replies of the views `gaps` and `input`. Only the type checker reads this file.

/** @import { Rows } from '../../base/types.js' */

/** @typedef {'host_late' | 'slow_launch' | 'queued_wait' | 'device_pause'} GapKind */

/** @typedef {{name: GapKind, count: number, total_ns: number, share: number}} KindTotal */

/**
 * @typedef {{host: string, start_ns: number, duration_ns: number, cause: string, activity: string, doing: string[],
 *   event: string | null, step: string | null, kind: GapKind | null}} Gap
 */

/**
 * @typedef {{name: string, activity: string, count: number, total_ns: number, share: number, longest_ns: number,
 *   longest_start_ns: number, recurrence: string | null, period_ns: number | null, kind: GapKind | null,
 *   other_idle_ns: number | null, longest_host: string, longest_event: string | null}} Cause
 */

/**
 * @typedef {{name: string, pipeline: string, count: number, total_ns: number, self_ns: number, mean_ns: number,
 *   share: number, longest: string}} Stage
 */

/** @typedef {{active_ns: number, input_ns: number, compile_ns: number, other_idle_ns: number}} DeviceMeans */

/**
 * @typedef {Rows<Gap> & {total_ns: number | null, device_means: DeviceMeans | null, causes: Cause[],
 *   kinds: KindTotal[], at_least: string[], at_most: string[]}} Gaps
 */

/** @typedef {Rows<Stage> & {slowest: string | null, slowest_function: string | null, wait_ns: number | null}} Input */

export {};
