// lanes.js - draws lanes of events, and finds the event at a point.
//
// Each lane is painted as one line of pixels, which is then stretched to the lane's height. The cost is the same for
// ten events as for a thousand, so the frame rate holds without a GPU. Drawing a rectangle per event would be too slow.

/** @import { Palette } from './palette.js' */
/** @import { TilePiece } from './tiles.js' */
/** @import { Viewport } from './viewport.js' */
import { colorsOf } from './palette.js';
import { BUCKET_POSITIONS, TILE_POSITIONS } from './tile_grid.js';

const LABEL_PX = 26;
const REACH_PX = 3;
const OPAQUE = 255;
const DIMMED = 64;
/** The opacity of a bucket that is almost idle. */
const PALEST = 0.35;
const CROWDED_POSITIONS = 3 * BUCKET_POSITIONS;

/**
 * An event wide enough for its name, in CSS pixels.
 * @typedef {{index: number, name: string, left: number, right: number}} Label
 */
/**
 * @typedef {{index: number, name: string, activity: string, durationNs: number, others: number, left: number,
 *   right: number}} Hit
 */

/**
 * Returns the pixel at which a tile starts, and the pixels per tile position and per picosecond.
 * @param {TilePiece} piece @param {Viewport} view @param {number} ratio
 */
function placement({ start, end }, view, ratio) {
  const perNs = (view.width * ratio) / view.span;
  return {
    origin: (start - view.from) * perNs,
    perPosition: ((end - start) * perNs) / TILE_POSITIONS,
    perPs: perNs / 1000,
  };
}

export class Scanlines {
  #canvas = document.createElement('canvas');
  #context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext('2d'));
  #image = new ImageData(1, 1);
  #pixels = new Uint32Array(1);
  /** @type {{top: number, height: number}[]} */ #lines = [];
  #ratio = 1;

