// scaling.js - the Scaling page: how one job's throughput grows with its devices, and where the rest of the ideal goes.
// URL state: runs (the chosen sessions), scaling, devices, warmup, run (the place of the run whose losses are shown).

/** @import { Page, Session, State } from '../../base/types.js' */
/** @import { Mark } from '../../widgets/plot.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Loss, Scaling, ScalingRun } from './types.js' */
import { getJson } from '../../base/api.js';
import { queryString } from '../../base/query.js';
import { markerParams, stateParams, updateState } from '../../base/url.js';
import { columnChart, legend } from '../../widgets/chart.js';
import { colorDot } from '../../widgets/colors.js';
import { ROW_LIMIT, timeColumn } from '../../widgets/columns.js';
import { card, fill, h, heading, notes, notice, segmented, stat } from '../../widgets/dom.js';
import { count, plural, shareChange, timeChange, units } from '../../widgets/format.js';
import { clamp } from '../../widgets/math.js';
import { Plot } from '../../widgets/plot.js';
import { selectBox } from '../../widgets/select.js';
import { Table } from '../../widgets/table.js';
import { figure, unknown } from '../../widgets/values.js';
import { changeBar } from '../compare/change_bar.js';
import { listSessions, sessionChooser, splitSessions, toolbar } from '../compare/controls.js';
import { intervalText, ONE_STEP } from '../compare/metrics.js';
import { plainTable } from '../compare/run_card.js';

/** @type {Record<string, {label: string, color: string, view: string, tip: string}>} */
const LOSSES = {
  smaller_ops: {
    label: 'Smaller ops',
    color: 'compute',
    view: 'compare',
    tip: 'Compute that does not shrink in proportion: ops that get too small for the device, or that every device repeats.',
  },
  communication: {
    label: 'Communication',
    color: 'communication',
    view: 'communication',
    tip: 'Collectives that no other work hides, after their last member has arrived.',
  },
  stragglers: {
    label: 'Stragglers',
    color: 'sync',
    view: 'hosts',
    tip: 'The exposed time in which a collective waits for its last member.',
  },
  copy: { label: 'Copies', color: 'copy', view: 'compare', tip: 'Copies that no other work hides.' },
  input: { label: 'Input', color: 'input', view: 'idle', tip: 'A device waits for its input.' },
  compile: { label: 'Compiling', color: 'compile', view: 'idle', tip: 'A device is idle while the host compiles.' },
  idle: { label: 'Other idle', color: 'idle', view: 'idle', tip: 'A device is idle for any other reason.' },
  unrecorded: { label: 'Unrecorded', color: 'unrecorded', view: 'overview', tip: 'The collector recorded nothing.' },
};
/** @type {[string, string, string][]} */
const KINDS = [
  ['auto', 'Automatic', 'From each run’s tokens or samples in a step, or else from its FLOPs'],
  ['strong', 'Strong', 'The whole job does the same work in a step on any number of devices'],
  ['weak', 'Weak', 'Each device does the same work in a step on any number of devices'],
];
const FACTOR = { short: (/** @type {number} */ value) => `${count(Number(value.toFixed(2)))}×`, exact: count };
const NO_KIND = 'Nothing tells whether the scaling is strong or weak.';
const CHART_PX = 210;
/** A column that exceeds 100% by less than this is drawn as 100%, so that noise does not stretch the axis. */
const NEARLY_WHOLE = 1.002;

/** @param {ScalingRun} run */
const devicesOf = (run) => plural(run.device_count, 'device');
/** @param {ScalingRun} run */
const efficiencyInterval = ({ efficiency_low_share: low, efficiency_high_share: high }) =>
  low == null ? null : high == null ? 'no upper end' : intervalText(low, high, units.share);
/** @param {Loss} loss */
const lossTitle = ({ name, collective }) => LOSSES[name].label + (collective ? `: ${collective}` : '');

/**
 * Returns the address of a page of one run. A comparison is against the baseline.
 * @param {Scaling} scaling @param {ScalingRun} run @param {string} view
 */
