// heat_map.js - a heat map of hosts or devices by step. When rows outnumber pixels, several rows share a band, which
// shows their largest value.

/** @import { Heat, HeatRow, Span } from './types.js' */
import { fitText, prepareCanvas } from '../../widgets/canvas.js';
import { h, onResize } from '../../widgets/dom.js';
import { duration, plural } from '../../widgets/format.js';
import { hostLabel } from '../../widgets/host_labels.js';
import { clamp } from '../../widgets/math.js';
import { hideTip, showTip } from '../../widgets/tooltip.js';

const LABELS_PX = 230;
const AXIS_PX = 20;
const MOST_HEIGHT_PX = 384;
const ROW_PX = 20;
const LEAST_BAND_PX = 3;
const LABEL_PX = 13;
/** Differences below this share of a step stay pale, so that noise does not look like a fault. */
const NOTABLE_SHARE = 0.05;

/** @typedef {{row: HeatRow, value: number} | null} Cell */

/** @param {HeatRow} row */
const nameOf = ({ host, device }) => (device ? `${hostLabel(host)} ${device}` : hostLabel(host));

/** @param {HeatRow} row */
export const rowSum = (row) => row.values_ns.reduce((/** @type {number} */ sum, value) => sum + (value ?? 0), 0);

/** @param {HeatRow[]} rows @param {number} column @returns {Cell} */
function largest(rows, column) {
  /** @type {Cell} */
  let found = null;
  for (const row of rows) {
    const value = row.values_ns[column];
    if (value !== null && (!found || value > found.value)) found = { row, value };
  }
  return found;
}

/**
 * Returns the values that get the palest and the strongest colour.
 * @param {Heat} heat
 */
