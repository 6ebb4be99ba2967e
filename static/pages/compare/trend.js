// trend.js - the Trend page: step time, busy share and memory over a series of sessions, and where they shift.
// URL state: series, last, min_change, from and to (numbers of captures), sort and q.

/** @import { Page, Params, State } from '../../base/types.js' */
/** @import { Unit } from '../../widgets/format.js' */
/** @import { Mark, PlotData } from '../../widgets/plot.js' */
/** @import { Column } from '../../widgets/table.js' */
import { getJson } from '../../base/api.js';
import { queryString } from '../../base/query.js';
import { markerParams, navigate, recordState, updateState } from '../../base/url.js';
import { ROW_LIMIT } from '../../widgets/columns.js';
import { card, fill, h, heading, notes, notice } from '../../widgets/dom.js';
import { count, plural, shareChange, units } from '../../widgets/format.js';
import { Plot } from '../../widgets/plot.js';
import { selectBox } from '../../widgets/select.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { toolbar } from './controls.js';

/**
 * @typedef {'step_mean_ns' | 'busy_share' | 'peak_bytes' | 'planned_bytes'} Key
 * @typedef {{key: Key, title: string, tip: string, unit: Unit, color: string, view: string, missing: string}} Measure
 * @typedef {Record<Key, number | null> & {number: number, name: string, session: string | null, status: string,
 *   recorded: number | null, modified: number, remark: string | null, peak_is_lower_bound: number | null}} Capture
 * @typedef {{measure: Key, number: number, name: string, previous_number: number, before: number, after: number,
 *   change_share: number | null, is_gradual: boolean, link: Params}} Shift
 * @typedef {{rows: Capture[], shifts: Shift[], levels: {measure: Key, first: number, last: number, median: number}[],
 *   series: string, choices: {name: string, count: number}[], min_change_share: number, notes: string[],
 *   unavailable?: string}} Trend
 */

/** @type {Measure[]} */
const MEASURES = [
  {
    key: 'step_mean_ns',
    title: 'Step time',
    tip: 'The mean of all steps, as on the overview.',
    unit: units.time,
    color: 'compute',
    view: 'overview',
    missing: 'No step was found.',
  },
  {
    key: 'busy_share',
    title: 'Devices busy',
    tip: 'The share of the time at work in which a device ran something, as on the overview.',
    unit: units.share,
    color: 'copy',
    view: 'overview',
    missing: 'No op or kernel was recorded.',
  },
  {
    key: 'peak_bytes',
    title: 'Peak memory',
    tip: 'The peak of the fullest device’s allocator. With ≥, it leaves out what was allocated before recording.',
    unit: units.bytes,
    color: 'launch',
    view: 'memory_profile',
    missing: 'No allocation was recorded.',
  },
  {
    key: 'planned_bytes',
    title: 'Planned memory',
    tip: 'The peak in the compiler’s plan for the program that ran longest.',
    unit: units.bytes,
    color: 'launch',
    view: 'memory_viewer',
    missing: 'No compiled program was recorded.',
  },
];

/** @type {Record<string, string>} */
const STATUSES = {
  no_steps: 'No steps',
  undated: 'Undated',
  partial: 'Partial',
  unreadable: 'Unreadable',
  no_memory: 'Too large',
};
const LEAST_CHANGES = [0.5, 1, 2, 5, 10, 25];
const PLOT_PX = 140;

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

/** @param {Capture} capture */
const dateOf = ({ recorded, modified }) => dates.format((recorded ?? modified) * 1000);
/** @param {Shift} shift */
const measureOf = (shift) => MEASURES.find(({ key }) => key === shift.measure) ?? MEASURES[0];
/** @param {Shift} shift */
const placeOf = (shift) => (shift.previous_number + shift.number) / 2;
/** @param {Shift} shift */
const changeText = ({ change_share: share, is_gradual: isGradual }) =>
  `${share == null ? 'from 0' : shareChange.short(share)}${isGradual ? ', gradually' : ''}`;
