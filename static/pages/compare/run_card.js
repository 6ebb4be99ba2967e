// run_card.js - the card that shows one run's steps: which steps count, their statistics, and whether the result is
// reliable enough to quote.

/** @import { Child } from '../../widgets/dom.js' */
/** @import { Mark } from '../../widgets/plot.js' */
/** @import { Run, RunStep, Sample } from './types.js' */
import { stepParams } from '../../base/query.js';
import { goTo } from '../../base/url.js';
import { legend } from '../../widgets/chart.js';
import { card, h, heading, notes } from '../../widgets/dom.js';
import { count, duration, shorten, units } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { Plot } from '../../widgets/plot.js';
import { figure, unknown } from '../../widgets/values.js';
import { settingParams } from './controls.js';
import { intervalText, ONE_STEP, quotableBadge } from './metrics.js';
import { sessionScope } from './sides.js';

/** @type {Record<string, {label: string, color: string}>} */
const STATUSES = {
  kept: { label: 'Kept', color: 'compute' },
  warmup: { label: 'Warm-up', color: 'other' },
  outlier: { label: 'Outlier', color: 'sync' },
  cut: { label: 'Cut short', color: 'unrecorded' },
};
const LISTED_OUTLIERS = 8;

/** @param {string} prefix @param {Run} run @param {RunStep} step */
const runStepParams = (prefix, { repeats }, step) => ({
  ...sessionScope(prefix, repeats.find((repeat) => repeat.session === step.session) ?? repeats[0]),
  ...stepParams(step),
});

/**
 * Returns the top of the step plots' axis. A step far above the kept steps would flatten the plot, so such a step lies
 * beyond the axis and is drawn hollow at the top.
 * @param {Run[]} runs
 */
export function stepAxisTop(runs) {
  const steps = runs.flatMap((run) => run.steps.rows);
  const longest = (/** @type {RunStep[]} */ some) => some.reduce((most, step) => Math.max(most, step.duration_ns), 1);
  return 1.08 * Math.min(longest(steps), 2 * longest(steps.filter(({ status }) => status === 'kept')));
}

/** @param {string} prefix @param {Run} run @param {number} top */
function stepPlot(prefix, run, top) {
  const {
    name,
    steps: { rows, wall },
  } = run;
  const plot = new Plot({
    label: `Step times of ${name}`,
    height: 130,
    describe: ({ data }) =>
      data && [h('b', {}, duration(data.duration_ns)), `${shorten(data.name, 100)} · ${STATUSES[data.status].label}`],
    open: ({ data }) => data && goTo(runStepParams(prefix, run, data)),
  });
  const items = rows.map((step, at) => ({
    x: at + 1,
    y: Math.min(step.duration_ns, top * 0.97),
    radius: rows.length > 200 ? 1.5 : 3,
    color: STATUSES[step.status].color,
    hollow: step.duration_ns > top,
    data: step,
  }));
  /** @type {Mark[]} */
  const marks = [
    { type: 'rule', y: wall.mean_ns ?? 0, color: 'muted', dashed: true },
    { type: 'points', items },
  ];
  const x = { from: 0.5, to: rows.length + 0.5, unit: units.count, leastStep: 1 };
  plot.show({ x, y: { from: 0, to: top, unit: units.time }, marks });
  return plot.element;
}

/** @param {string[]} titles @param {Child[][]} rows */
export const plainTable = (titles, rows) =>
  h(
    'table',
    { class: 'plain' },
    h(
      'tr',
      {},
      titles.map((title) => h('th', {}, title)),
    ),
    rows.map((cells) =>
      h(
        'tr',
        {},
        cells.map((cell) => h('td', {}, cell)),
      ),
    ),
  );

/** @param {string} title @param {string} tip @param {Sample} sample */
const sampleRow = (title, tip, sample) => [
  h('span', { tip }, title),
  figure(sample.median_ns, units.time),
  figure(sample.mean_ns, units.time),
  figure(sample.stddev_ns, units.time, ONE_STEP),
  intervalText(sample.low_ns, sample.high_ns, units.time) ?? unknown(ONE_STEP),
];

/** @param {string} prefix @param {Run} run */
function repeatsTable(prefix, { repeats, between_repeats_ns: spread }) {
  const rows = repeats.map((repeat) => [
    pageLink({ view: 'compare', ...settingParams(), ...sessionScope(prefix, repeat) }, shorten(repeat.name, 50)),
    count(repeat.count),
    figure(repeat.mean_ns, units.time),
    figure(repeat.stddev_ns, units.time, ONE_STEP),
  ]);
  const between = ['Between the repeats’ means', null, null, figure(spread, units.time)];
  return repeats.length > 1 && plainTable(['Repeat', 'Steps', 'Mean', 'Std. deviation'], [...rows, between]);
}

/** @param {string} prefix `BASELINE`, or "" for the run. @param {Run} run @param {number} top The end of the plot's axis. */
export function runCard(prefix, run, top) {
  const { steps } = run;
  const present = Object.keys(STATUSES).filter((status) => /** @type {any} */ (steps)[`${status}_count`] > 0);
  const counts = present.map((status) => count(/** @type {any} */ (steps)[`${status}_count`]));
  const outliers = steps.outliers
    .slice(0, LISTED_OUTLIERS)
    .flatMap((step, at) => [
      at > 0 && ', ',
      pageLink(runStepParams(prefix, run, step), `${shorten(step.name, 30)} (${duration(step.duration_ns)})`),
    ]);
  const cut = steps.total > steps.rows.length ? [`The plot shows the first ${count(steps.rows.length)} steps.`] : [];
  return card(
    h(
      'div',
      { class: 'title' },
      heading(prefix ? 'Baseline' : 'This run', steps.basis),
      h('b', { class: 'cut' }, run.name),
      quotableBadge(run),
    ),
    steps.rows.length > 1 && [
      stepPlot(prefix, run, top),
      legend(
        present.map((status) => STATUSES[status]),
        counts,
      ),
    ],
    plainTable(
      ['', 'Median', 'Mean', 'Std. deviation', '95% interval'],
      [
        sampleRow('Wall clock', 'The length of a kept step.', steps.wall),
        sampleRow('Device', 'The part of it in which a device worked, as the mean over devices.', steps.device),
      ],
    ),
    repeatsTable(prefix, run),
    notes([steps.verdict, ...run.notes, ...cut]),
    outliers.length > 0 && h('p', { class: 'note' }, 'Outliers: ', outliers),
  );
}
