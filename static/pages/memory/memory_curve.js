// memory_curve.js - the plots of one allocator over time: bytes, and fragmentation beneath them.

/** @import { Range, State } from '../../base/types.js' */
/** @import { Mark, PlotPosition } from '../../widgets/plot.js' */
/** @import { Allocator, Change, Curve } from './types.js' */
import { getJson } from '../../base/api.js';
import { roundTime } from '../../base/query.js';
import { scopeParams, updateState } from '../../base/url.js';
import { legend } from '../../widgets/chart.js';
import { bucketAt, BUCKETS, curveArea, curveLine, paddedRange } from '../../widgets/curves.js';
import { card, fill, h, heading, segmented } from '../../widgets/dom.js';
import { count, instant, percent, shorten, units } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { Plot } from '../../widgets/plot.js';
import { Zoom, ZOOM_HELP } from '../../widgets/plot_zoom.js';

const ACTIONS = { allocate: 'Allocated', free: 'Freed', fail: 'Out of memory, asking for' };
const ACTION_COLORS = { allocate: 'compute', free: 'copy', fail: 'sync' };

/** @type {Record<string, {title: string, reserved: string, fragmentation: string}>} */
export const RUNTIME_TERMS = {
  xla: {
    title: 'Fragmentation',
    reserved: 'Set aside for the temporaries of running programs. It counts as in use, on top of what is allocated.',
    fragmentation: 'The share of free memory that lies outside the largest free block, as the allocator states it.',
  },
  pytorch: {
    title: 'Fragmentation, at most',
    reserved: 'All that PyTorch’s cache has taken from the device, allocated or not.',
    fragmentation:
      'The share of reserved memory that is not allocated. It is an upper bound: whole free blocks count too, and ' +
      'can be used again.',
  },
};

const bytes = units.bytes.short;

export class MemoryCurve {
  /** @type {Curve | null} */ #curve = null;
  /** @type {State} */ #state = {};
  #tools = h('div', { class: 'toolbar over-plot' });
  #legend = h('div');
  #lower = h('div', { hidden: true });
  #allocator;
  #bytesPlot;
  #sharePlot;

