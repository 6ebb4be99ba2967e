// roofline_chart.js - computes the marks of the roofline plot: roofs, ridge points, and points for ops, steps and the
// whole run.

/** @import { Mark, PlotData, Point } from '../../widgets/plot.js' */
/** @import { Ceilings } from '../ceilings/types.js' */
/** @import { AxisRange, Roofline, RooflineRow } from './types.js' */
import { units } from '../../widgets/format.js';
import { familyOf, INTENSITY } from './op_labels.js';

/** @typedef {'hbm' | 'vmem' | 'cmem'} Level */

/** Intensities outside this range do not widen the x axis. Such ops are drawn at its left or right edge. */
const [LEAST_INTENSITY, GREATEST_INTENSITY] = [0.03, 30_000];
const MAX_DECADES = 9;
const [LEAST_RADIUS, GREATEST_RADIUS] = [2.5, 15];
/** The share of the plot's width that a roof's label takes. */
const LABEL_SHARE = 0.17;

/** @param {number[]} values @param {(a: number, b: number) => number} pick @param {number} first */
const extreme = (values, pick, first) => values.reduce((a, b) => pick(a, b), first);

/**
 * Returns the datasheet's roof and the measured roof. An override replaces the datasheet's value.
 * @param {Ceilings} ceilings @param {string[]} types Data types, with the main type first. @param {Level} level
 */
function roofsOf({ figures }, types, level) {
  const find = (/** @type {string} */ key) => figures.find((figure) => figure.key === key);
  const memories = (level === 'hbm' ? ['hbm'] : [`${level}_read`, `${level}_write`]).map(find);
  return /** @type {const} */ (['datasheet', 'measured']).map((kind) => ({
    kind,
    memory: level === 'hbm' ? 'memory' : level.toUpperCase(),
    bandwidth: memories.reduce((sum, figure) => sum + (figure?.[kind] ?? 0), 0),
    peaks: types.flatMap((key) => {
      const figure = find(key);
      return figure?.[kind] ? { title: figure.title, rate: figure[kind], isMain: key === types[0] } : [];
    }),
  }));
}

/** @param {number} x @param {number} y @param {string} label @returns {Mark} */
const caption = (x, y, label) => ({ type: 'line', xs: [x], ys: [y], color: 'muted', label });

/** @param {ReturnType<typeof roofsOf>[number]} roof @param {AxisRange} x @param {AxisRange} y @param {number} order
 * @param {ReturnType<typeof roofsOf>[number]} other Lends its bandwidth if `roof` has none. @returns {Mark[]} */
function roofMarks({ kind, memory, bandwidth, peaks }, x, y, order, other) {
  const dashed = kind === 'measured';
  const prefix = dashed ? 'measured ' : '';
  const lineOfText = (y.to / y.from) ** 0.075;
  /** @type {Mark[]} */
  const marks = [];
  if (bandwidth > 0) {
    const end = peaks.length > 0 ? Math.max(...peaks.map(({ rate }) => rate)) / bandwidth : x.to;
    marks.push({ type: 'line', xs: [x.from, end], ys: [x.from * bandwidth, end * bandwidth], color: 'text', dashed });
    const step = (x.to / x.from) ** LABEL_SHARE;
    const at = Math.max(x.from * step ** 0.3, y.from / bandwidth) * step ** order;
    const label = `${prefix}${memory} ${units.byteRate.short(bandwidth)}`;
    const height = dashed ? (at * bandwidth) / lineOfText : Math.min(at * step ** 0.8, end) * bandwidth;
    if (at < end) marks.push(caption(at, height, label));
  }
  for (const { title, rate, isMain } of peaks) {
    const ridge = bandwidth + other.bandwidth > 0 ? rate / (bandwidth || other.bandwidth) : x.from;
    const color = isMain ? 'text' : 'muted';
    const label = `${prefix}${title} ${units.flopRate.short(rate)}`;
    marks.push({ type: 'line', xs: [ridge, x.to], ys: [rate, rate], color, dashed });
    // A measured peak usually lies just under the datasheet's, so its label goes beneath the line. The label of a peak
    // that is well above the datasheet's stays on top.
    const isBelow = order > 0 && rate < 1.5 * (other.peaks.find((peak) => peak.title === title)?.rate ?? Infinity);
    marks.push(caption(x.to, isBelow ? rate / lineOfText : rate, label));
    if (bandwidth === 0 || ridge < x.from || ridge > x.to) continue;
    const data = { ridge: `${prefix}${title}`, intensity: ridge };
    marks.push({ type: 'points', items: [{ x: ridge, y: rate, radius: 3, color, data }] });
    if (order === 0) marks.push(caption(ridge, rate, `ridge ${INTENSITY.short(ridge)}`));
  }
  return marks;
}

