// palette.js - reads the style sheet's colours for use on a canvas. An event's activity picks its hue, and its name
// picks a shade, so that neighbouring events can be told apart.

/** @import { Names } from './tiles.js' */
import { ACTIVITY_NAMES } from '../../widgets/colors.js';

/** @typedef {ReturnType<typeof readPalette>} Palette */

const SHADES = 6;

/** @param {string} hex */
const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/** @param {number[]} from @param {number[]} to @param {number} part */
const mix = (from, to, part) => from.map((value, at) => value + (to[at] - value) * part);

/**
 * Packs a colour as a pixel of ImageData, without alpha.
 * @param {number[]} color
 */
const pack = ([red, green, blue]) => Math.round(red) | (Math.round(green) << 8) | (Math.round(blue) << 16);

export function readPalette() {
  const style = getComputedStyle(document.documentElement);
  const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  const surface = channels(read('surface'));
  const tints = ['compute', 'copy', 'launch', 'compile', 'control', 'sync'].map((name) => channels(read(name)));
  /**
   * Returns a fill colour. Events of no known activity are slightly tinted greys.
   * @param {string} activity @param {number} shade
   */
  const fillOf = (activity, shade) =>
    activity === 'other'
      ? mix(surface, mix(channels(read('other')), tints[shade], 0.3), 0.56)
      : mix(surface, channels(read(activity)), 0.46 + 0.055 * shade);
  /** @type {Record<string, number[]>} */
  const fills = {};
  for (const activity in ACTIVITY_NAMES) {
    fills[activity] = Array.from({ length: SHADES }, (_, shade) => pack(fillOf(activity, shade)));
  }
  return {
    fills,
    hit: pack(channels(read('accent'))),
    surface: read('surface'),
    raised: read('raised'),
    line: read('line'),
    faint: read('faint'),
    text: read('text'),
    muted: read('muted'),
    accent: read('accent'),
    counter: read('compute'),
    font: `11px ${read('sans')}`,
  };
}

/** @param {string} name */
function shadeOf(name) {
  let hash = 0;
  for (let at = 0; at < Math.min(name.length, 96); at++) hash = Math.imul(hash ^ name.charCodeAt(at), 16777619);
  return (hash >>> 8) % SHADES;
}

/**
 * Returns the colour of each name in a tile, and caches the result in `names`.
 * @param {Names} names @param {Palette} palette
 */
export function colorsOf(names, palette) {
  if (!names.colors || names.palette !== palette) {
    const { fills } = palette;
    names.colors = Uint32Array.from(
      names.names,
      (name, at) => (fills[names.activities[at]] ?? fills.other)[shadeOf(name)],
    );
    names.palette = palette;
  }
  return names.colors;
}
