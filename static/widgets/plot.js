// plot.js - a canvas chart with two numeric axes. It draws lines, areas, points, boxes and rules, and supports hover
// and zoom.

/** @import { Axis } from './axes.js' */
/** @import { Child } from './dom.js' */
import { shareAlong, valueAlong } from './axes.js';
import { h, onResize } from './dom.js';
import { clamp } from './math.js';
import { paint } from './plot_paint.js';
import { hideTip, showTip } from './tooltip.js';

/**
 * A colour is the name of a variable in base.css. The `data` of a point or box is passed back in a PlotPosition.
 * @typedef {{type: 'line', xs: ArrayLike<number>, ys: ArrayLike<number>, color: string, stepped?: boolean,
 *   dashed?: boolean, filled?: boolean, faint?: boolean, label?: string}} Line `label` is written at its right end.
 * @typedef {{x: number, y: number, radius: number, color: string, hollow?: boolean, chosen?: boolean,
 *   data?: any}} Point
 * @typedef {{x: number, y: number, x2: number, y2: number, color: string, label?: string, faint?: boolean,
 *   chosen?: boolean, data?: any}} Box
 * @typedef {{type: 'rule', x?: number, y?: number, color: string, dashed?: boolean, label?: string}} Rule
 * @typedef {Line | Rule | {type: 'points', items: Point[]} | {type: 'boxes', items: Box[]}} Mark
 * @typedef {{x: Axis, y: Axis, marks: Mark[]}} PlotData Later marks lie on top.
 * @typedef {{x: number, y: number, data?: any}} PlotPosition Axis values, and the data of the item there.
 */

/**
 * @typedef {object} Options
 * @property {string} label For screen readers.
 * @property {number} [height] In pixels. By default the plot fills its parent.
 * @property {(spot: PlotPosition) => Child | Child[]} [describe] Returns the tooltip's content.
 * @property {(spot: PlotPosition) => unknown} [open] Called on a click, or on Enter at the keyboard's cursor.
 * @property {(range: {from: number, to: number} | null) => unknown} [zoom] Called with a range of the x axis
 *   on a drag, Ctrl+wheel, W, A, S or D, and with null on a double click or 0.
 */

const MARGIN = { left: 76, right: 14, top: 10, bottom: 22 };
const TITLE_PX = 16;
const DRAG_PX = 4;
const CURSOR_STOPS = 100;