  /** @param {Allocator} allocator @param {Range} window @param {AbortSignal} signal */
  constructor(allocator, window, signal) {
    this.#allocator = allocator;
    /** @param {Range} range @param {AbortSignal} current */
    const load = async (range, current) => {
      const params = { ...scopeParams(), ...range, allocator: allocator.id, buckets: BUCKETS };
      const reply = await getJson('memory_curve', params, current);
      this.#curve = reply.unavailable ? null : reply;
    };
    this.zoom = new Zoom(paddedRange(allocator, window), () => this.#draw(), load, signal);
    const options = {
      describe: (/** @type {PlotPosition} */ spot) => this.#describe(spot),
      open: (/** @type {PlotPosition} */ { x, data }) =>
        updateState({ at_ns: data?.time_ns ?? roundTime(x), since_ns: null, event: data?.event }),
      zoom: this.zoom.set,
    };
    this.#bytesPlot = new Plot({ ...options, label: 'Memory over time', height: 230 });
    this.#sharePlot = new Plot({ ...options, label: 'Fragmentation over time', height: 100 });
    const { title, fragmentation } = RUNTIME_TERMS[allocator.runtime];
    fill(this.#lower, heading(title, fragmentation), this.#sharePlot.element);
    this.element = card(this.#tools, this.#bytesPlot.element, this.#lower);
  }

  /** The scale of the y axis. A growing curve is fitted by default, because a leak is often too slow to see from 0. */
  get #scale() {
    return this.#state.scale ?? (this.#allocator.growth.trend === 'growing' ? 'fit' : 'zero');
  }

  /**
   * Takes the scale and the chosen time from the URL.
   * @param {State} state
   */
  choose(state) {
    this.#state = state;
    this.#draw();
  }

  /** @param {PlotPosition} spot */
  #describe({ x, data }) {
    const curve = this.#curve;
    const at = curve ? bucketAt(curve, x) : -1;
    const { from, to } = this.zoom.axis;
    if (data) {
      const change = /** @type {Change} */ (data);
      return [
        h('b', {}, `${ACTIONS[change.action]} ${change.size_bytes === null ? 'a block' : bytes(change.size_bytes)}`),
        change.name && h('div', {}, shorten(change.name, 200)),
        h('small', {}, `${bytes(change.in_use_bytes)} in use at ${instant(change.time_ns, (to - from) / BUCKETS)}`),
      ];
    }
    if (!curve || at < 0) return 'Nothing was recorded before this.';
    const within = curve.counts[at] > 1 && x - curve.times_ns[at] < (2 * (to - from)) / BUCKETS;
    /** @param {string} label @param {Curve['reserved_bytes']} values @param {(value: number) => string} text */
    const line = (label, values, text) => {
      if (!values) return null;
      const [low, high] = (within ? [values.min, values.max] : [values.last, values.last]).map((all) => text(all[at]));
      return h('div', {}, `${label}: ${low === high ? low : `${low} to ${high}`}`);
    };
    return [
      h('b', {}, instant(x, (to - from) / BUCKETS)),
      line('In use', curve.in_use_bytes, bytes),
      line('Reserved', curve.reserved_bytes, bytes),
      line(RUNTIME_TERMS[this.#allocator.runtime].title, curve.fragmentation, percent),
      h('small', {}, `${within ? `${count(curve.counts[at])} events here. ` : ''}Click to list what is alive.`),
    ];
  }

  /** @param {Curve} curve */
  #bytesAxis({ in_use_bytes: inUse, reserved_bytes: reserved }) {
    const [least, most] = [Math.min(...inUse.min), Math.max(...inUse.max)];
    const room = Math.max(most - least, 64) * 0.12;
    if (this.#scale === 'fit') return { from: Math.max(0, least - room), to: most + room, unit: units.bytes };
    const capacity = this.#scale === 'capacity' ? (this.#allocator.capacity_bytes ?? 0) : 0;
    return { from: 0, to: Math.max(most, capacity, ...(reserved?.max ?? []), 4) * 1.12, unit: units.bytes };
  }

  /** @returns {Mark[]} */
  #chosenRule() {
    const x = Number(this.#state.at_ns);
    return Number.isFinite(x) ? [{ type: 'rule', x, color: 'text' }] : [];
  }

  /** @param {Curve} curve @param {boolean} hasReserve @returns {Mark[]} */
  #bytesMarks(curve, hasReserve) {
    const { runtime, peak, capacity_bytes: capacity, failures } = this.#allocator;
    const x = this.zoom.axis;
    /** @type {Mark[]} */
    const marks = [];
    if (hasReserve && curve.reserved_bytes) {
      const values = runtime === 'xla' ? curve.in_use_bytes : curve.reserved_bytes;
      marks.push(
        curveLine(curve, values, 'max', x, { color: 'launch', filled: true, faint: true }),
        curveLine(curve, values, 'max', x, { color: 'launch' }),
        curveLine(curve, curve.allocated_bytes, 'max', x, { color: 'surface', filled: true }),
      );
    }
    marks.push(...curveArea(curve, curve.allocated_bytes, x, 'compute'));
    if (capacity !== null && capacity <= this.#bytesAxis(curve).to)
      marks.push({ type: 'rule', y: capacity, color: 'sync', dashed: true, label: `Capacity ${bytes(capacity)}` });
    marks.push({ type: 'rule', x: peak.time_ns, color: 'muted', dashed: true, label: 'Peak' }, ...this.#chosenRule());
    for (const [at, { time_ns: time }] of failures.entries())
      marks.push({ type: 'rule', x: time, color: 'sync', label: at === 0 ? 'Out of memory' : undefined });
    const items = (curve.events ?? failures).map((change) => ({
      x: change.time_ns,
      y: change.in_use_bytes,
      radius: change.action === 'fail' ? 5 : 3,
      color: ACTION_COLORS[change.action],
      chosen: change.event !== null && change.event === this.#state.event,
      data: change,
    }));
    return [...marks, { type: 'points', items }];
  }

  /** @param {boolean} hasReserve */
  #drawTools(hasReserve) {
    const { id, runtime, capacity_bytes: capacity } = this.#allocator;
    /** @type {[string, string, string][]} */
    const scales = [
      ['zero', 'From 0', 'From nothing to the most that is in view'],
      ['fit', 'Fit', 'Only the range of what is in use here, so that small allocations show'],
      ['capacity', 'Capacity', 'Up to all that the allocator may use'],
    ];
    const series = [
      { label: 'Allocated', color: 'compute', tip: 'Where a pixel holds many events, the outline is their highest.' },
      ...(hasReserve ? [{ label: 'Reserved', color: 'launch', tip: RUNTIME_TERMS[runtime].reserved }] : []),
    ];
    fill(this.#legend, legend(series));
    const focused = [...this.#tools.querySelectorAll('button')].findIndex((each) => each === document.activeElement);
    fill(
      this.#tools,
      heading('Over time', `${ZOOM_HELP} Close up, each allocation and free is a dot.`),
      this.#legend,
      h('span', { class: 'tally' }),
      this.zoom.resetButton,
      segmented('Scale', scales.slice(0, capacity === null ? 2 : 3), this.#scale, (scale) =>
        updateState({ scale }, { replace: true }),
      ),
      pageLink({ ...this.zoom.timelineParams, pin: id }, 'On the timeline'),
    );
    this.#tools.querySelectorAll('button')[focused]?.focus();
  }

  #draw() {
    const curve = this.#curve;
    const x = this.zoom.axis;
    const hasReserve = Boolean(curve?.reserved_bytes?.max.some((value) => value > 0));
    this.#drawTools(hasReserve);
    if (!curve) {
      for (const plot of [this.#bytesPlot, this.#sharePlot])
        plot.show({ x, y: { from: 0, to: 0, unit: units.count }, marks: [] });
      return;
    }
    this.#bytesPlot.show({ x, y: this.#bytesAxis(curve), marks: this.#bytesMarks(curve, hasReserve) });
    this.#lower.hidden = !curve.fragmentation;
    if (!curve.fragmentation) return;
    const marks = [...curveArea(curve, curve.fragmentation, x, 'other'), ...this.#chosenRule()];
    this.#sharePlot.show({ x, y: { from: 0, to: 1, unit: units.share }, marks });
  }
}
