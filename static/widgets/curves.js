// curves.js - turns a counter's buckets into the marks of a plot. This module does not use the DOM.

/** @import { Range } from '../base/types.js' */
/** @import { Axis } from './axes.js' */
/** @import { Line } from './plot.js' */
import { roundTime } from '../base/query.js';

/** @typedef {{min: number[], max: number[], last: number[]}} Values Each array has an entry per bucket. */

/** @typedef {{times_ns: number[], counts: number[]}} Buckets */

export const BUCKETS = 1000;

/**
 * Returns the time span of some samples with a small margin, clipped to a window.
 * @param {{first_ns: number, last_ns: number}} samples @param {Range} window
 */
export function paddedRange({ first_ns: first, last_ns: last }, { start_ns: start, end_ns: end }) {
  const room = (last - Math.max(first, start)) * 0.02;
  if (!(room > 0)) return { start_ns: start, end_ns: end };
  return { start_ns: roundTime(Math.max(start, first - room)), end_ns: roundTime(Math.min(end, last + room)) };
}

/**
 * Returns the index of the last bucket that starts at or before `ns`, or -1.
 * @param {Buckets} buckets @param {number} ns
 */
export const bucketAt = ({ times_ns: times }, ns) => times.findLastIndex((time) => time <= ns);

/**
 * Builds a stepped line through each bucket's least or greatest value. Between buckets, the line keeps the last value.
 * @param {Buckets} buckets @param {Values} values @param {'min' | 'max'} side @param {Axis} axis
 * @param {Omit<Line, 'type' | 'xs' | 'ys'>} style @returns {Line}
 */
export function curveLine({ times_ns: times, counts }, values, side, axis, style) {
  const [xs, ys] = [/** @type {number[]} */ ([]), /** @type {number[]} */ ([])];
  const width = (axis.to - axis.from) / BUCKETS;
  times.forEach((time, at) => {
    xs.push(time);
    ys.push(values[side][at]);
    if (counts[at] === 1) return;
    xs.push(Math.min(time + width, times[at + 1] ?? Infinity));
    ys.push(values.last[at]);
  });
  if (xs.length > 0) {
    xs.push(Math.max(axis.to, xs[xs.length - 1]));
    ys.push(ys[ys.length - 1]);
  }
  return { type: 'line', xs, ys, stepped: true, ...style };
}

/**
 * Builds a filled area whose outline reaches every peak.
 * @param {Buckets} buckets @param {Values} values @param {Axis} axis @param {string} color
 */
export const curveArea = (buckets, values, axis, color) => [
  curveLine(buckets, values, 'max', axis, { color, filled: true, faint: true }),
  curveLine(buckets, values, 'min', axis, { color, filled: true, faint: true }),
  curveLine(buckets, values, 'max', axis, { color }),
];

/**
 * Splits a curve where its values are null. Each segment comes with an axis that ends where the segment does.
 * @param {Buckets & {values: Values}} curve @param {Axis} axis
 */
export function curveSegments({ times_ns: times, counts, values }, axis) {
  const found = [];
  for (let from = 0, to = 0; from < times.length; from = ++to) {
    while (to < times.length && values.last[to] !== null) to++;
    const [min, max, last] = [values.min, values.max, values.last].map((each) => each.slice(from, to));
    const buckets = { times_ns: times.slice(from, to), counts: counts.slice(from, to) };
    found.push({ buckets, values: { min, max, last }, axis: { ...axis, to: times[to] ?? axis.to } });
  }
  return found;
}
