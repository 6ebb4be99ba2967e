// stacks.js - the cards that compare two stacks or chips: what is fused in only one run, and what the framework costs.

/** @import { Column } from '../../widgets/table.js' */
/** @import { Comparison, FusionRow } from './types.js' */
import { updateState } from '../../base/url.js';
import { timeColumn } from '../../widgets/columns.js';
import { card, h, heading, notes } from '../../widgets/dom.js';
import { count, timeChange, units } from '../../widgets/format.js';
import { Table } from '../../widgets/table.js';
import { cutAtStart, figure } from '../../widgets/values.js';
import { changeBar } from './change_bar.js';
import { intervalText } from './metrics.js';
import { plainTable } from './run_card.js';

/** @type {Record<string, string>} */
const FRAMEWORK_TIPS = {
  total: 'The sum of the parts that it names. Waiting, input and compiling are left out.',
  dispatch: 'In operators and in calls of jitted functions. On a CPU, only in the operators that do no arithmetic.',
  launch: 'In the device’s runtime, except while a call waits for a busy device.',
  python: 'In Python frames, the program’s own included. Tracing them makes them slower.',
  untraced: 'No event covers this time. It is Python that was not traced, or waiting.',
};
const ALONE = 'in a step on one device, without the ops that are alike in both runs';

/** @param {FusionRow} row */
const holderOf = ({ evidence, fusions, scope }) =>
  evidence === 'kernels'
    ? ['Fewer kernels', scope && ' in ', cutAtStart(scope)]
    : h('span', { tip: fusions }, evidence === 'absence' ? `Probably ${fusions}` : fusions);

/** @param {Comparison} comparison */
export function fusionCard({ fusion: rows, fusion_count: total, baseline, run }) {
  if (rows.length === 0)
    return (
      baseline.hardware !== run.hardware &&
      card(heading('Fused in only one run', null), notes(['Nothing, as far as the ops and their kernels show.']))
    );
  /** @param {string} key @param {string} title @returns {Column<FusionRow>} */
  const runs = (key, title) => ({
    key,
    title,
    tip: `How often it runs as an op of its own, or how many kernels the op launches, ${ALONE}.`,
    unit: units.number,
    width: 104,
  });
  /** @type {Column<FusionRow>[]} */
  const columns = [
    { key: 'name', title: 'Operation', tip: 'Under a name that is the same on any stack.', width: 150, grow: 1 },
    {
      key: 'fused_in',
      title: 'Fused in',
      tip: 'The run in which it is fused more often.',
      width: 80,
      value: (row) => (row.fused_in === 'run' ? 'This run' : 'Baseline'),
    },
    {
      key: 'fusions',
      title: 'Into',
      tip: 'The costliest ops that hold it. “Probably” means that compiled code of unknown contents has replaced it.',
      width: 200,
      grow: 4,
      value: (row) => row.fusions ?? row.scope ?? '',
      cell: holderOf,
    },
    runs('baseline_count', 'Alone before'),
    timeColumn('baseline_ns', 'Baseline', `The self time of those runs, ${ALONE}.`),
    runs('count', 'Alone now'),
    timeColumn('time_ns', 'This run', `The self time of those runs, ${ALONE}.`),
  ];
  const tools = [heading('Fused in only one run', 'The costliest first. Click a row for the op that holds it.')];
  const onOpen = (/** @type {FusionRow} */ row) => updateState({ group: null, row: row.row_id });
  return card(
    new Table({ name: 'fusion', columns, rows, maxRows: 8, small: true, tools, onOpen }).element,
    total > rows.length && notes([`These are the first ${count(rows.length)} of ${count(total)}.`]),
  );
}

/** @param {Comparison} comparison */
export function frameworkCards({ framework }) {
  const shown = framework.filter((row) => row.name === 'python' || row.baseline_ns || row.time_ns);
  /** @param {string} name */
  const missing = (name) =>
    name === 'python' ? 'Python was not traced.' : 'The capture lacks the host’s calls, or the devices’ work.';
  /** @param {string} title @param {string} tip @param {string} prefix @param {string} before @param {string} after */
  const half = (title, tip, prefix, before, after) => {
    const most = 1.5 * Math.max(0, ...shown.map((row) => Math.abs(row[`${prefix}change_ns`] ?? 0)));
    const rows = shown.map((row) => {
      const [change, low, high] = ['', '_low', '_high'].map((end) => row[`${prefix}change${end}_ns`]);
      return [
        h(row.name === 'total' ? 'b' : 'span', { tip: FRAMEWORK_TIPS[row.name] }, row.title),
        figure(row[before], units.time, missing(row.name)),
        figure(row[after], units.time, missing(row.name)),
        figure(change, timeChange, missing(row.name)),
        h(
          'div',
          { tip: low != null && `95% interval: ${intervalText(low, high, timeChange)}` },
          changeBar({ change_ns: change, change_low_ns: low, change_high_ns: high }, most),
        ),
      ];
    });
    return card(heading(title, tip), plainTable(['', 'Baseline', 'This run', 'Change', ''], rows));
  };
  return (
    shown.length > 0 &&
    h(
      'div',
      { class: 'halves framework' },
      half(
        'The framework’s time on the host',
        'In a kept step. It costs nothing while the devices have queued work.',
        '',
        'baseline_ns',
        'time_ns',
      ),
      half(
        'Devices left idle meanwhile',
        'In a kept step, all of a host’s devices were idle with nothing queued. This is a part of the step’s idle time.',
        'idle_',
        'baseline_idle_ns',
        'idle_ns',
      ),
    )
  );
}
