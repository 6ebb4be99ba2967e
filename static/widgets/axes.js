// axes.js - the scale of an axis, and the positions and labels of its ticks. This module does not use the DOM.

/** @import { Unit } from './format.js' */
import { instant, units } from './format.js';
import { roundStep } from './math.js';

/**
 * @typedef {object} Axis
 * @property {number} from
 * @property {number} to
 * @property {Unit} unit
 * @property {boolean} [log]
 * @property {number} [leastStep] The smallest distance between ticks; 1 for counts.
 * @property {number[]} [ticks] The ascending values to mark, in place of round ones. Those that crowd are left out.
 * @property {string} [title]
 * @property {string[]} [lanes] Makes a vertical axis a stack of named lanes, each 1 high, the first on top.
 */

/**
 * Formats a tick without trailing zeros: "2 ms", not "2.00 ms".
 * @param {Unit} unit @param {number} value
 */
export const tickText = (unit, value) =>
  unit
    .short(value)
    .replace(/(\.\d*?)0+(?!\d)/, '$1')
    .replace(/\.(?!\d)/, '');

/**
 * Returns the position of a value along the axis, from 0 to 1.
 * @param {Axis} axis @param {number} value
 */
export const shareAlong = ({ from, to, log }, value) =>
  log ? Math.log(value / from) / Math.log(to / from) : (value - from) / (to - from);

/** @param {Axis} axis @param {number} share */
export const valueAlong = ({ from, to, log }, share) =>
  log ? from * (to / from) ** share : from + (to - from) * share;

/**
 * Chooses the ticks of an axis. Ticks for bytes fall on powers of two.
 * @param {Axis} axis @param {number} room How many ticks fit.
 */
export function ticksOf(axis, room) {
  const { from, to, unit, log, leastStep = 0, ticks } = axis;
  if (ticks) {
    let last = -Infinity;
    return ticks.flatMap((value) => {
      if (shareAlong(axis, value) - last < 0.4 / room) return [];
      last = shareAlong(axis, value);
      return { value, text: tickText(unit, value) };
    });
  }
  const binary = unit === units.bytes;
  const base = binary ? 2 : 10;
  const [low, high] = log ? [from, to].map((value) => Math.log(value) / Math.log(base)) : [from, to];
  const least = (high - low) / Math.max(2, room);
  const even = binary ? Math.max(1, 2 ** Math.ceil(Math.log2(least))) : Math.max(leastStep, roundStep(least));
  const step = log ? Math.ceil(least) : even;
  const first = Math.ceil(low / step - 1e-9);
  const length = step > 0 ? Math.floor(high / step + 1e-9) - first + 1 : 0;
  return Array.from({ length: Number.isFinite(length) ? length : 0 }, (_, at) => {
    const value = log ? base ** ((first + at) * step) : (first + at) * step;
    // Sizes that would all print the same are labelled as offsets from the first tick.
    if (binary && !log && at > 0 && step < high / 100) return { value, text: `+${tickText(unit, at * step)}` };
    return { value, text: unit === units.instant ? instant(value, step) : tickText(unit, value) };
  });
}
