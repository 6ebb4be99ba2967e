// types.js - the types that every page uses: URL state, the page interface, and common API replies. Only the type
// checker reads this file.

/** @typedef {Record<string, string | undefined>} State The page's URL parameters. */
/** @typedef {Record<string, string | number | null | undefined>} Params Null, undefined and "" are left out. */
/** @typedef {{start_ns: number, end_ns: number}} Range */

/**
 * The part of a session that the pages analyse. Null and an empty list stand for all.
 * @typedef {{host: string | null, hosts: string[], device: string | null, tracks: string[], range: Range | null,
 *   step: string | null}} Selection
 */

/** @typedef {{part: string, message: string}} Widening A part of the selection that a reply could not honour. */

/**
 * The argument of a page's `render` function.
 * @typedef {object} Page
 * @property {HTMLElement} root
 * @property {State} state The URL state at the time when the page was opened.
 * @property {AbortSignal} signal Aborts when the user leaves.
 * @property {() => Promise<Timeline>} timeline
 * @property {(keys: string[], apply: (state: State) => unknown) => Promise<void>} watch Calls `apply` now, and whenever
 *   one of `keys` changes. A change to a key that nobody watches renders the page again.
 */

/** @typedef {{title: string, question: string}} Tab */

/**
 * A row of the page table.
 * @typedef {object} PageEntry
 * @property {string} title
 * @property {Tab} [tab]
 * @property {(timeline: Timeline) => boolean} [when] Whether the tab lists the page for a session. The URL and the
 *   command palette reach the page in any case.
 * @property {boolean} [needsNoTimes] Whether the page works for an XLA dump, which has programs but no times.
 * @property {boolean} [ignoresSelection]
 * @property {string[]} [shares] Parameters that are taken from the page before, if that page shares them too.
 * @property {() => Promise<{render: (page: Page) => Promise<void>}>} load
 */

/** @typedef {Record<string, PageEntry>} PageTable */

/**
 * @template T
 * @typedef {{total: number, rows: T[], unavailable?: string, notes?: string[], window?: Range}} Rows
 */

/**
 * @typedef {{id: string, name: string, path: string, host: string, format: string, size_bytes: number,
 *   damage: 'cut_short' | 'damaged' | null, unchecked: boolean}} ProfileFile
 */
/** @typedef {{id: string, name: string, modified: number, files: ProfileFile[], missing: Skipped[]}} Session */
/** @typedef {{path: string, reason: string}} Skipped */
/** @typedef {{sessions: Session[], skipped: Skipped[], searched: string[], patterns: string[]}} Catalog */
/** @typedef {{code: string, count: number, message: string, host: string | null, offsets?: number[]}} Diagnostic */

/**
 * @typedef {{id: string, host: string, process: string, process_id: string, name: string, derived: boolean,
 *   role: string, device: boolean, lead: boolean, bookkeeping?: boolean,
 *   lanes: number, event_count: number, busy_ns: number | null,
 *   min?: number, max?: number, unit?: string | null}} Track
 */

/**
 * @typedef {{id: string, name: string, label: string, number: number, shown: boolean, format: string,
 *   devices: string[], track: string}} Host
 */

/**
 * @typedef {{id: string, name: string, version: string, duration_ns: number, event_count: number, partial: boolean,
 *   has_programs: boolean, has_pipeline: boolean, has_experts: boolean, has_slice_transfers: boolean,
 *   has_kernel_insides: boolean, has_serving: boolean, step_marker: string | null, input_marker: string | null,
 *   focus: Range, work: Range | null, max_level: number, tracks: Track[],
 *   hosts: Host[], folded: boolean, busy_track: string,
 *   blind_ranges: (Range & {host: string, process_id: string | null})[], diagnostics: Diagnostic[],
 *   excerpt?: Range & {is_merged: boolean}}} Timeline Only a report has `excerpt`: the time whose events it holds.
 */

export {};