/**
 * Returns the address of a page of another session, whose steps are marked as in the trend.
 * @param {Params} params
 */
const addressOf = (params) => `?${queryString({ ...params, ...markerParams() })}`;
/** @param {Capture} capture @param {string} view */
const openCapture = ({ session }, view) => session && navigate(addressOf({ session, view }));
/** @param {Key} key @param {Capture} capture */
const isLowerBound = (key, capture) => key === 'peak_bytes' && Boolean(capture.peak_is_lower_bound);

/**
 * Returns the top of the y axis. The axis starts at 0, so that a change looks as large as it is. A single stall must
 * not flatten the plot, so values far above the medians are drawn at the edge.
 * @param {Trend} trend @param {Measure} measure */
function axisTop({ rows, levels }, { key, unit }) {
  const highest = Math.max(0, ...rows.map((row) => row[key] ?? 0));
  const level = Math.max(0, ...levels.flatMap(({ measure, median }) => (measure === key ? median : [])));
  const shown = level > 0 && unit !== units.share ? Math.min(highest, 3 * level) : highest;
  return shown || 1;
}

/** @param {Trend} trend @param {Measure} measure @param {{from: number, to: number}} range @returns {PlotData} */
function plotData(trend, measure, range) {
  const { key, unit, color } = measure;
  const ceiling = axisTop(trend, measure);
  const top = ceiling * 1.18;
  const radius = range.to - range.from > 200 ? 2.5 : 3.5;
  const gaps = trend.rows
    .filter((row) => row[key] == null)
    .map(({ number }) => ({ x: number - 0.5, x2: number + 0.5, y: 0, y2: top, color: 'unrecorded', faint: true }));
  const points = trend.rows.flatMap((row) => {
    const value = row[key];
    if (value == null || row.number < range.from || row.number > range.to) return [];
    const isOff = value > ceiling;
    return {
      x: row.number,
      y: isOff ? ceiling * 1.1 : value,
      radius,
      color: isOff ? 'warning' : color,
      hollow: row.status === 'partial' || row.status === 'undated' || isLowerBound(key, row),
    };
  });
  /** @type {Mark[]} */
  const levels = trend.levels
    .filter((level) => level.measure === key)
    .map(({ first, last, median }) => ({ type: 'line', xs: [first - 0.4, last + 0.4], ys: [median, median], color }));
  /** @type {Mark[]} */
  const shifts = trend.shifts
    .filter((shift) => shift.measure === key)
    .map((shift) => ({ type: 'rule', x: placeOf(shift), color: 'warning', dashed: true, label: changeText(shift) }));
  return {
    x: { ...range, unit: units.count, leastStep: 1 },
    y: { from: 0, to: top, unit },
    marks: [{ type: 'boxes', items: gaps }, ...levels, ...shifts, { type: 'points', items: points }],
  };
}

/** @param {Trend} trend @param {State} state */
function shownRange({ rows }, state) {
  const [from, to] = [Math.max(0.5, Number(state.from)), Math.min(rows.length + 0.5, Number(state.to))];
  return to - from >= 1 ? { from, to } : { from: 0.5, to: rows.length + 0.5 };
}