function addressOf({ rows: [first] }, run, view) {
  const [session, ...repeats] = splitSessions(run.sessions);
  const [baseline, ...others] = splitSessions(first.sessions);
  const sides = view === 'compare' && {
    ...stateParams(['warmup']),
    repeats: repeats.join(';') || null,
    ...(run !== first && { baseline, baseline_repeats: others.join(';') || null }),
  };
  return `?${queryString({ session, view, ...sides, ...markerParams() })}`;
}

/** @param {Scaling} scaling */
function headline({ rows, scaling: kind, summary, basis, notes: remarks }) {
  const last = rows[rows.length - 1];
  const loss = last.main_loss && LOSSES[last.main_loss];
  const stats = kind
    ? [
        stat(
          `Efficiency on ${devicesOf(last)}`,
          'The ideal step divided by the measured one, and its 95% interval.',
          figure(last.efficiency_share, units.share),
          efficiencyInterval(last) ?? 'no interval',
        ),
        stat(
          'Speed-up',
          'The work done in a second, against the run with the fewest devices.',
          figure(last.speedup, FACTOR),
          `ideally ${FACTOR.short(last.ideal_speedup)}`,
        ),
        loss && stat('Main loss', loss.tip, loss.label, last.main_loss === 'communication' && last.main_collective),
      ]
    : [
        stat('If strong', KINDS[1][2], figure(last.if_strong_share, units.share)),
        stat('If weak', KINDS[2][2], figure(last.if_weak_share, units.share)),
      ];
  const badge = kind ? `${kind[0].toUpperCase()}${kind.slice(1)} scaling` : 'Strong or weak?';
  return card(
    h(
      'div',
      { class: 'title' },
      h('span', { class: kind ? 'verdict' : 'verdict weak' }, badge),
      h('p', { class: 'summary' }, summary),
    ),
    h('div', { class: 'stats' }, stats),
    notes([basis, ...remarks]),
  );
}

/** @param {Scaling} scaling */
function speedupCard({ rows }) {
  const xs = rows.map((run) => run.device_count);
  const ys = rows.map((run) => run.speedup ?? 1);
  const ideals = rows.map((run) => run.ideal_speedup);
  const [bottom, top] = [Math.min(...ys) / 1.3, 1.3 * Math.max(...ys, ...ideals)];
  /** @type {Mark[]} */
  const intervals = rows.flatMap(({ device_count: x, ideal_speedup: ideal, ...run }) => {
    if (run.efficiency_low_share == null) return [];
    const ends = [run.efficiency_low_share, run.efficiency_high_share ?? Infinity].map((share) =>
      clamp(ideal * share, bottom, top),
    );
    return { type: 'line', xs: [x, x], ys: ends, color: 'other' };
  });
  const points = rows.map((run, at) => ({ x: xs[at], y: ys[at], radius: 4, color: 'compute', data: { run, at } }));
  const plot = new Plot({
    label: 'Speed-up by number of devices',
    height: CHART_PX,
    describe: ({ data }) =>
      data && [
        h('b', {}, `${devicesOf(data.run)}: ${FACTOR.short(data.run.speedup)}`),
        h('div', {}, `An efficiency of ${units.share.short(data.run.efficiency_share)}`),
      ],
    open: ({ data }) => data?.at && updateState({ run: data.at + 1 }),
  });
  plot.show({
    x: { from: xs[0] / 1.15, to: 1.15 * xs[xs.length - 1], unit: units.count, log: true, ticks: xs, title: 'Devices' },
    y: { from: bottom, to: top, unit: FACTOR, log: true, ticks: ideals },
    marks: [
      { type: 'line', xs, ys: ideals, color: 'other', dashed: true, label: 'Ideal' },
      ...intervals,
      { type: 'line', xs, ys, color: 'compute' },
      { type: 'points', items: points },
    ],
  });
  const tip =
    'The work done in a second, against the run with the fewest devices. Both axes are logarithmic, and upright lines are 95% intervals.';
  return card(heading('Throughput', tip), plot.element);
}