/** The links that bound copies and collectives: the bound, the keys of its ceilings, and a title. */
const LINKS = [
  { bound: 'host_transfer', keys: ['host_to_device', 'device_to_host'], title: 'host link', color: 'copy' },
  { bound: 'communication', keys: ['interconnect'], title: 'interconnect', color: 'communication' },
  { bound: 'communication', keys: ['dcn'], title: 'network', color: 'communication' },
];

/**
 * Returns the bandwidth of each link that bounds a noticeable op.
 * @param {Ceilings} ceilings @param {RooflineRow[]} rows
 */
function linkRoofs({ figures }, rows) {
  const longest = rows.reduce((most, row) => Math.max(most, row.time_ns), 0);
  const rated = rows.filter((row) => row.ideal_ns != null && row.time_ns >= longest / 1000);
  return LINKS.flatMap((link) => {
    const rates = figures.filter(({ key }) => link.keys.includes(key)).map(({ value }) => value);
    const isUsed = rates.length > 0 && rated.some(({ bound }) => bound === link.bound);
    return isUsed ? { ...link, bandwidth: Math.max(...rates) } : [];
  });
}

/**
 * Returns an op's intensity and rates, or null if they are not known.
 * @param {RooflineRow} row @param {Level} level
 */
function placeOf(row, level) {
  const [flops, bytes] = [row.flops ?? 0, row[`${level}_bytes`]];
  const seconds = row.time_ns / 1e9;
  if (bytes == null || row.hbm_bytes_per_s == null || (flops === 0 && bytes === 0)) return null;
  // A transfer is placed by what crosses its link, so that its distance from that link's slope is its share of the roof.
  const sent = level === 'hbm' && (row.bound === 'communication' ? row.link_bytes : row.host_bytes);
  if (sent) return { intensity: 0, flopRate: 0, byteRate: sent / seconds, time: row.time_ns };
  return { intensity: flops / bytes, flopRate: flops / seconds, byteRate: bytes / seconds, time: row.time_ns };
}

/**
 * @param {Roofline & {ceilings: Ceilings}} reply @param {RooflineRow[]} rows The rows that pass the filters.
 * @param {{level: Level, zoom: AxisRange | null, isChosen: (row: RooflineRow) => boolean}} options @returns {PlotData}
 */