/** @param {Trend} trend @param {Measure} measure */
function plotOf({ rows, shifts }, measure) {
  const captureAt = (/** @type {number} */ x) => rows[Math.min(rows.length, Math.max(1, Math.round(x))) - 1];
  const shiftAt = (/** @type {number} */ x) =>
    shifts.find((shift) => shift.measure === measure.key && x % 1 !== 0 && Math.abs(placeOf(shift) - x) < 0.2);
  return new Plot({
    label: `${measure.title} of each capture`,
    height: PLOT_PX,
    describe: ({ x }) => {
      const [shift, capture] = [shiftAt(x), captureAt(x)];
      if (shift) {
        const text = `${measure.unit.short(shift.before)} to ${measure.unit.short(shift.after)}. Click to compare.`;
        return [h('b', {}, `${measure.title} ${changeText(shift)}`), h('div', {}, text)];
      }
      const value = capture[measure.key];
      const lines = [
        dateOf(capture),
        value != null &&
          `${measure.title}: ${isLowerBound(measure.key, capture) ? '≥ ' : ''}${measure.unit.short(value)}`,
        capture.remark ?? (value == null && measure.missing),
      ];
      return [h('b', {}, capture.name), ...lines.map((line) => line && h('div', {}, line))];
    },
    open: ({ x }) => {
      const shift = shiftAt(x);
      return shift ? navigate(addressOf(shift.link)) : openCapture(captureAt(x), measure.view);
    },
    zoom: (range) => updateState({ from: range?.from.toFixed(1), to: range?.to.toFixed(1) }, { replace: true }),
  });
}

/** @param {Trend} trend */
function shiftTable({ shifts, min_change_share: least, notes: remarks }) {
  const title = heading(
    shifts.length > 0 ? plural(shifts.length, 'shift') : 'No shift found',
    `Lasting changes of at least ${count(100 * least)}% that the noise between captures does not explain.`,
  );
  if (shifts.length === 0) {
    return [title, ...notes(remarks.length > 0 ? remarks : ['Nothing moved by more than the noise between captures.'])];
  }
  /** @param {'before' | 'after'} key @param {string} name @returns {Column<Shift>} */
  const level = (key, name) => ({
    key,
    title: name,
    tip: 'The median of the captures on that level.',
    unit: units.number,
    cell: (shift) => measureOf(shift).unit.short(shift[key]),
  });
  /** @type {Column<Shift>[]} */
  const columns = [
    { key: 'measure', title: 'Figure', tip: 'What shifted.', width: 140, cell: (shift) => measureOf(shift).title },
    { key: 'number', title: 'At', tip: 'The place of that capture in the series.', unit: units.count, width: 56 },
    { key: 'name', title: 'First capture after it', tip: 'The first one on the new level.', width: 220, grow: 1 },
    level('before', 'Before'),
    level('after', 'After'),
    { key: 'change_share', title: 'Change', tip: 'As a share of the level before.', unit: shareChange },
    {
      key: 'is_gradual',
      title: 'How',
      tip: 'A gradual change crept in, so no single capture is to blame.',
      width: 84,
      value: (shift) => (shift.is_gradual ? 'gradually' : 'at once'),
    },
    {
      key: 'link',
      title: 'Why',
      tip: 'Compares a typical capture from just before with one from just after.',
      width: 100,
      graphic: true,
      cell: ({ link }) => h('a', { href: addressOf(link) }, 'Compare'),
    },
  ];
  const onOpen = (/** @type {Shift} */ { link }) => navigate(addressOf(link));
  const options = { name: 'shifts', columns, rows: shifts, maxRows: 6, small: true, tools: [title], onOpen };
  return [new Table(options).element, ...notes(remarks)];
}

/** @param {Capture[]} rows */
function captureTable(rows) {
  /** @type {Column<Capture>[]} */
  const columns = [
    { key: 'number', title: 'No.', tip: 'Its place in the series and in the plots.', unit: units.count, width: 56 },
    { key: 'name', title: 'Capture', tip: 'Click one for its overview.', width: 220, grow: 1 },
    {
      key: 'recorded',
      title: 'Recorded',
      tip: 'By its own clock, or else when its file was written.',
      unit: units.count,
      width: 190,
      value: (row) => row.recorded ?? row.modified,
      cell: dateOf,
    },
    { key: 'step_count', title: 'Steps', tip: 'All that were found.', unit: units.count, width: 60 },
    ...MEASURES.map(({ key, title, tip, unit, missing }) => ({
      key,
      title,
      tip,
      unit,
      missing,
      width: 130,
      cell: (/** @type {Capture} */ row) => [isLowerBound(key, row) && '≥ ', figure(row[key], unit, missing)],
    })),
    {
      key: 'status',
      title: 'Gap',
      tip: 'Why figures are missing or doubtful.',
      width: 160,
      grow: 1,
      hidden: rows.every(({ status }) => status === 'ok'),
      cell: ({ status, remark }) => h('span', { tip: remark }, remark && `${STATUSES[status]}: ${remark}`),
    },
  ];
  const tools = [heading('Captures', null)];
  const onOpen = (/** @type {Capture} */ row) => void openCapture(row, 'overview');
  const dispensable = ['step_count', 'recorded'];
  return new Table({
    name: 'trend',
    columns,
    dispensable,
    rows,
    maxRows: 16,
    sort: '-number',
    urlPrefix: '',
    tools,
    onOpen,
  }).element;
}

