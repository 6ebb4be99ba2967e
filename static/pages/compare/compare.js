// compare.js - the Two runs page: a session against a baseline or, without a baseline, the statistics of the session's
// steps.
// URL state: baseline, repeats, baseline_repeats, the baseline's scope, the settings, fail_above, group, sort, q and row.

/** @import { Page, Session, State } from '../../base/types.js' */
/** @import { Child } from '../../widgets/dom.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Change, ChangeRow, Comparison, Run } from './types.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { SELECTION_KEYS } from '../../base/selection.js';
import { currentState, updateState } from '../../base/url.js';
import { swatch } from '../../widgets/colors.js';
import { OP_LIMIT, timeColumn } from '../../widgets/columns.js';
import { markBounds } from '../../widgets/cost_details.js';
import { card, factList, fill, h, heading, notes, notice, section, segmented, stat } from '../../widgets/dom.js';
import { briefName, changeUnit, count, shareChange, shorten, timeChange, units } from '../../widgets/format.js';
import { linkButton } from '../../widgets/links.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { Table } from '../../widgets/table.js';
import { cutAtStart, figure, shortName, unknown } from '../../widgets/values.js';
import { changeBar } from './change_bar.js';
import {
  baselinePicker,
  compareParams,
  gatePicker,
  getOrRefusal,
  listSessions,
  runParams,
  sessionChooser,
  settingsEditor,
  splitSessions,
  toolbar,
} from './controls.js';
import { intervalText, METRICS, metricValue, ONE_STEP } from './metrics.js';
import { plainTable, runCard, stepAxisTop } from './run_card.js';
import { BASELINE, isSelectedAlike, sessionScope } from './sides.js';
import { frameworkCards, fusionCard } from './stacks.js';

const GROUPS = { op: 'Ops', kernel: 'Kernels', scope: 'Scopes', category: 'Categories' };
const PARTS = {
  compute: 'Compute',
  communication: 'Communication',
  copy: 'Copies',
  input: 'Input',
  compile: 'Compiling',
  idle: 'Idle',
  unrecorded: 'Unrecorded',
};
const PER_STEP = 'Self time in a kept step, on one device.';
const LISTED_FAULTS = 5;
const VERDICTS = { slower: 'Slower', faster: 'Faster', same: 'Within the noise', unknown: 'Cannot tell' };

/** @param {Change[]} changes */
const greatest = (changes) => changes.reduce((most, { change_ns: ns }) => Math.max(most, Math.abs(ns ?? 0)), 0);

/**
 * Returns a note on why these step times differ from the overview's.
 * @param {Run[]} runs The baseline first.
 */
function keptSteps(runs) {
  if (runs.every(({ steps }) => steps.kept_count === steps.total)) return [];
  const [before, after] = runs.map(({ steps }) => `${count(steps.kept_count)} of ${count(steps.total)}`);
  return [`Without warm-up and outliers: ${before} steps of the baseline count, and ${after} of this run.`];
}

function selectionNote() {
  const state = currentState();
  if (!isSelectedAlike()) return ['The baseline has a selection of its own.'];
  return SELECTION_KEYS.some((key) => state[key]) ? ['Both runs are narrowed to the selection.'] : [];
}

/** @param {Comparison['memory']} memory */
function memoryChange({ change_bytes: change, change_low_bytes: low, change_high_bytes: high, ...memory }) {
  const unit = changeUnit(units.bytes);
  if (change == null && (low ?? high) != null)
    return h('span', {}, low == null ? '≤ ' : '≥ ', figure(low ?? high, unit));
  const areBounds = memory.baseline_is_lower_bound && memory.peak_is_lower_bound;
  return figure(
    change,
    unit,
    areBounds ? 'Both peaks are lower bounds.' : 'A run holds neither allocations nor the compiler’s plan.',
  );
}