export function rooflinePlotData(reply, rows, { level, zoom, isChosen }) {
  const types = [...new Set([reply.ceilings.data_type, ...reply.rows.flatMap(({ roof }) => roof ?? [])])];
  const roofs = roofsOf(reply.ceilings, types, level);
  const ridges = roofs.flatMap(({ peaks, bandwidth }) => (bandwidth ? peaks.map(({ rate }) => rate / bandwidth) : []));
  // The axes are sized for all ops, so that the axes do not move when the filters change.
  const places = reply.rows.flatMap((row) => placeOf(row, level) ?? []);
  // Ops that take almost no time do not stretch the axes, and are drawn at the edges.
  const longest = places.reduce((most, { time }) => Math.max(most, time), 0);
  const significant = places.filter(({ time }) => time >= longest / 100);
  const isInside = (/** @type {number} */ value) => value >= LEAST_INTENSITY && value <= GREATEST_INTENSITY;
  const known = significant.map(({ intensity }) => intensity).filter(isInside);
  const least = extreme([...known, ...ridges.map((ridge) => ridge / 10)], Math.min, 1) / 2.5;
  const most = extreme([...known, ...ridges.map((ridge) => ridge * 20)], Math.max, 10) * 2.5;
  const x = zoom ?? { from: least / 1.6, to: most * 1.2 };

  /**
   * Returns the point at which to draw an op. An op left of the axis slides along the bandwidth slope, which keeps its
   * distance from the roof.
   * @param {{intensity: number, flopRate: number, byteRate: number}} place
   */
  const spot = ({ intensity, flopRate, byteRate }) =>
    intensity < least ? { x: least, y: least * byteRate } : { x: Math.min(intensity, most), y: flopRate };
  const totals = [...reply.steps.map((step) => ({ step, ...step })), { run: true, ...reply.utilization }].flatMap(
    ({ intensity, flops_per_s: flopRate, hbm_bytes_per_s: byteRate, ...data }) =>
      level === 'hbm' && intensity != null && flopRate != null && byteRate
        ? { ...spot({ intensity, flopRate, byteRate }), data }
        : [],
  );
  const rates = [...places.map(spot), ...totals].map((point) => point.y);
  const lows = [...significant.map(spot), ...totals].map((point) => point.y);
  const links = level === 'hbm' ? linkRoofs(reply.ceilings, reply.rows) : [];
  lows.push(...links.map(({ bandwidth }) => least * bandwidth));
  const peaks = roofs.flatMap((roof) => roof.peaks.map(({ rate }) => rate));
  const top = extreme([...rates, ...peaks], Math.max, 1) * 5;
  const y = { from: Math.max(extreme(lows, Math.min, top / 100) / 4, top / 10 ** MAX_DECADES), to: top };

  /** @type {Point[]} */
  const points = rows.flatMap((row) => {
    const place = placeOf(row, level);
    if (!place) return [];
    const radius = Math.max(LEAST_RADIUS, GREATEST_RADIUS * Math.sqrt(row.time_ns / longest));
    const at = spot(place);
    const { color } = familyOf(row);
    return { x: at.x, y: Math.max(at.y, y.from), radius, color, chosen: isChosen(row), data: { row } };
  });
  points.sort((a, b) => Number(a.chosen) - Number(b.chosen) || b.radius - a.radius);
  const run = totals.find(({ data }) => 'run' in data);
  const rings = totals.map((whole) => ({
    ...whole,
    y: Math.max(whole.y, y.from),
    hollow: true,
    ...(whole === run ? { radius: 7, color: 'text' } : { radius: 3, color: 'muted' }),
  }));
  /** @type {Mark[]} */
  const marks = [
    ...roofs.flatMap((roof, order) => roofMarks(roof, x, y, roofs[0].bandwidth ? order : 0, roofs[1 - order])),
    { type: 'points', items: points },
    { type: 'points', items: rings },
  ];
  const cache = level === 'hbm' && reply.ceilings.figures.find(({ key }) => key === 'cache')?.value;
  if (cache && reply.ceilings.flops_per_s) {
    const end = reply.ceilings.flops_per_s / cache;
    marks.unshift({ type: 'line', xs: [x.from, end], ys: [x.from * cache, end * cache], color: 'other', dashed: true });
    marks.push(caption(end / (x.to / x.from) ** 0.16, end * cache, `cache ${units.byteRate.short(cache)}`));
  }
  for (const { title, color, bandwidth } of x.from < least ? links : []) {
    const end = least * (x.to / x.from) ** LABEL_SHARE;
    marks.unshift({ type: 'line', xs: [x.from, end], ys: [x.from * bandwidth, end * bandwidth], color });
    marks.push(caption(end, end * bandwidth, `${title} ${units.byteRate.short(bandwidth)}`));
  }
  if (points.some((point) => point.x === least)) {
    marks.unshift({
      type: 'rule',
      x: least,
      color: 'line',
      dashed: true,
      label: 'few or no FLOPs: placed by bandwidth',
    });
  }
  if (points.some((point) => point.x === most)) {
    marks.unshift({ type: 'rule', x: most, color: 'line', dashed: true, label: 'few or no bytes' });
  }
  if (run && run.x >= x.from && run.x <= x.to) {
    marks.push(caption(run.x * (x.to / x.from) ** 0.008, Math.max(run.y, y.from), 'Whole run'));
  }
  const memory = level === 'hbm' ? 'main memory' : level.toUpperCase();
  return {
    x: { ...x, log: true, unit: INTENSITY, title: `Intensity: FLOPs for each byte of ${memory}` },
    y: { ...y, log: true, unit: units.number, title: 'FLOP/s of one device' },
    marks,
  };
}