function scaleOf({ rows, columns, measure, steps_per_column: steps }) {
  let [low, high] = [Infinity, 0];
  for (const { values_ns: values } of rows) {
    for (const value of values) if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (measure === 'late' || low > high) low = 0;
  const step = columns.map((column) => column.duration_ns).sort((a, b) => a - b)[columns.length >> 1] / steps;
  return { low, high: Math.max(high, low + NOTABLE_SHARE * step, low + 1) };
}

export class HeatMap {
  #canvas = h('canvas', { tabindex: 0, role: 'img', 'aria-label': 'Heat map. The arrow keys move, and Enter opens.' });
  element = h('div', { class: 'heat-map' }, this.#canvas);
  /** @type {{band: number, column: number} | null} */ #cursor = null;
  #heat;
  #scale;
  #bands;
  #bandPx;
  #columnPx = 1;

  /** @param {Heat} heat @param {HeatRow[]} rows The rows to draw. @param {(row: HeatRow, column: Span) => void} open */
  constructor(heat, rows, open) {
    this.#heat = heat;
    this.#scale = scaleOf(heat);
    const each = Math.ceil(rows.length / (MOST_HEIGHT_PX / LEAST_BAND_PX));
    this.#bands = Array.from({ length: Math.ceil(rows.length / each) }, (_, at) => {
      const members = rows.slice(at * each, (at + 1) * each);
      return { members, cells: heat.columns.map((_span, column) => largest(members, column)) };
    });
    this.#bandPx = Math.min(ROW_PX, Math.floor(MOST_HEIGHT_PX / this.#bands.length));
    const { low, high } = this.#scale;
    this.legend = h(
      'span',
      { class: 'heat-legend' },
      each > 1 && h('small', {}, `A band shows the largest of ${plural(each, heat.by)}.`),
      duration(low),
      h('span', { class: 'ramp' }),
      duration(high),
    );
    const openCursor = () => {
      const cell = this.#cursor && this.#bands[this.#cursor.band].cells[this.#cursor.column];
      if (this.#cursor && cell) open(cell.row, heat.columns[this.#cursor.column]);
    };
    const point = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
      this.#moveTo(Math.floor((offsetY - AXIS_PX) / this.#bandPx), Math.floor((offsetX - LABELS_PX) / this.#columnPx));
    this.#canvas.onpointermove = point;
    this.#canvas.onpointerleave = this.#canvas.onblur = () => this.#moveTo(-1, -1);
    this.#canvas.onclick = (event) => (point(event), openCursor());
    this.#canvas.onkeydown = (event) => (event.key === 'Enter' ? openCursor() : this.#step(event));
    this.element.style.height = `${AXIS_PX + this.#bands.length * this.#bandPx + LABEL_PX / 2}px`;
    onResize(this.element, () => this.draw());
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const [band, column] = this.#cursor ? [this.#cursor.band + step[0], this.#cursor.column + step[1]] : [0, 0];
    this.#moveTo(clamp(band, 0, this.#bands.length - 1), clamp(column, 0, this.#heat.columns.length - 1));
  }

  /** @param {number} band @param {number} column */
  #moveTo(band, column) {
    const cell = this.#bands[band]?.cells[column];
    if (this.#cursor?.band === band && this.#cursor.column === column) return;
    this.#cursor = cell === undefined ? null : { band, column };
    this.#canvas.style.cursor = cell ? 'pointer' : '';
    this.draw();
    if (!cell) return hideTip();
    const box = this.#canvas.getBoundingClientRect();
    const [x, y] = [LABELS_PX + (column + 0.5) * this.#columnPx, AXIS_PX + (band + 0.5) * this.#bandPx];
    const lines = [
      h('b', {}, nameOf(cell.row)),
      h('div', {}, `${this.#heat.columns[column].name}: ${duration(cell.value)}`),
    ];
    showTip(box.left + x, box.top + y, lines);
  }

  /** @param {number} value */
  #strength = (value) => (value - this.#scale.low) / (this.#scale.high - this.#scale.low);

  /**
   * Chooses the bands to label. If there is no room for all, the hottest bands are labelled first and others fill the
   * space between.
   */
  #labels() {
    const all = this.#bands.map(({ members, cells }, at) => {
      const top = cells.reduce((best, cell) => (cell && (!best || cell.value > best.value) ? cell : best), null);
      const strength = top ? this.#strength(top.value) : 0;
      const hot = this.#bandPx < LABEL_PX && strength > 0.5;
      return { y: AXIS_PX + (at + 0.5) * this.#bandPx, row: hot && top ? top.row : members[0], strength, hot };
    });
    if (this.#bandPx >= LABEL_PX) return all;
    /** @type {typeof all} */
    const kept = [];
    const hottest = all.filter(({ hot }) => hot).sort((a, b) => b.strength - a.strength);
    const few = hottest.length <= all.length / 4;
    for (const label of [...(few ? hottest : []), ...all.map((each) => ({ ...each, hot: false }))]) {
      if (kept.every(({ y }) => Math.abs(y - label.y) >= (label.hot ? 1 : 2.5) * LABEL_PX)) kept.push(label);
    }
    return kept;
  }

  draw() {
    const { columns } = this.#heat;
    const context = prepareCanvas(this.#canvas, this.element.clientWidth, this.element.clientHeight);
    const style = getComputedStyle(this.element);
    const color = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    const [pale, strong] = [color('faint'), color('heat')];
    this.#columnPx = Math.max(1, this.element.clientWidth - LABELS_PX) / columns.length;
    const left = (/** @type {number} */ column) => Math.round(LABELS_PX + column * this.#columnPx);
    /** @param {number} band @param {number} column @returns {[number, number, number, number]} */
    const box = (band, column) => [
      left(column),
      AXIS_PX + band * this.#bandPx,
      left(column + 1) - left(column) - Number(this.#columnPx > 8),
      this.#bandPx - Number(this.#bandPx > 8),
    ];
    context.clearRect(0, 0, this.element.clientWidth, this.element.clientHeight);
    for (const [band, { cells }] of this.#bands.entries()) {
      for (const [column, cell] of cells.entries()) {
        if (!cell) continue;
        context.fillStyle = pale;
        context.fillRect(...box(band, column));
        context.globalAlpha = this.#strength(cell.value);
        context.fillStyle = strong;
        context.fillRect(...box(band, column));
        context.globalAlpha = 1;
      }
    }
    context.font = `11px ${color('sans')}`;
    context.textAlign = 'right';
    for (const { y, row, hot } of this.#labels()) {
      context.fillStyle = color(hot || this.#bandPx >= LABEL_PX ? 'text' : 'muted');
      context.fillText(fitText(context, nameOf(row), LABELS_PX - 8), LABELS_PX - 8, y);
    }
    context.fillStyle = color('muted');
    context.textAlign = 'left';
    const room = Math.min(150, 16 + 6.5 * Math.max(...columns.map(({ name }) => name.length)));
    const stride = Math.ceil(room / this.#columnPx);
    for (let column = 0; column < columns.length; column += stride) {
      const width = Math.min(stride, columns.length - column) * this.#columnPx;
      context.fillText(fitText(context, columns[column].name, width - 4), left(column) + 1, AXIS_PX / 2);
    }
    context.strokeStyle = color('text');
    if (this.#cursor) context.strokeRect(...box(this.#cursor.band, this.#cursor.column));
  }
}