/** @param {Comparison} comparison */
function headline({ verdict, summary, gate, step, device, memory, baseline, run, faults, notes: remarks }) {
  /** @param {string} title @param {string} tip @param {Change} change */
  const changeStat = (title, tip, change) =>
    stat(
      title,
      tip,
      figure(change.change_share, shareChange),
      intervalText(change.change_low_share, change.change_high_share, shareChange) ?? 'no interval',
    );
  const areBounds = [memory.baseline_is_lower_bound, memory.peak_is_lower_bound];
  const sizes = [memory.baseline_bytes, memory.peak_bytes].map((bytes, side) =>
    bytes == null ? '–' : `${areBounds[side] ? '≥ ' : ''}${units.bytes.short(bytes)}`,
  );
  return card(
    h(
      'div',
      { class: 'title' },
      h('span', { class: `verdict ${verdict}` }, VERDICTS[/** @type {keyof VERDICTS} */ (verdict)]),
      h('p', { class: 'summary' }, summary),
    ),
    gate &&
      h(
        'div',
        { class: 'title gate' },
        h('span', { class: `verdict ${gate.stops_build ? 'failed' : gate.result}` }, `Gate: ${gate.result}`),
        h('p', {}, gate.text),
      ),
    !gate &&
      faults.length > 0 &&
      h(
        'div',
        { class: 'title gate' },
        h('span', { class: 'verdict weak' }, 'Incomplete'),
        h('p', {}, faults.slice(0, LISTED_FAULTS).join(' ')),
      ),
    h(
      'div',
      { class: 'stats' },
      changeStat('Step time', 'The change in the mean step, and its 95% interval.', step),
      changeStat('Device time', 'The same for the part of a step in which a device worked.', device),
      stat(
        memory.source === 'planned' ? 'Planned memory' : 'Peak memory',
        'The peak of the fullest device’s allocator or, if a run lacks that, of the compiler’s plans.',
        memoryChange(memory),
        memory.source && sizes.join(' → '),
      ),
    ),
    notes([...selectionNote(), ...keptSteps([baseline, run]), ...remarks]),
  );
}

/** @param {Comparison} comparison */
function splitCard({ step, parts, prefill, decode }) {
  /** @type {[Child, Change][]} */
  const all = [
    [h('b', {}, 'Step'), step],
    ...Object.entries(PARTS).map(
      ([key, title]) => /** @type {[Node, Change]} */ ([h('span', {}, swatch(key), title), parts[key]]),
    ),
    ['Prefill', prefill],
    ['Decode', decode],
  ];
  const shown = all.filter(([, change]) => change.baseline_ns || change.time_ns);
  const most = 1.5 * greatest(shown.map(([, change]) => change));
  const rows = shown.map(([title, change]) => [
    title,
    figure(change.baseline_ns, units.time),
    figure(change.time_ns, units.time),
    figure(change.change_ns, timeChange),
    figure(change.change_share, shareChange, 'The baseline has none.'),
    intervalText(change.change_low_ns, change.change_high_ns, timeChange) ?? unknown(ONE_STEP),
    changeBar(change, most),
  ]);
  return card(
    heading(
      'Where the step changed',
      'The parts add up to the step. A grey bar is within the noise; its line is the 95% interval.',
    ),
    plainTable(['', 'Baseline', 'This run', 'Change', 'Relative', '95% interval', ''], rows),
  );
}

/** @param {ChangeRow} item */
const shapesOf = ({ shape, baseline_shape: before }) =>
  shape && before && shape !== before ? `${before} → ${shape}` : (shape ?? before);

