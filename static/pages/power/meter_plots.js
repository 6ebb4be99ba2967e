// meter_plots.js - the plots of one meter over time: power, temperature and clock.

/** @import { Range } from '../../base/types.js' */
/** @import { Unit } from '../../widgets/format.js' */
/** @import { Mark } from '../../widgets/plot.js' */
/** @import { Curve, Meter } from './types.js' */
import { getJson } from '../../base/api.js';
import { currentState } from '../../base/url.js';
import { legend } from '../../widgets/chart.js';
import { bucketAt, BUCKETS, curveLine, curveSegments } from '../../widgets/curves.js';
import { card, fill, h, heading } from '../../widgets/dom.js';
import { instant } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { Plot } from '../../widgets/plot.js';
import { Zoom, ZOOM_HELP } from '../../widgets/plot_zoom.js';
import { celsius, megahertz, watts } from './units.js';

/** @type {{title: string, unit: Unit, height: number, lines: [key: string, label: string, color: string][]}[]} */
const PLOTS = [
  { title: 'Power', unit: watts, height: 140, lines: [['power', 'Power', 'compute']] },
  {
    title: 'Temperature',
    unit: celsius,
    height: 100,
    lines: [
      ['temperature', 'Temperature', 'compute'],
      ['memory_temperature', 'Memory temperature', 'copy'],
    ],
  },
  {
    title: 'Clock',
    unit: megahertz,
    height: 100,
    lines: [
      ['clock', 'Clock', 'compute'],
      ['memory_clock', 'Memory clock', 'copy'],
    ],
  },
];

/** @param {Meter} meter @param {Record<string, any>} tracks @param {Range} range @param {AbortSignal} signal */
export function meterPlots(meter, tracks, range, signal) {
  /** @type {Record<string, Curve>} */
  let curves = {};
  const shown = PLOTS.map((plot) => ({ ...plot, lines: plot.lines.filter(([key]) => tracks[key]) })).filter(
    ({ lines }) => lines.length > 0,
  );
  const keys = [...shown.flatMap(({ lines }) => lines.map(([key]) => key)), ...(tracks.throttled ? ['throttled'] : [])];
  const link = h('span');
  /** @param {number} from @param {number} to @returns {Mark} */
  const throttled = (from, to) => {
    const { times_ns: times = [], values } = curves.throttled ?? {};
    const items = times.flatMap((x, at) =>
      values.max[at] ? [{ x, x2: times[at + 1] ?? zoom.axis.to, y: from, y2: to, color: 'warning', faint: true }] : [],
    );
    const joined = items.slice(0, 1);
    for (const box of items.slice(1)) {
      const before = joined[joined.length - 1];
      if (before.x2 === box.x) before.x2 = box.x2;
      else joined.push(box);
    }
    return { type: 'boxes', items: joined };
  };
  const draw = () => {
    fill(link, pageLink(zoom.timelineParams, 'On the timeline'));
    for (const { unit, lines, plot } of plots) {
      const known = lines.filter(([key]) => curves[key]);
      /** @param {'min' | 'max'} side */
      const all = (side) => known.flatMap(([key]) => curves[key].values[side].filter((value) => value !== null));
      const limit = unit === watts ? (meter.limit_w ?? 0) : 0;
      const most = Math.max(...all('max'), limit, 1);
      const from = unit === celsius ? Math.min(...all('min'), most) - 2 : 0;
      const to = most + (most - from) * 0.08;
      const marks = [throttled(from, to)];
      for (const [key, , color] of known)
        for (const { buckets, values, axis } of curveSegments(curves[key], zoom.axis)) {
          marks.push(curveLine(buckets, values, 'max', axis, { color }));
          if (buckets.counts.some((number) => number > 1))
            marks.push(curveLine(buckets, values, 'min', axis, { color, faint: true }));
        }
      if (limit) marks.push({ type: 'rule', y: limit, color: 'muted', dashed: true, label: 'Limit' });
      plot.show({ x: zoom.axis, y: { from, to, unit }, marks });
    }
  };
  /** @param {Range} part @param {AbortSignal} current */
  const load = async (part, current) => {
    const { session } = currentState();
    const replies = keys.map((key) =>
      getJson('counter_curve', { session, ...part, track: tracks[key], buckets: BUCKETS }, current),
    );
    curves = Object.fromEntries((await Promise.all(replies)).map((curve, at) => [keys[at], curve]));
  };
  const zoom = new Zoom(range, draw, load, signal);
  /** @param {string} key @param {number} x */
  const valueAt = (key, x) => (curves[key] ? (curves[key].values.last[bucketAt(curves[key], x)] ?? null) : null);
  /** @param {{x: number}} spot */
  const describe = ({ x }) => [
    h('b', {}, instant(x, (zoom.axis.to - zoom.axis.from) / BUCKETS)),
    ...shown.flatMap(({ unit, lines }) =>
      lines.map(([key, label]) => {
        const value = valueAt(key, x);
        return h('div', {}, `${label}: ${value === null ? 'no reading' : unit.exact(value)}`);
      }),
    ),
    Boolean(valueAt('throttled', x)) && h('div', {}, 'Throttled'),
  ];
  const plots = shown.map((each) => ({
    ...each,
    plot: new Plot({ label: `${each.title} over time`, height: each.height, zoom: zoom.set, describe }),
  }));
  const marked = [
    ...(keys.some((key) => key.startsWith('memory'))
      ? [{ label: 'Memory', color: 'copy', tip: 'Of its memory.' }]
      : []),
    ...(tracks.throttled ? [{ label: 'Throttled', color: 'warning', tip: 'Its clock was held back.' }] : []),
  ];
  const toolbar = h(
    'div',
    { class: 'toolbar over-plot' },
    heading('Over time', `A reading holds until the next. ${ZOOM_HELP}`),
    h('b', { class: 'cut' }, [meter.name, meter.model].filter(Boolean).join(' · ')),
    legend(marked),
    h('span', { class: 'tally' }),
    zoom.resetButton,
    link,
  );
  const body = plots.flatMap(({ title, plot }) => [heading(title, null), plot.element]);
  return { zoom, element: plots.length > 0 && card(toolbar, body) };
}
