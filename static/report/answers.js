// answers.js - the answers that a report holds. server/report/report_file.h describes their format. This module does
// not use the DOM.

/** @import { Params } from '../base/types.js' */

/**
 * @typedef {{view: string, parameters: Record<string, string>, same_as?: number, has_shortened_texts: boolean,
 *   cuts: {list: string, kept: number, total: number}[], text: string}} Answer
 */

/** These parameters do not choose between answers. A curve has one answer, which covers all of its time. */
const IGNORED_KEYS = ['session', 'version', 'limit', 'match', 'buckets'];
const CURVE_KEYS = ['start_ns', 'end_ns'];

/** @param {string} base64 */
export async function readLines(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
  return text.split('\n').filter(Boolean);
}

/** @param {string} view @param {Params} params */
function keyOf(view, params) {
  const ignored = view.endsWith('_curve') ? [...IGNORED_KEYS, ...CURVE_KEYS] : IGNORED_KEYS;
  const given = Object.entries(params).filter(([key, value]) => (value ?? '') !== '' && !ignored.includes(key));
  return JSON.stringify([view, given.map(([key, value]) => `${key}=${value}`).sort()]);
}

export class Answers {
  /** @type {Answer[]} */ all = [];
  /** @type {Map<string, Answer>} */ #byKey = new Map();

  /** @param {string[]} lines */
  constructor(lines) {
    for (const line of lines) {
      const tab = line.indexOf('\t');
      const { view, parameters, ...own } = JSON.parse(line.slice(0, tab));
      const content = own.same_as === undefined ? { ...own, text: line.slice(tab + 1) } : this.all[own.same_as];
      const answer = { ...content, view, parameters };
      this.all.push(answer);
      this.#byKey.set(keyOf(view, parameters), answer);
    }
  }

  /** @param {string} view @param {Params} params */
  find(view, params = {}) {
    return this.#byKey.get(keyOf(view, params));
  }

  /**
   * Returns a reply that the caller may change, or null.
   * @param {string} view @param {Params} params
   */
  reply(view, params = {}) {
    return JSON.parse(this.find(view, params)?.text ?? 'null');
  }
}