/** @param {string} group @param {ChangeRow[]} rows @returns {Column<ChangeRow>[]} */
function itemColumns(group, rows) {
  const most = greatest(rows);
  const runsAlike = rows.every(({ count: runs, baseline_count: before }) => !runs || !before || runs === before);
  /** @type {Column<ChangeRow>[]} */
  const ofOps = [
    {
      key: 'scope',
      title: 'Scope',
      tip: 'Without the outer jit and PyTorch’s numbers of instances.',
      width: 190,
      grow: 2,
      cell: ({ scope }) => cutAtStart(scope),
    },
    {
      key: 'shape',
      title: 'Shape',
      tip: 'If it changed: the baseline’s, then this run’s.',
      width: 120,
      grow: 2,
      value: shapesOf,
    },
    { key: 'name', title: 'Costliest op', tip: 'Its name in this run, if it is there.', hidden: true },
    { key: 'baseline_name', title: 'In the baseline', tip: 'The costliest op’s name there.', hidden: true },
  ];
  return [
    {
      key: 'kind',
      title: 'Name',
      tip: 'What it is, without the numbers that change from one compilation to the next.',
      width: 170,
      grow: 2,
      cell: (row) => [swatch(row.activity), shortName(row.kind, row.short_name)],
    },
    ...(group === 'op' ? ofOps : []),
    {
      key: 'status',
      title: 'Status',
      tip: 'It is the same if chance can explain its change, among this many rows, and unknown if work without an op can.',
      width: 60,
    },
    timeColumn('baseline_ns', 'Baseline', PER_STEP),
    { ...timeColumn('time_ns', 'This run', PER_STEP), width: 84 },
    { key: 'change_ns', title: 'Change', tip: 'This run’s time less the baseline’s.', unit: timeChange },
    {
      key: 'change_share',
      title: 'Relative',
      tip: 'As a share of the baseline’s time.',
      unit: shareChange,
      width: 76,
      missing: 'The baseline has none.',
    },
    {
      key: 'change_low_ns',
      title: 'At least',
      tip: 'The low end of the 95% interval.',
      unit: timeChange,
      hidden: true,
    },
    {
      key: 'change_high_ns',
      title: 'At most',
      tip: 'The high end of the 95% interval.',
      unit: timeChange,
      hidden: true,
    },
    {
      key: 'baseline_count',
      title: 'Runs before',
      tip: 'In a step of the baseline, on one device.',
      unit: units.number,
      width: 98,
      hidden: runsAlike,
    },
    {
      key: 'count',
      title: 'Runs',
      tip: 'In a step of this run, on one device.',
      unit: units.number,
      width: 60,
      hidden: runsAlike,
    },
    {
      key: 'change_ns',
      title: 'Interval',
      tip: 'The change, and its 95% interval.',
      width: 110,
      graphic: true,
      cell: (row) => changeBar(row, most),
    },
  ];
}

/**
 * Returns the details of a row. Other pages total whole runs and not steps, so the links say what they lead to.
 * @param {Comparison} comparison @param {string} group @param {ChangeRow} row
 */
function itemDetails({ baseline, run }, group, row) {
  /** @param {string} prefix @param {Run} side @param {string | null} id @param {string | null} name */
  const link = (prefix, side, id, name) => {
    const page = { op: { view: 'op_profile', row: id }, kernel: { view: 'kernels', row: id } }[group];
    return (
      id &&
      linkButton(
        { ...sessionScope(prefix, side.repeats[0]), ...(page ?? { view: 'op_profile', group: 'op', within: id }) },
        `All of ${shorten(briefName(name ?? ''), 30)} in ${prefix ? 'the baseline' : 'this run'}`,
      )
    );
  };
  const facts = factList([
    ['Status', row.status],
    ['Baseline', figure(row.baseline_ns, units.time), PER_STEP],
    ['This run', figure(row.time_ns, units.time), PER_STEP],
    ['Change', figure(row.change_ns, timeChange)],
    ['95% interval', intervalText(row.change_low_ns, row.change_high_ns, timeChange)],
    ['Runs before', figure(row.baseline_count, units.number)],
    ['Runs', figure(row.count, units.number)],
    ['Scope', row.scope],
    ['Shape', shapesOf(row)],
  ]);
  return {
    title: shorten(briefName(row.kind), 1500),
    actions: [link(BASELINE, baseline, row.baseline_op_id, row.baseline_name), link('', run, row.op_id, row.name)],
    body: h('div', { class: 'columns' }, h('div', {}, section('In one kept step, on one device', null, facts))),
  };
}

