// tile_grid.js - how a session's time is divided into tiles. Level n has 2^n tiles of equal length. The constants must
// match the server's. This module does not use the DOM.

/** @import { Viewport } from './viewport.js' */
import { clamp } from '../../widgets/math.js';

/** Times within a tile are given as positions from 0 to this number. */
export const TILE_POSITIONS = 65536;

/** Events that start in the same bucket of this many positions are summarised by the longest of them. */
export const BUCKET_POSITIONS = 64;

/** The lanes of a track are fetched in bands of this many. */
export const BAND_LANES = 64;

const TILE_BUCKETS = 1024;

/**
 * Returns the level and the range of tiles that cover the view. The level's buckets are 0.85 to 1.7 pixels wide.
 * @param {Viewport} view @param {number} maxLevel
 */
export function coveringTiles({ from, to, width, duration }, maxLevel) {
  const ideal = Math.log2(((duration / (to - from)) * width) / TILE_BUCKETS);
  const level = clamp(Math.floor(ideal + 0.25), 0, maxLevel);
  const tiles = 2 ** level;
  const first = clamp(Math.floor((from / duration) * tiles), 0, tiles - 1);
  return { level, first, last: clamp(Math.ceil((to / duration) * tiles) - 1, first, tiles - 1) };
}