/** @param {string} label @param {string} key @param {[value: string, text: string][]} options @param {string} chosen */
function chooser(label, key, options, chosen) {
  const choose = (/** @type {string} */ value) =>
    updateState({ [key]: value, ...(key === 'series' && { from: null, to: null }) });
  return [h('span', { class: 'note' }, label), selectBox(label, options, chosen, choose, 'baseline')];
}

/** @param {Trend} trend */
function controls({ rows, series, choices, min_change_share: least }) {
  const isListed = choices.some(({ name }) => name === series);
  const all = isListed ? choices : [{ name: series, count: rows.length }, ...choices];
  const percent = Number((100 * least).toFixed(6));
  const thresholds = [...new Set([...LEAST_CHANGES, percent])].sort((a, b) => a - b);
  const flawed = rows.filter(({ status }) => status !== 'ok').length;
  const tally = `${plural(rows.length, 'capture')}${flawed ? `, ${count(flawed)} with gaps` : ''}`;
  return toolbar(
    h('span', { class: 'tally' }, tally),
    chooser(
      'Series',
      'series',
      all.map(({ name, count: size }) => [name, `${name === '.' ? 'All sessions' : name} (${count(size)})`]),
      series,
    ),
    chooser(
      'Least shift',
      'min_change',
      thresholds.map((each) => [`${each}%`, `${each}%`]),
      `${percent}%`,
    ),
  );
}

/** @param {Page} page */
export async function render({ root, signal, state, watch }) {
  const params = { series: state.series ?? state.session, last: state.last, min_change: state.min_change };
  const trend = /** @type {Trend} */ (
    await getJson('trend', { ...params, ...markerParams(), limit: ROW_LIMIT }, signal)
  );
  if (trend.unavailable) return fill(root, toolbar(), notice('No trend', h('p', {}, trend.unavailable)));
  // The series goes in the URL, so that a link still works after `capture --keep` has deleted its session.
  recordState({ series: trend.series });
  const has = (/** @type {Measure} */ { key }) => trend.rows.some((row) => row[key] != null);
  const [step, busy, peak, planned] = MEASURES;
  const showsPlan = has(planned) && (!has(peak) || trend.shifts.some(({ measure }) => measure === planned.key));
  const shown = [step, busy, ...(has(peak) || !showsPlan ? [peak] : []), ...(showsPlan ? [planned] : [])];
  const plots = new Map(shown.filter(has).map((measure) => [measure, plotOf(trend, measure)]));
  const parts = shown.flatMap((measure) => [
    heading(measure.title, measure.tip),
    plots.get(measure)?.element ?? notes([measure.missing])[0],
  ]);
  const key =
    'Each dot is a capture; lines are levels. Shaded: no figure. Hollow: not counted in a level. Amber: off the scale. Drag to zoom.';
  const cards = [card(shiftTable(trend)), card(parts, plots.size > 0 && notes([key])), card(captureTable(trend.rows))];
  fill(root, controls(trend), h('div', { class: 'cards compare' }, cards));
  await watch(['from', 'to'], (now) => {
    for (const [measure, plot] of plots) plot.show(plotData(trend, measure, shownRange(trend, now)));
  });
}