/** @param {Comparison} comparison @param {string} group */
function accountNote({ step, account }, group) {
  const rest = group === 'kernel' ? 'their overlap and work that is no kernel' : 'their overlap';
  const [all, rows, overlap, idle] = [
    step.change_ns,
    account.rows_change_ns,
    account.overlap_change_ns,
    account.idle_change_ns,
  ].map((ns) => timeChange.short(ns ?? 0));
  const sentence = `Of the step’s ${all}, all rows make ${rows}, ${rest} ${overlap}, and time without work ${idle}.`;
  return notes(account.overlap_change_ns == null ? [] : [sentence]);
}

/** @param {Comparison} comparison @param {string} group */
function itemTable({ rows, total, largest }, group) {
  const groups = Object.entries(GROUPS).filter(([key]) => largest[key].length > 0);
  const choose = (/** @type {string} */ key) => updateState({ group: key === 'op' ? null : key, row: null });
  return new Table({
    name: `${group} changes`,
    columns: itemColumns(group, rows),
    rows,
    total,
    source: { view: 'compare', params: { ...compareParams(), group, limit: OP_LIMIT } },
    urlPrefix: '',
    maxRows: 12,
    tools: [heading('What changed', 'The greatest change first.'), segmented('Group', groups, group, choose)],
    onOpen: ({ id }) => updateState({ row: id }),
  });
}

/** @param {string[]} titles @param {Run[]} runs */
function figuresCard(titles, runs) {
  const known = METRICS.filter((column) => runs.some((run) => run[column.key] != null));
  const rows = known.map((column) => [
    h('span', { tip: column.tip }, column.title),
    ...runs.map((run) => metricValue(column, run)),
  ]);
  const hardware = runs.map(
    (run) => run.hardware && `${run.hardware}${run.device_count > 1 ? ` × ${run.device_count}` : ''}`,
  );
  return card(
    heading('Figures', 'Settings adds tokens, samples, power and cost.'),
    plainTable(['', ...titles], [['Hardware', ...hardware], ...rows]),
  );
}

/** @param {string} title @param {Run} run */
function matmulsCard(title, { matmuls: rows }) {
  /** @type {Column<Record<string, any>>[]} */
  const columns = [
    { key: 'name', title: 'Op', tip: 'An op that holds a matrix product or a convolution.', width: 110, grow: 1 },
    { key: 'shape', title: 'Shape', tip: 'Its result and operands, or its inputs.', grow: 3 },
    { key: 'share', title: 'Share', tip: 'Of the time in all such ops.', unit: units.share, width: 70 },
    markBounds({ key: 'flops_per_s', title: 'Rate', tip: 'While it runs.', unit: units.flopRate, width: 124 }),
  ];
  const tools = [heading(title, 'The five with the most time.')];
  return rows.length > 0 && card(new Table({ name: 'matmuls', columns, rows, maxRows: 5, small: true, tools }).element);
}

/** @param {Comparison['environment']} rows */
function environmentCard(rows) {
  const title = heading('Environment', 'What differs between the hosts, the devices and the settings.');
  if (rows.length === 0) return card(title, notes(['Nothing that the captures state differs.']));
  const missing = 'That capture does not state it.';
  const columns = [
    { key: 'key', title: 'Property', tip: 'As the capture names it.', grow: 1 },
    { key: 'baseline', title: 'Baseline', tip: 'Its value there.', grow: 1, missing },
    { key: 'value', title: 'This run', tip: 'Its value here.', grow: 1, missing },
  ];
  return card(new Table({ name: 'environment', columns, rows, maxRows: 12, small: true, tools: [title] }).element);
}