/** @param {Scaling} scaling */
function sharesCard({ rows }) {
  /** @param {ScalingRun} run @param {string} name */
  const lost = (run, name) => Math.max(0, run[`${name}_loss_ns`] ?? 0) / run.step_ns;
  const names = Object.keys(LOSSES).filter((name) => rows.some((run) => lost(run, name) > 1e-6));
  const series = [{ label: 'Ideal', color: 'other' }, ...names.map((name) => LOSSES[name])];
  let hasGains = false;
  const columns = rows.map((run, at) => {
    const shares = [run.efficiency_share ?? 0, ...names.map((name) => lost(run, name))];
    const sum = shares.reduce((all, share) => all + share, 0);
    hasGains ||= sum > NEARLY_WHOLE;
    return {
      label: count(run.device_count),
      title: `${devicesOf(run)}: ${run.name}`,
      values: sum > NEARLY_WHOLE ? shares : shares.map((share) => share / (sum + 1e-9)),
      open: at ? () => updateState({ run: at + 1 }) : undefined,
    };
  });
  return card(
    heading('The step, by number of devices', 'The ideal step, which is the efficiency, and the losses on top of it.'),
    legend(series),
    columnChart({ label: 'The ideal step and its losses', series, columns, unit: units.share, height: CHART_PX - 24 }),
    hasGains && notes(['Parts that beat their ideal are not drawn, so a column can exceed 100%.']),
  );
}

/** @param {Scaling} scaling @param {number} number The run's place, from 1. */
function lossTable(scaling, number) {
  const run = scaling.rows[number - 1];
  const losses = scaling.losses.filter((loss) => loss.run_number === number).sort((a, b) => b.loss_ns - a.loss_ns);
  const most = 1.3 * Math.max(0, ...losses.map((loss) => Math.abs(loss.loss_ns)));
  const rows = losses.map((loss) => {
    const { color, tip, view } = LOSSES[loss.name];
    return [
      h('span', { tip }, colorDot(color), h('a', { href: addressOf(scaling, run, view) }, lossTitle(loss))),
      figure(loss.time_ns, units.time),
      figure(loss.ideal_ns, units.time),
      figure(loss.loss_ns, timeChange),
      figure(loss.share, shareChange),
      intervalText(loss.loss_low_ns, loss.loss_high_ns, timeChange) ?? unknown(ONE_STEP),
      changeBar({ change_ns: loss.loss_ns, change_low_ns: loss.loss_low_ns, change_high_ns: loss.loss_high_ns }, most),
    ];
  });
  const total = [
    h('b', {}, 'Step'),
    figure(run.step_ns, units.time),
    figure(run.ideal_ns, units.time),
    h('b', {}, figure(run.gap_ns, timeChange)),
    figure(1 - (run.efficiency_share ?? 0), shareChange),
    null,
    null,
  ];
  /** @type {[string, string][]} */
  const options = scaling.rows.map((each, at) => [`${at + 1}`, `${devicesOf(each)}: ${each.name}`]);
  const tip = 'A part’s ideal is its time in the baseline, scaled like the step. A grey bar is within the noise.';
  return [
    h(
      'div',
      { class: 'title' },
      heading('Where the loss goes', tip),
      selectBox('Run', options.slice(1), `${number}`, (value) => updateState({ run: value }), 'baseline'),
    ),
    plainTable(['', 'In a step', 'Ideal', 'Loss', 'Of the step', '95% interval', ''], [...rows, total]),
  ];
}

