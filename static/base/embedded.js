// embedded.js - tells the pages whether they run inside a report, which is one HTML file with its answers embedded.

/** @import { Params, State } from './types.js' */

/**
 * What stands in for the server. The report's own script, report.js, sets it before the pages start.
 * @typedef {object} EmbeddedReport
 * @property {string[]} pages
 * @property {(view: string, params: Params) => any} answer Returns a view's reply, or an error as the server writes it.
 * @property {(next: State, now: State) => State | null} admit Returns a state as the report can show it, or else null.
 * @property {(refused: State) => void} explainRefusal Tells the user that a state was not admitted.
 * @property {(view: string) => void} pageOpened
 */

/** @type {EmbeddedReport | null} */
export const embedded = /** @type {any} */ (globalThis).ridgelineReport ?? null;