/** @param {Session[]} sessions @param {State} state @param {Comparison} [comparison] */
function controls(sessions, { session, baseline, repeats, baseline_repeats: baselineRepeats }, comparison) {
  /** @param {string} label @param {string} key @param {string | undefined} own @param {string | undefined} other */
  const chooser = (label, key, own, other) => {
    const taken = [session, baseline, ...splitSessions(other)];
    const free = sessions.filter(({ id, name }) => !taken.includes(id) && !taken.includes(name));
    const chosen = splitSessions(own).filter((each) => !taken.includes(each));
    const tip = 'Pool other captures of the same run, such as those from other machines';
    return sessionChooser(label, tip, key, free, chosen);
  };
  return toolbar(
    baselinePicker(sessions, comparison),
    baseline && gatePicker(),
    h('span', { class: 'tally' }),
    baseline && chooser('Baseline’s repeats', 'baseline_repeats', baselineRepeats, repeats),
    chooser('Repeats', 'repeats', repeats, baselineRepeats),
    settingsEditor(),
  );
}

/** @param {...Child} cards */
const halves = (...cards) => h('div', { class: 'halves' }, cards);

/** @param {Run} run */
const singleRunCards = (run) => [
  runCard('', run, stepAxisTop([run])),
  halves(figuresCard([''], [run]), matmulsCard('Main matmuls', run)),
];

/** @param {Comparison} comparison @param {HTMLElement} items */
function pairCards(comparison, items) {
  const { baseline, run } = comparison;
  const top = stepAxisTop([baseline, run]);
  return [
    h('div', { class: 'halves answer' }, headline(comparison), splitCard(comparison)),
    items,
    fusionCard(comparison),
    frameworkCards(comparison),
    halves(runCard(BASELINE, baseline, top), runCard('', run, top)),
    halves(figuresCard(['Baseline', 'This run'], [baseline, run]), environmentCard(comparison.environment)),
    halves(matmulsCard('The baseline’s main matmuls', baseline), matmulsCard('This run’s main matmuls', run)),
  ];
}

/** @param {Page} page */
export async function render({ root, signal, state, watch }) {
  /** @param {string | undefined} group */
  const paramsFor = (group) => ({ ...compareParams(), group, limit: OP_LIMIT });
  const [sessions, reply] = await Promise.all([
    listSessions(signal),
    state.baseline
      ? getOrRefusal('compare', paramsFor(state.group), signal)
      : getOrRefusal('run', { ...runParams(), limit: 0 }, signal),
  ]);
  const bar = controls(sessions, state, reply.baseline && reply);
  if (reply.refusal) return fill(root, bar, reply.refusal);
  if (reply.unavailable) {
    const reasons = [reply.unavailable, reply.gate?.text].map((text) => text && h('p', {}, text));
    return fill(root, bar, notice('Nothing to compare', ...reasons));
  }
  const items = card();
  fill(
    root,
    bar,
    h('div', { class: 'cards compare' }, state.baseline ? pairCards(reply, items) : singleRunCards(reply.run)),
  );
  if (!state.baseline) return;
  const nextSignal = signalFactory(signal);
  /** @type {{group: string, table: Table<ChangeRow>} | undefined} */
  let shown;
  await watch(['group', 'row'], async (now) => {
    const until = nextSignal();
    const group = now.group ?? 'op';
    if (shown?.group !== group) {
      const changes = now.group === state.group ? reply : await getJson('compare', paramsFor(group), until);
      shown = { group, table: itemTable(changes, group) };
      fill(items, shown.table.element, accountNote(changes, group));
    }
    const row = await shown.table.selectKey(now.row);
    until.throwIfAborted();
    if (!row) return closePanel();
    await openPanel(
      async () => itemDetails(reply, group, row),
      () => updateState({ row: null }),
    );
  });
}
