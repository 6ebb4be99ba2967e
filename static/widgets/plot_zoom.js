// plot_zoom.js - the zoom that a group of plots over time share, which is kept in the URL.

/** @import { Params, Range, State } from '../base/types.js' */
/** @import { Axis } from './axes.js' */
import { signalFactory } from '../base/api.js';
import { parseRange, roundTime } from '../base/query.js';
import { whileBusy } from '../base/ready.js';
import { recordState } from '../base/url.js';
import { button } from './dom.js';
import { units } from './format.js';
import { clamp } from './math.js';

export const ZOOM_KEYS = ['from_ns', 'to_ns'];
export const ZOOM_HELP = 'Drag across it to zoom, or use Ctrl and the wheel, or W, A, S and D. 0 shows all.';
const NARROWEST_NS = 1;

/**
 * The visible time range of a group of plots. After a zoom, the plots are redrawn at once from the data that they have,
 * and again when finer data arrives.
 */
export class Zoom {
  #whole;
  #redraw;
  #load;
  #keys;
  #nextSignal;
  range;
  resetButton = button('Reset zoom', () => this.set(null), { class: 'quiet', hidden: true });

  /**
   * @param {Range} whole @param {() => void} redraw @param {(range: Range, signal: AbortSignal) => Promise<void>} load
   * @param {AbortSignal} signal @param {string[]} keys The URL parameters that hold the start and the end.
   */
  constructor({ start_ns: start, end_ns: end }, redraw, load, signal, keys = ZOOM_KEYS) {
    this.#keys = keys;
    this.range = this.#whole = { start_ns: start, end_ns: Math.max(end, start + NARROWEST_NS) };
    this.#redraw = redraw;
    this.#load = load;
    this.#nextSignal = signalFactory(signal);
  }

  /** @returns {Axis} */
  get axis() {
    return { from: this.range.start_ns, to: this.range.end_ns, unit: units.instant };
  }

  /**
   * The parameters that open the timeline at the same zoom.
   * @returns {Params}
   */
  get timelineParams() {
    return { view: 'timeline', from_ns: this.range.start_ns, to_ns: this.range.end_ns };
  }

  /** @param {State} state */
  restore(state) {
    const range = parseRange(...this.#keys.map((key) => state[key]));
    return this.#show(range && { from: range.start_ns, to: range.end_ns });
  }

  /**
   * Zooms to a range, or out to everything for null. Pass this function as a plot's `zoom`.
   * @param {{from: number, to: number} | null} part
   */
  set = (part) =>
    whileBusy(() => {
      const shown = this.#show(part);
      const isPart = !this.resetButton.hidden;
      const [fromKey, toKey] = this.#keys;
      recordState({ [fromKey]: isPart ? this.range.start_ns : null, [toKey]: isPart ? this.range.end_ns : null });
      return shown;
    });

  /** @param {{from: number, to: number} | null} part */
  async #show(part) {
    const { start_ns: first, end_ns: last } = this.#whole;
    const length = part ? clamp(part.to - part.from, NARROWEST_NS, last - first) : last - first;
    const from = clamp(part?.from ?? first, first, last - length);
    this.resetButton.hidden = length >= last - first;
    this.range = this.resetButton.hidden
      ? this.#whole
      : { start_ns: roundTime(from), end_ns: roundTime(from + length) };
    this.#redraw();
    // The server's ranges exclude their end, so one picosecond is added to include a sample that lies exactly there.
    await this.#load({ ...this.range, end_ns: this.range.end_ns + 0.001 }, this.#nextSignal());
    this.#redraw();
  }
}
