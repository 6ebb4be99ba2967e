// counters.js - draws a counter as steps. Each pixel column reaches its greatest value, so no peak is lost.
// A host's busy share comes in the form of a counter too.

/** @import { Track } from '../../base/types.js' */
/** @import { Palette } from './palette.js' */
/** @import { TilePiece } from './tiles.js' */
/** @import { Viewport } from './viewport.js' */
import { units } from '../../widgets/format.js';
import { clamp } from '../../widgets/math.js';
import { TILE_POSITIONS } from './tile_grid.js';

/** @param {Track} track */
export const counterUnit = (track) => (track.unit === 'bytes' ? units.bytes : units.number);

/**
 * Returns the least and greatest value for each CSS pixel. Both are NaN before the first sample and where a log has no
 * readings.
 * @param {TilePiece[]} pieces @param {Viewport} view
 */
export function counterColumns(pieces, view) {
  const least = new Float64Array(view.width).fill(NaN);
  const greatest = least.slice();
  for (const { cell, start, end, from, to } of pieces) {
    const samples = cell.track?.samples ?? [];
    const [left, right] = [from, to].map((ns) => clamp(view.x(ns), 0, view.width));
    const [low, high] = [Math.round(left), Math.round(right)];
    let value = cell.track?.before ?? NaN;
    let column = low;
    for (let at = 0; at < samples.length; at += 4) {
      const exact = view.x(start + ((end - start) * samples[at]) / TILE_POSITIONS);
      if (exact >= right) break;
      const x = Math.min(high - 1, Math.max(low, Math.floor(exact)));
      for (; column < x; column++) least[column] = greatest[column] = value;
      if (exact >= left && samples[at + 1] !== null) {
        if (!(least[x] < samples[at + 1])) least[x] = samples[at + 1];
        if (!(greatest[x] > samples[at + 2])) greatest[x] = samples[at + 2];
        column = x + 1;
      }
      value = samples[at + 3] ?? NaN;
    }
    for (; column < high; column++) least[column] = greatest[column] = value;
  }
  return { least, greatest };
}

/**
 * @param {CanvasRenderingContext2D} context @param {Track} track @param {TilePiece[]} pieces @param {Viewport} view
 * @param {{top: number, height: number}} box @param {Palette} palette
 */
export function drawCounter(context, track, pieces, view, { top, height }, palette) {
  const { greatest } = counterColumns(pieces, view);
  const [floor, ceiling] = [Math.min(0, track.min ?? 0), Math.max(0, track.max ?? 0)];
  const yOf = (/** @type {number} */ value) =>
    Math.round(top + 2 + (height - 4) * (1 - (value - floor) / (ceiling - floor || 1)));
  const zero = yOf(0);
  /** @type {[x: number, y: number, width: number][]} */
  const levels = [];
  for (let x = 0, end = 1; x < view.width; x = end++) {
    if (Number.isNaN(greatest[x])) continue;
    const y = yOf(greatest[x]);
    while (end < view.width && yOf(greatest[end]) === y) end++;
    levels.push([x, y, end - x]);
  }
  context.fillStyle = `${palette.counter}55`;
  for (const [x, y, width] of levels) context.fillRect(x, y, width, zero - y);
  context.fillStyle = palette.counter;
  for (const [x, y, width] of levels) context.fillRect(x, y, width, 1);
  const label = counterUnit(track).short(ceiling);
  context.fillStyle = `${palette.surface}cc`;
  context.fillRect(2, top + 3, context.measureText(label).width + 6, 14);
  context.fillStyle = palette.muted;
  context.fillText(label, 5, top + 10.5);
}

/**
 * Draws the share of the time in which a host is busy, from 0 at the bottom to 1 at the top. Where the share varies
 * within a pixel, the bar is solid up to its least value and pale up to its greatest.
 * @param {CanvasRenderingContext2D} context @param {TilePiece[]} pieces @param {Viewport} view
 * @param {{top: number, height: number}} box @param {Palette} palette
 */
export function drawBusyShare(context, pieces, view, { top, height }, palette) {
  const { least, greatest } = counterColumns(pieces, view);
  context.fillStyle = `${palette.counter}66`;
  for (const shares of [greatest, least]) {
    const pixelsOf = (/** @type {number} */ x) => Math.ceil((height - 5) * shares[x]) || 0;
    for (let x = 0, end = 1; x < view.width; x = end++) {
      const pixels = pixelsOf(x);
      while (end < view.width && pixelsOf(end) === pixels) end++;
      if (pixels > 0) context.fillRect(x, top + height - 2 - pixels, end - x, pixels);
    }
  }
}
