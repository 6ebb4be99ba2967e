// types.js - the replies of the views critical_path, what_if and gains. Only the type checker reads this file.

/** @import { Range, Rows } from '../../base/types.js' */

/**
 * @typedef {{id: string | null, name: string, short_name: string, kind: string, on_path_ns: number, share: number | null,
 *   slack_ns: number | null}} PathRow
 * @typedef {{name: string, count: number, inferred: number, on_path: number, inferred_on_path: number}} Dependency
 * @typedef {Range & {track: string}} PathSpan
 * @typedef {Rows<PathRow> & {length_ns: number, step_count: number, span: Range, kinds: PathRow[],
 *   dependencies: Dependency[], spans?: PathSpan[]}} CriticalPath
 */

/**
 * @typedef {{measured_ns: number, replayed_ns: number, error: number, refusal: string | null, step_count: number,
 *   notes: string[], unavailable?: string}} Baseline
 * @typedef {{predicted_ns: number | null, gain_ns: number | null, gain_share: number | null}} Prediction
 * @typedef {Baseline & Prediction & {kinds: PathRow[], path: PathRow[]}} WhatIf
 * @typedef {Prediction & {code: string, change: string | null, what_if: string | null, reason: string | null}} Gain
 * @typedef {Baseline & {rows: Gain[]}} Gains
 */

export {};