export class Plot {
  /** @type {PlotData | null} */ #data = null;
  /** @type {number | null} */ #dragFrom = null;
  #cursor = -1;
  #frame = { left: 0, top: 0, width: 1, height: 1 };
  #canvas = h('canvas');
  #band = h('div', { class: 'band', hidden: true });
  #options;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
    const style = options.height ? { height: `${options.height}px`, flex: 'none' } : {};
    const attributes = { class: 'plot', role: 'img', 'aria-label': options.label, tabindex: 0, style };
    const element = (this.element = h('div', attributes, this.#canvas, this.#band));
    element.onpointerdown = (event) => {
      if (event.button !== 0) return;
      this.#dragFrom = event.offsetX;
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => this.#moved(event);
    element.onpointerup = (event) => this.#released(event);
    element.onpointerleave = hideTip;
    element.ondblclick = () => options.zoom?.(null);
    element.onkeydown = (event) => this.#keyPressed(event);
    element.onblur = () => (this.#band.hidden = true);
    element.onwheel = (event) => {
      if (!options.zoom || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.#zoomAbout(this.#shareAt(event.offsetX), 2 ** clamp(event.deltaY / 200, -1, 1));
    };
    onResize(element, () => this.#draw());
    const scheme = matchMedia('(prefers-color-scheme: dark)');
    scheme.onchange = () => (element.isConnected ? this.#draw() : (scheme.onchange = null));
  }

  /** @param {PlotData} picture */
  show(picture) {
    this.#data = picture;
    this.#draw();
  }

  /** @param {number} pixel */
  #shareAt = (pixel) => clamp((pixel - this.#frame.left) / this.#frame.width, 0, 1);

  /**
   * Returns functions from values to pixels. Distant values are clamped, because a canvas draws with 32-bit floats.
   * @param {PlotData} picture
   */
  #scales({ x, y }) {
    const { left, top, width, height } = this.#frame;
    return {
      xOf: (/** @type {number} */ value) => left + width * clamp(shareAlong(x, value), -100, 100),
      yOf: (/** @type {number} */ value) => top + height * (1 - clamp(shareAlong(y, value), -100, 100)),
    };
  }

  /** @param {PlotData} picture @param {number} px @param {number} py @returns {PlotPosition} */
  #positionAt(picture, px, py) {
    const { xOf, yOf } = this.#scales(picture);
    let [data, nearest] = [undefined, DRAG_PX];
    for (const mark of picture.marks) {
      for (const item of 'items' in mark ? mark.items : []) {
        const away =
          'radius' in item
            ? Math.hypot(xOf(item.x) - px, yOf(item.y) - py) * (DRAG_PX / (item.radius + DRAG_PX))
            : Math.max(xOf(item.x) - px, px - xOf(item.x2), yOf(item.y2) - py, py - yOf(item.y), 0);
        if (away <= nearest) [data, nearest] = [item.data, away];
      }
    }
    const up = 1 - (py - this.#frame.top) / this.#frame.height;
    return { x: valueAlong(picture.x, this.#shareAt(px)), y: valueAlong(picture.y, up), data };
  }

  /** @param {PlotPosition} spot @param {number} clientX @param {number} clientY */
  #describe(spot, clientX, clientY) {
    const content = this.#options.describe?.(spot);
    if (content) showTip(clientX, clientY, content);
    else hideTip();
  }

  /** @param {number} from @param {number} to */
  #showBand(from, to) {
    const { top, height } = this.#frame;
    const box = { left: Math.min(from, to), width: Math.abs(to - from) || 1, top, height };
    for (const [key, pixels] of Object.entries(box)) this.#band.style.setProperty(key, `${pixels}px`);
    this.#band.hidden = false;
  }

  /** @param {PointerEvent} event */
  #moved(event) {
    if (!this.#data) return;
    if (this.#dragFrom !== null && this.#options.zoom) this.#showBand(this.#dragFrom, event.offsetX);
    else this.#describe(this.#positionAt(this.#data, event.offsetX, event.offsetY), event.clientX, event.clientY);
  }

  /** @param {PointerEvent} event */
  #released({ offsetX, offsetY }) {
    const from = this.#dragFrom;
    this.#dragFrom = null;
    this.#band.hidden = true;
    if (from === null || !this.#data) return;
    if (Math.abs(offsetX - from) < DRAG_PX) this.#options.open?.(this.#positionAt(this.#data, offsetX, offsetY));
    else this.#zoomTo(this.#shareAt(Math.min(from, offsetX)), this.#shareAt(Math.max(from, offsetX)));
  }

  /** @param {number} from @param {number} to Both are fractions of the visible range. */
  #zoomTo(from, to) {
    const axis = this.#data?.x;
    if (axis && to > from) this.#options.zoom?.({ from: valueAlong(axis, from), to: valueAlong(axis, to) });
  }

  /** @param {number} share @param {number} factor */
  #zoomAbout(share, factor) {
    this.#zoomTo(share - share * factor, share + (1 - share) * factor);
  }

  /**
   * Lists where the keyboard's cursor stops: at each point, or at even distances if the plot has no points.
   * @param {PlotData} picture @returns {PlotPosition[]}
   */
  #stops({ x, y, marks }) {
    const points = marks.flatMap((mark) => (mark.type === 'points' ? mark.items : []));
    if (points.length > 0) return points.sort((a, b) => a.x - b.x);
    const middle = valueAlong(y, 0.5);
    return Array.from({ length: CURSOR_STOPS + 1 }, (_, at) => ({ x: valueAlong(x, at / CURSOR_STOPS), y: middle }));
  }

  /** @param {KeyboardEvent} event */
  #keyPressed(event) {
    const picture = this.#data;
    if (!picture || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = (/** @type {number} */ by) => {
      const stops = this.#stops(picture);
      this.#cursor = clamp(this.#cursor + by, 0, stops.length - 1);
      const spot = stops[this.#cursor];
      const { xOf, yOf } = this.#scales(picture);
      const { left, top } = this.element.getBoundingClientRect();
      this.#showBand(xOf(spot.x), xOf(spot.x));
      this.#describe(spot, left + xOf(spot.x), top + yOf(spot.y));
      return spot;
    };
    const action = {
      w: () => this.#zoomAbout(0.5, 0.5),
      s: () => this.#zoomAbout(0.5, 2),
      a: () => this.#zoomTo(-0.25, 0.75),
      d: () => this.#zoomTo(0.25, 1.25),
      0: () => this.#options.zoom?.(null),
      arrowleft: () => step(-1),
      arrowright: () => step(1),
      enter: () => this.#options.open?.(step(0)),
    }[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  #draw() {
    const picture = this.#data;
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!picture || width === 0) return;
    const left = MARGIN.left + (picture.y.title ? TITLE_PX : 0);
    const bottom = MARGIN.bottom + (picture.x.title ? TITLE_PX : 0);
    this.#frame = { left, top: MARGIN.top, width: width - left - MARGIN.right, height: height - MARGIN.top - bottom };
    this.#canvas.width = Math.round(width * devicePixelRatio);
    this.#canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext('2d'));
    context.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(this.element);
    /** @type {Record<string, string>} */
    const colors = {};
    const color = (/** @type {string} */ name) =>
      (colors[name] ??= style.getPropertyValue(`--${name}`) || style.getPropertyValue('--other'));
    context.font = `11px ${style.fontFamily}`;
    paint({ context, color, frame: this.#frame, ...this.#scales(picture) }, picture);
  }
}