  /** @param {number} width In device pixels. @param {number} ratio Device pixels per CSS pixel. */
  begin(width, ratio) {
    this.#ratio = ratio;
    this.#lines = [];
    if (width !== this.#image.width) this.#allocate(width, 64);
  }

  /**
   * Starts a line that will cover these CSS pixels.
   * @param {number} top @param {number} height
   */
  add(top, height) {
    const { width } = this.#image;
    if (this.#lines.length === this.#image.height) {
      const painted = this.#pixels;
      this.#allocate(width, this.#lines.length * 2);
      this.#pixels.set(painted);
    }
    const count = this.#lines.push({ top, height });
    this.#pixels.fill(0, (count - 1) * width, count * width);
  }

  /**
   * Paints a lane on the newest line, and returns the labels that fit.
   * @param {TilePiece[]} pieces @param {number} lane @param {Viewport} view @param {Palette} palette
   * @param {'plain' | 'dimmed' | 'hits'} style
   */
  paint(pieces, lane, view, palette, style) {
    /** @type {Label[]} */
    const labels = [];
    for (const piece of pieces) this.#paintPiece(piece, lane, view, palette, style, labels);
    return labels;
  }

  /** @param {CanvasRenderingContext2D} context Scaled to CSS pixels. */
  flush(context) {
    const { width } = this.#image;
    const ratio = this.#ratio;
    if (this.#lines.length === 0) return;
    this.#context.putImageData(this.#image, 0, 0, 0, 0, width, this.#lines.length);
    context.save();
    context.resetTransform();
    context.imageSmoothingEnabled = false;
    this.#lines.forEach(({ top, height }, line) => {
      const y = Math.round(top * ratio);
      context.drawImage(this.#canvas, 0, line, width, 1, 0, y, width, Math.round((top + height) * ratio) - y);
    });
    context.restore();
    this.#lines = [];
  }

  /** @param {number} width @param {number} height */
  #allocate(width, height) {
    Object.assign(this.#canvas, { width, height });
    this.#image = new ImageData(width, height);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
  }

  /**
   * @param {TilePiece} piece @param {number} lane @param {Viewport} view @param {Palette} palette
   * @param {'plain' | 'dimmed' | 'hits'} style @param {Label[]} labels
   */
  #paintPiece(piece, lane, view, palette, style, labels) {
    const data = piece.cell.lanes.get(lane);
    if (!data) return;
    const ratio = this.#ratio;
    const pixels = this.#pixels;
    const base = (this.#lines.length - 1) * this.#image.width;
    const low = Math.max(0, Math.round(view.x(piece.from) * ratio));
    const high = Math.min(this.#image.width, Math.round(view.x(piece.to) * ratio));
    const { origin, perPosition, perPs } = placement(piece, view, ratio);
    const colors = colorsOf(piece.cell.names, palette);
    const strength = style === 'dimmed' ? DIMMED : OPAQUE;

    /**
     * Paints at least one pixel, and never paints a paler pixel over a stronger one.
     * @type {(left: number, right: number, color: number, alpha: number) => void}
     */
    const shade = (left, right, color, alpha) => {
      const first = Math.min(Math.round(left), left < high ? high - 1 : high);
      const end = base + Math.min(high, Math.max(first + 1, Math.round(right)));
      const pixel = color | (alpha << 24);
      for (let at = base + Math.max(low, first); at < end; at++) if (pixels[at] >>> 24 <= alpha) pixels[at] = pixel;
    };
    /** @type {(left: number, right: number, index: number, name: number, ends: boolean) => void} */
    const slice = (left, right, index, name, ends) => {
      const narrow = right - left < 4 * ratio;
      if (style === 'hits' && narrow) return shade(left, Math.max(right, left + 2 * ratio), palette.hit, OPAQUE);
      shade(left, ends && !narrow ? right - 1 : right, colors[name], strength);
      const [from, to] = [Math.max(left, low) / ratio, Math.min(right, high) / ratio];
      if (to <= from) return;
      const last = labels.at(-1);
      if (last?.index === index) last.right = to;
      else if (to - from >= LABEL_PX || right >= high)
        labels.push({ index, name: piece.cell.names.names[name], left: from, right: to });
    };

    if (data.before) {
      const [index, name, , end] = data.before;
      slice(origin, origin + end * perPosition, index, name, end < TILE_POSITIONS);
    }
    const rows = data.rows ?? [];
    const bucketWidth = BUCKET_POSITIONS * perPosition;
    for (let at = 0; at < rows.length; at += 6) {
      const left = origin + rows[at] * perPosition;
      const right = left + rows[at + 3] * perPs;
      if (left - bucketWidth > high) break;
      if (right + bucketWidth < low) continue;
      const single = rows[at + 4] === 1;
      // The bounds are checked because a read outside the array would make the browser deoptimise this loop.
      const crowded =
        (at > 0 && rows[at] - rows[at - 6] < CROWDED_POSITIONS) ||
        (at + 6 < rows.length && rows[at + 6] - rows[at] < CROWDED_POSITIONS);
      const solid = right - left >= 1.5 * ratio || (single && (!crowded || bucketWidth > 2 * ratio));
      if (!single || !solid) {
        const from = origin + Math.floor(rows[at] / BUCKET_POSITIONS) * bucketWidth;
        const alpha = Math.round(strength * (PALEST + ((1 - PALEST) * rows[at + 5]) / 255));
        if (style === 'hits') shade(from, from + bucketWidth, palette.hit, OPAQUE);
        else shade(from, from + bucketWidth, colors[rows[at + 2]], alpha);
      }
      if (solid) slice(left, Math.max(right, left + ratio), rows[at + 1], rows[at + 2], true);
    }
  }
}

/**
 * Finds the event at `x`, or the nearest event within a few pixels.
 * @param {TilePiece[]} pieces @param {number} lane @param {Viewport} view @param {number} x
 */
export function eventAt(pieces, lane, view, x) {
  /** @type {Hit | null} */
  let best = null;
  let bestDistance = REACH_PX;
  for (const piece of pieces) {
    const data = piece.cell.lanes.get(lane);
    if (!data || x < view.x(piece.from) - REACH_PX || x > view.x(piece.to) + REACH_PX) continue;
    const { origin, perPosition, perPs } = placement(piece, view, 1);
    const { names, activities } = piece.cell.names;
    /** @type {(left: number, right: number, index: number, name: number, ps: number, count: number) => void} */
    const consider = (left, right, index, name, ps, count) => {
      const distance = Math.max(0, left - x, x - right);
      if (distance >= bestDistance) return;
      bestDistance = distance;
      best = {
        index,
        name: names[name],
        activity: activities[name],
        durationNs: ps / 1000,
        others: count - 1,
        left,
        right,
      };
    };
    const rows = data.rows ?? [];
    for (let at = 0; at < rows.length; at += 6) {
      const left = origin + rows[at] * perPosition;
      consider(left, left + rows[at + 3] * perPs, rows[at + 1], rows[at + 2], rows[at + 3], rows[at + 4]);
    }
    if (data.before) {
      const [index, name, ps, end] = data.before;
      const right = origin + end * perPosition;
      // If the event spans the whole tile, neither of its ends is known, so the tile's edges are used.
      const [from, to] = end < TILE_POSITIONS ? [right - ps * perPs, right] : [origin, right];
      consider(from, to, index, name, ps, 1);
    }
  }
  return /** @type {Hit | null} */ (best);
}