/** @param {Scaling} scaling */
function runTable(scaling) {
  /** @param {string} key @param {string} title @param {string} tip @returns {Column<ScalingRun>} */
  const rate = (key, title, tip) => ({ key, title, tip, unit: units.number, width: 84 });
  /** @param {string} key @param {string} title @param {string} tip @returns {Column<ScalingRun>} */
  const share = (key, title, tip) => ({ key, title, tip, unit: units.share, width: 84, missing: NO_KIND });
  /** @type {Column<ScalingRun>[]} */
  const columns = [
    {
      key: 'name',
      title: 'Run',
      tip: 'The first is the baseline. A name leads to the run’s overview.',
      width: 130,
      grow: 1,
      cell: (run) => h('a', { href: addressOf(scaling, run, 'overview'), tip: run.remarks }, run.name),
    },
    { key: 'device_count', title: 'Devices', tip: 'Of the whole job.', unit: units.count, width: 72 },
    { key: 'step_count', title: 'Steps', tip: 'Without warm-up and outliers.', unit: units.count, width: 60 },
    timeColumn('step_ns', 'Step', 'The mean of the kept steps.'),
    { ...rate('steps_per_s', 'Steps/s', '1 divided by the step time.'), hidden: true },
    rate('tokens_per_s', 'Tokens/s', 'The setting tokens_per_step divided by the step time.'),
    rate('samples_per_s', 'Samples/s', 'The setting samples_per_step divided by the step time.'),
    { key: 'device_flops', title: 'Work per device', tip: 'The FLOPs in a step.', unit: units.flops, width: 132 },
    { key: 'speedup', title: 'Speed-up', tip: 'Of the work done in a second.', unit: FACTOR, width: 80 },
    {
      ...share('efficiency_share', 'Efficiency', 'The ideal step over the measured one.'),
      bar: () => 'var(--compute)',
    },
    {
      key: 'efficiency_low_share',
      title: '95% interval',
      tip: 'Of the efficiency, by Fieller’s method.',
      unit: units.share,
      width: 124,
      missing: ONE_STEP,
      cell: (run) => (run === scaling.rows[0] ? 'baseline' : (efficiencyInterval(run) ?? unknown(ONE_STEP))),
    },
    share('if_strong_share', 'If strong', KINDS[1][2]),
    share('if_weak_share', 'If weak', KINDS[2][2]),
    {
      key: 'main_loss',
      title: 'Main loss',
      tip: 'The largest loss, if the run is clearly slower than its ideal.',
      width: 140,
      cell: ({ main_loss: name }) => name && [colorDot(LOSSES[name].color), LOSSES[name].label],
    },
  ];
  const tools = [heading('Runs', 'A column in which nothing is known is hidden.')];
  return new Table({ name: 'scaling', columns, rows: scaling.rows, maxRows: 16, small: true, tools }).element;
}

/** @param {Session[]} sessions @param {State} state @param {Scaling} scaling */
function controls(sessions, state, { rows }) {
  const used = rows.flatMap((run) => splitSessions(run.sessions));
  const choose = (/** @type {string} */ kind) => updateState({ scaling: kind === 'auto' ? null : kind });
  return toolbar(
    h('span', { class: 'tally' }, `${plural(used.length, 'session')}, ${state.runs ? 'chosen' : 'found by their job'}`),
    segmented('Kind of scaling', KINDS, state.scaling ?? 'auto', choose),
    sessionChooser('Sessions', 'Choose the runs of the job. Choose none to have them found.', 'runs', sessions, used),
  );
}

/** @param {Page} page */
export async function render({ root, signal, state, watch }) {
  const params = { job: state.session, sessions: state.runs, ...stateParams(['scaling', 'devices', 'warmup']) };
  /** @type {[Session[], Scaling]} */
  const [sessions, scaling] = await Promise.all([
    listSessions(signal),
    getJson('scaling', { ...params, ...markerParams(), limit: ROW_LIMIT }, signal),
  ]);
  const bar = controls(sessions, state, scaling);
  const reasons = notes(scaling.left_out.map(({ name, reason }) => `${name}: ${reason}`));
  const leftOut =
    reasons.length > 0 && h('details', {}, h('summary', {}, `${plural(reasons.length, 'session')} left out`), reasons);
  if (scaling.unavailable)
    return fill(
      root,
      bar,
      notice('No scaling to show', h('p', {}, scaling.unavailable), notes(scaling.notes), leftOut),
    );
  const losses = card();
  const known = scaling.scaling
    ? [h('div', { class: 'halves charts' }, speedupCard(scaling), sharesCard(scaling)), losses]
    : [];
  fill(
    root,
    bar,
    h('div', { class: 'cards compare scaling' }, headline(scaling), known, card(runTable(scaling), leftOut)),
  );
  if (!scaling.scaling) return;
  await watch(['run'], ({ run }) => {
    const hadFocus = losses.contains(document.activeElement);
    fill(
      losses,
      lossTable(scaling, Number(run) > 1 && scaling.rows[Number(run) - 1] ? Number(run) : scaling.rows.length),
    );
    if (hadFocus) losses.querySelector('select')?.focus();
  });
}
