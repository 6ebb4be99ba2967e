// chart.js - stacked column charts, legends, stacked bars and icicle charts. Charts with two numeric axes are in
// plot.js.

/** @import { Child } from './dom.js' */
/** @import { Unit } from './format.js' */
import { tickText } from './axes.js';
import { colorDot, colorOf, swatch } from './colors.js';
import { fill, h, onResize, svg } from './dom.js';
import { shorten } from './format.js';
import { roundStep } from './math.js';
import { hideTip, showTip } from './tooltip.js';

/**
 * One series of a chart. `color` is the name of an activity.
 * @typedef {{label: string, color: string, tip?: string}} Series
 */

/**
 * @typedef {object} ColumnChart
 * @property {string} label For screen readers.
 * @property {Series[]} series From the bottom up.
 * @property {{label: string, values: number[], title: string, open?: () => void}[]} columns
 * @property {Unit} unit
 * @property {number} height
 * @property {number} [leastStep] The smallest distance between ticks; 1 for counts.
 */

const MARGIN = { left: 56, right: 8, top: 8, bottom: 20 };
const WIDEST_COLUMN_PX = 90;
const ICICLE_ROW_PX = 20;

/** @param {ColumnChart} chart @param {ColumnChart['columns'][number]} column @param {Record<string, number>} box */
function target({ series, unit }, { title, values, open }, box) {
  const lines = series.flatMap(({ label, color }, at) =>
    values[at] > 0 && series.length > 1 ? [h('div', {}, swatch(color), `${label}: ${unit.short(values[at])}`)] : [],
  );
  return svg('rect', {
    ...box,
    class: 'target',
    role: open && 'link',
    tabindex: open && -1,
    'aria-label': title,
    onpointermove: (/** @type {PointerEvent} */ event) =>
      showTip(event.clientX, event.clientY, h('b', {}, title), lines),
    onpointerleave: hideTip,
    onclick: open,
    onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === 'Enter' && open?.(),
  });
}

/** @param {ColumnChart} chart @param {number} width */
function drawColumns(chart, width) {
  const { series, columns, unit, height } = chart;
  const tallest = Math.max(...columns.map(({ values }) => values.reduce((sum, value) => sum + value, 0)), 0) || 1;
  const step = Math.max(chart.leastStep ?? 0, roundStep(tallest / Math.max(2, Math.floor(height / 40))));
  const steps = Math.ceil(tallest / step);
  const floor = height - MARGIN.bottom;
  const yOf = (/** @type {number} */ value) => floor - (value / (steps * step)) * (floor - MARGIN.top);
  const pitch = Math.min(WIDEST_COLUMN_PX, (width - MARGIN.left - MARGIN.right) / columns.length);
  const gap = pitch > 4 ? Math.min(12, pitch * 0.18) : 0;
  const labelRoom = 6.5 * Math.min(16, Math.max(...columns.map(({ label }) => label.length))) + 14;
  const axis = Array.from({ length: steps + 1 }, (_, at) => {
    const y = Math.round(yOf(at * step)) + 0.5;
    const label = svg('text', { x: MARGIN.left - 8, y: y + 3.5, 'text-anchor': 'end' }, tickText(unit, at * step));
    return svg('g', {}, svg('line', { x1: MARGIN.left, x2: width - MARGIN.right, y1: y, y2: y }), label);
  });
  const bars = columns.map((column, position) => {
    const x = MARGIN.left + position * pitch;
    let sum = 0;
    const parts = column.values.map((value, at) => {
      const tall = series.length === 1 ? Math.max(1.5, floor - yOf(value)) : floor - yOf(value);
      const box = { x: x + gap / 2, y: yOf(sum) - tall, width: pitch - gap, height: tall };
      sum += value;
      return value > 0 && svg('rect', { ...box, style: { fill: colorOf(series[at].color) } });
    });
    const labelled = position % Math.ceil(labelRoom / pitch) === 0 && x + pitch / 2 + labelRoom / 2 < width + 14;
    const label =
      labelled && svg('text', { x: x + pitch / 2, y: height - 5, 'text-anchor': 'middle' }, shorten(column.label, 16));
    return svg(
      'g',
      {},
      parts,
      label,
      target(chart, column, { x, y: MARGIN.top, width: pitch, height: floor - MARGIN.top }),
    );
  });
  return svg('svg', { width, height, role: 'group', 'aria-label': chart.label }, axis, bars);
}

/**
 * Builds a stacked column chart. A click, or the arrow keys and Enter, calls a column's `open`.
 * @param {ColumnChart} chart
 */
export function columnChart(chart) {
  const element = h('div', { class: 'chart', tabindex: 0, style: { height: `${chart.height}px` } });
  element.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const targets = /** @type {SVGElement[]} */ ([...element.querySelectorAll('[role=link]')]);
    if (step) targets[targets.indexOf(/** @type {SVGElement} */ (event.target)) + step]?.focus();
  };
  fill(element, drawColumns(chart, 400));
  onResize(element, () => fill(element, drawColumns(chart, Math.max(120, element.clientWidth))));
  return element;
}

/** @param {Series[]} series @param {Child[]} [values] */
export function legend(series, values) {
  const entries = series.map(({ label, color, tip }, at) =>
    h('span', { tip }, colorDot(color), label, h('small', {}, values?.[at])),
  );
  return h('div', { class: 'legend' }, entries);
}

/**
 * Builds one bar, split in proportion to `values`.
 * @param {Series[]} series @param {number[]} values @param {Unit} unit
 */
export function stackedBar(series, values, unit) {
  const total = values.reduce((sum, value) => sum + value, 0);
  const parts = series.map(({ label, color }, at) => {
    const style = { width: `${(100 * values[at]) / total}%`, background: colorOf(color) };
    return values[at] > 0 && h('span', { style, tip: `${label}: ${unit.short(values[at])}` });
  });
  return h('div', { class: 'stack' }, parts);
}

/**
 * Draws a tree as rows of boxes. Each box is as wide as its value and lies beneath its parent.
 * @template T
 * @param {{path: T[], depth: number, children: (node: T) => T[], value: (node: T) => number, chosen?: T,
 *   describe: (node: T) => {label: string, color?: string, tip: string}, open: (node: T) => void}} chart
 *   The last node of `path` fills the width, and its parent is drawn above it so that the user can zoom out.
 */
export function icicle({ path, depth, children, value, chosen, describe, open }) {
  /** @type {HTMLElement[]} */
  const boxes = [];
  /** @param {T} node @param {number} row @param {number} left @param {number} width @param {boolean} descend */
  const place = (node, row, left, width, descend) => {
    const { label, color, tip } = describe(node);
    const style = {
      left: `${left * 100}%`,
      width: `${width * 100}%`,
      top: `${row * ICICLE_ROW_PX}px`,
      '--color': colorOf(color),
    };
    const attributes = {
      style,
      tip,
      tabindex: -1,
      'aria-label': label,
      'aria-current': node === chosen && 'true',
      onclick: () => open(node),
    };
    boxes.push(h('button', attributes, width > 0.025 && shorten(label, 200)));
    if (!descend || row + 1 === depth) return;
    for (const child of children(node)) {
      const share = (width * value(child)) / (value(node) || 1);
      if (share > 0.001) place(child, row + 1, left, share, true);
      left += share;
    }
  };
  path.slice(-2).forEach((node, row, shown) => place(node, row, 0, 1, row === shown.length - 1));
  return h('div', { class: 'icicle', style: { height: `${depth * ICICLE_ROW_PX}px` } }, boxes);
}
