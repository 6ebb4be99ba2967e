// plan_charts.js - the charts of a memory plan: the parts of the peak, use in program order, and the lifetimes of
// buffers.

/** @import { Params } from '../../base/types.js' */
/** @import { Mark, PlotPosition } from '../../widgets/plot.js' */
/** @import { Buffer, Plan } from './types.js' */
import { colorDot } from '../../widgets/colors.js';
import { h, section } from '../../widgets/dom.js';
import { count, percent, shorten, units } from '../../widgets/format.js';
import { clamp } from '../../widgets/math.js';
import { Plot } from '../../widgets/plot.js';
import { figure } from '../../widgets/values.js';

/** @type {Record<string, {part: string, title: string, color: string}>} */
export const KINDS = {
  parameter: { part: 'parameters', title: 'Parameters', color: 'copy' },
  output: { part: 'outputs', title: 'Outputs', color: 'communication' },
  constant: { part: 'constants', title: 'Constants', color: 'launch' },
  temporary: { part: 'temporaries', title: 'Temporaries', color: 'compute' },
};

const LEAST_POINTS = 4;
const size = units.bytes.short;

/**
 * Builds a bar of the parts of the peak, followed by fragmentation.
 * @param {Plan} plan
 */
export function partsBar(plan) {
  const parts = [
    ...Object.values(KINDS).map(({ part, title, color }) => ({ title, color, ...plan.parts[part] })),
    { title: 'Fragmentation', color: 'other', size_bytes: plan.fragmentation_bytes, padding_bytes: 0 },
  ].filter(({ size_bytes: bytes }) => bytes > 0);
  const segments = parts.map(({ title, color, size_bytes: bytes }) =>
    h('span', {
      tip: `${title}: ${size(bytes)}`,
      style: { width: `${(100 * bytes) / (plan.allocated_bytes || 1)}%`, background: `var(--${color})` },
    }),
  );
  const legend = parts.map(({ title, color, size_bytes: bytes, padding_bytes: padding }) =>
    h(
      'span',
      { 'data-part': title },
      colorDot(color),
      `${title} `,
      h('b', {}, figure(bytes, units.bytes)),
      padding > 0 && h('small', {}, `with ${size(padding)} of padding`),
    ),
  );
  return h(
    'div',
    { class: 'plan-parts' },
    h('div', { class: 'stack' }, segments),
    h('div', { class: 'legend' }, legend),
  );
}

/** @typedef {{point: number, buffer: number | null, from: number, to: number}} Focus */

export class PlanCharts {
  #plan;
  #buffers;
  #use;
  #map;

  /**
   * @param {Plan} plan @param {Buffer[]} buffers
   * @param {(changes: Params) => void} choose
   * @param {(changes: Params) => void} zoomTo
   */
  constructor(plan, buffers, choose, zoomTo) {
    this.#plan = plan;
    this.#buffers = buffers;
    const { ops, used_bytes: used } = plan.points;
    const pointAt = (/** @type {PlotPosition} */ { x }) => clamp(Math.floor(x), 0, ops.length - 1);
    /** @param {{from: number, to: number} | null} range */
    const zoom = (range) => {
      const from = clamp(Math.floor(range?.from ?? 0), 0, Math.max(0, ops.length - LEAST_POINTS));
      const to = Math.min(Math.max(Math.ceil(range?.to ?? ops.length), from + LEAST_POINTS), ops.length);
      zoomTo(to - from < ops.length ? { from_point: from, to_point: to } : { from_point: null, to_point: null });
    };
    /** @param {PlotPosition} spot */
    const describePoint = (spot) => {
      const point = pointAt(spot);
      const share = percent(used[point] / (plan.peak_bytes || 1));
      return [h('b', {}, `${size(used[point])}, ${share} of the peak`), h('div', {}, shorten(ops[point], 200))];
    };
    this.#use = new Plot({
      label: 'Memory in use, in program order',
      describe: describePoint,
      open: (spot) => choose({ point: pointAt(spot), op: null }),
      zoom,
    });
    this.#map = new Plot({
      label: 'Lifetimes of buffers, by offset',
      describe: (spot) => (spot.data ? describeBuffer(spot.data) : describePoint(spot)),
      open: (spot) => choose({ point: pointAt(spot), op: null, buffer: spot.data?.id }),
      zoom,
    });
    const help = 'Click for the buffers that are alive there. Drag to zoom, and double-click to see all.';
    this.element = h(
      'div',
      { class: 'plan-charts' },
      section('Use in program order', `A loop’s body appears once. ${help}`, this.#use.element),
      section('Lifetimes by offset', `Gaps between the boxes are fragmentation. ${help}`, this.#map.element),
    );
  }

  /** @param {Focus} focus */
  show({ point, buffer, from, to }) {
    const plan = this.#plan;
    const used = plan.points.used_bytes;
    const xs = Array.from({ length: used.length + 1 }, (_, at) => at);
    const x = { from, to, unit: units.count, leastStep: 1 };
    const capacity = plan.capacity_bytes ?? Infinity;
    const showsCapacity = capacity < 2 * plan.allocated_bytes;
    const y = { from: 0, to: 1.1 * Math.max(plan.allocated_bytes, showsCapacity ? capacity : 1), unit: units.bytes };

    /** @type {Mark[]} */
    const layers = [
      { type: 'line', xs, ys: [...used, used[used.length - 1]], color: 'compute', stepped: true, filled: true },
    ];
    let below = plan.peak_bytes - plan.parts.temporaries.size_bytes;
    for (const { part, color } of [KINDS.constant, KINDS.output, KINDS.parameter]) {
      if (plan.parts[part].size_bytes > 0)
        layers.push({ type: 'line', xs: [0, used.length], ys: [below, below], color, filled: true });
      below -= plan.parts[part].size_bytes;
    }
    /** @type {Mark[]} */
    const rules = [{ type: 'rule', x: plan.peak_point + 0.5, color: 'text', dashed: true, label: 'Peak' }];
    if (point !== plan.peak_point) rules.push({ type: 'rule', x: point + 0.5, color: 'text', label: count(point) });
    if (showsCapacity) layers.push({ type: 'rule', y: capacity, color: 'sync', label: `Capacity ${size(capacity)}` });
    this.#use.show({ x, y, marks: [...layers, ...rules] });

    const items = this.#buffers.map((each) => ({
      x: each.first_point,
      x2: each.last_point + 1,
      y: each.offset_bytes,
      y2: each.offset_bytes + each.size_bytes,
      color: KINDS[each.kind].color,
      label: each.name,
      faint: point < each.first_point || point > each.last_point,
      chosen: each.id === buffer,
      data: each,
    }));
    this.#map.show({
      x,
      y: { ...y, to: 1.1 * (plan.allocated_bytes || 1) },
      marks: [{ type: 'boxes', items }, ...rules],
    });
  }
}

/** @param {Buffer} buffer */
const describeBuffer = ({ name, size_bytes: bytes, shape, scope }) => [
  h('b', {}, `${shorten(name, 100)} · ${size(bytes)}`),
  h('div', {}, shorten(shape ?? '', 200)),
  h('small', {}, shorten(scope ?? '', 300)),
];
