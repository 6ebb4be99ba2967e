// op_card.js - shows one op in the details panel: its times and cost, HLO or shapes, source, kernels and runs.

/** @import { Params } from '../../base/types.js' */
/** @import { Details } from '../../widgets/panel.js' */
/** @import { OpCard, Run } from './types.js' */
import { getJson } from '../../base/api.js';
import { eventParams } from '../../base/query.js';
import { ceilingParams, currentState, goTo } from '../../base/url.js';
import { columnChart } from '../../widgets/chart.js';
import { swatch } from '../../widgets/colors.js';
import { countColumn, startColumn, timeColumn } from '../../widgets/columns.js';
import { costSection, opLinks } from '../../widgets/cost_details.js';
import { codeBlock, factList, h, heading, section } from '../../widgets/dom.js';
import { hloSection, sourceFact, stackSection } from '../../widgets/event_details.js';
import { duration, instant, percent, plural, shorten, units } from '../../widgets/format.js';
import { hostElement } from '../../widgets/host_labels.js';
import { linkButton, pageLink } from '../../widgets/links.js';
import { Table } from '../../widgets/table.js';
import { figure, fileAndLine, shortName } from '../../widgets/values.js';
import { groupsText } from '../../widgets/within.js';
import { OP_TIPS, timeTitles } from './op_columns.js';

const LISTED_RUNS = 1000;
/** A longer name would make a link too long for some servers. */
const SEARCHED_CHARACTERS = 2000;

/** Returns the groups that narrow the card to a part of the op's runs. @param {OpCard} op */
const partOf = ({ within = [] }) => within.filter(({ type }) => type !== 'op');

/** Returns the `within` that narrows another view to the card's runs and to a further group. @param {OpCard} op @param {string} id */
const narrowedTo = (op, id) => [...partOf(op).map((group) => group.id), id].join();

/** @param {OpCard} op */
function partFact(op) {
  const groups = partOf(op);
  if (groups.length === 0) return null;
  const all = pageLink({ view: 'op_profile', group: 'op', row: op.id, side: op.side }, 'All its runs');
  const text = groupsText(groups).replace(`${op.name} `, '');
  return text === op.name
    ? null
    : h('span', { tip: shorten(text, 1500) }, shorten(text.replace(/^\S*\/(?=[^/]*:\d+$)/, ''), 120), ' · ', all);
}

/** @param {OpCard} op */
function summary(op) {
  const titles = timeTitles(op.side);
  return factList([
    ['Only in', partFact(op), 'The card covers only these runs of the op.'],
    [
      titles.self,
      h('span', {}, figure(op.self_ns, units.time), op.share != null && ` · ${percent(op.share)}`),
      OP_TIPS.self_ns,
    ],
    [titles.total, figure(op.total_ns, units.time), OP_TIPS.total_ns],
    ['Runs', figure(op.count, units.count), OP_TIPS.count],
    ['Mean', figure(op.mean_ns, units.time), OP_TIPS.mean_ns],
    [
      'p50 · p99',
      h('span', {}, figure(op.p50_ns, units.time), ' · ', figure(op.p99_ns, units.time)),
      'Half of the runs, and 99% of them, are no longer than this.',
    ],
    [
      'Rematerialised',
      op.rematerialized_ns ? figure(op.rematerialized_ns, units.time) : null,
      OP_TIPS.rematerialized_ns,
    ],
    ['Category', op.category, OP_TIPS.category],
    ['Program', op.module, OP_TIPS.module],
    sourceFact(op.sources.find(({ source }) => source)?.source),
    ['Owner', op.owner, OP_TIPS.owner],
    ['Scope', op.scope, OP_TIPS.scope],
  ]);
}

/**
 * Says what the time of the op's cost covers, if that is neither its self time nor its total.
 * @param {OpCard} op
 */
const timeCovered = ({ cost_ns: cost, self_ns: self, total_ns: total }) =>
  cost == null || [self, total].map(duration).includes(duration(cost))
    ? null
    : cost > total
      ? 'Its transfers from start to end, or also the work that other ops do for it.'
      : 'Only the runs whose cost is known, with the ops inside that have no cost of their own.';

/** @param {OpCard} op */
function histogram({ histogram: bins, activity }) {
  if (bins.length < 2) return null;
  // Labels get as many digits as the bins need, because runs may differ only in their fifth digit.
  const text = (/** @type {number} */ ns) => instant(ns, Math.max(0.001, bins[0].to_ns - bins[0].from_ns));
  const columns = bins.map(({ from_ns: from, to_ns: to, count, event }) => ({
    label: text(from),
    title: `${plural(count, 'run')} of ${text(from)} to ${text(to)}`,
    values: [count],
    open: event ? () => goTo(eventParams(event)) : undefined,
  }));
  const chart = columnChart({
    label: 'Runs by duration',
    series: [{ label: 'Runs', color: activity }],
    columns,
    unit: units.count,
    height: 100,
    leastStep: 1,
  });
  return section('Runs by duration', 'Click a column to see one such run on the timeline.', chart);
}

/** @param {OpCard} op */
function runTable({ runs, side }) {
  const oneHost = runs.rows.every(({ host }) => host === runs.rows[0].host);
  return new Table({
    name: 'runs',
    rows: runs.rows,
    sort: '-duration_ns',
    dispensable: ['start_ns'],
    maxRows: 6,
    small: true,
    tools: [heading(runs.total > runs.rows.length ? 'Longest runs' : 'Runs', 'Click a run to see it on the timeline.')],
    columns: [
      {
        key: 'device',
        title: 'Where',
        tip: 'The host and device that ran it.',
        grow: 1,
        width: 110,
        value: (/** @type {Run} */ run) =>
          [run.device, (!oneHost || !run.device) && run.host].filter(Boolean).join(' · '),
        cell: (/** @type {Run} */ run) => [
          run.device,
          run.device && !oneHost && ' · ',
          (!oneHost || !run.device) && hostElement(run.host),
        ],
      },
      startColumn,
      timeColumn(
        'duration_ns',
        timeTitles(side).total,
        'Of this run, within the selected range. On a device, it is the work that the run launched.',
      ),
    ],
    onOpen: (run) => goTo(eventParams(run.id)),
  }).element;
}

/** @param {OpCard} op */
function contents(op) {
  const { hlo, stack, source, sources, shapes, kernels, fused } = op;
  const totals = [countColumn('Runs', 'How often.'), timeColumn('total_ns', 'Total', 'Summed over those runs.')];
  const small = { maxRows: 6, small: true };
  return [
    hloSection(hlo),
    shapes.length > 0 &&
      new Table({
        ...small,
        name: 'input shapes',
        rows: shapes,
        tools: [heading('Input shapes', 'The op’s runs, by the shapes of their inputs.')],
        columns: [
          { key: 'shapes', title: 'Shapes', tip: 'Of each input.', grow: 2 },
          {
            key: 'types',
            title: 'Types',
            tip: 'Of each input.',
            grow: 1,
            width: 70,
            cell: ({ types }) => types?.replace(/[[\]"]|c10::/g, ''),
          },
          ...totals,
        ],
      }).element,
    sources.length > 1 &&
      new Table({
        ...small,
        name: 'source lines',
        rows: sources,
        tools: [heading('Source lines', 'The op’s runs, by the line of your program that made them.')],
        columns: [
          {
            key: 'source',
            title: 'Line',
            tip: 'Click one for the op’s runs from that line.',
            grow: 1,
            cell: (line) => fileAndLine(line.source),
            missing: 'These runs have no source line.',
          },
          totals[0],
          timeColumn('self_ns', timeTitles(op.side).self, 'Summed over those runs.'),
        ],
        onOpen: ({ id }) =>
          goTo({ view: 'op_profile', group: 'op', side: op.side, within: narrowedTo(op, id), row: op.id }),
      }).element,
    stackSection(stack.length > 0 ? stack : source ? [source] : []),
    kernels.length > 0 &&
      new Table({
        ...small,
        name: 'kernels of the op',
        rows: kernels,
        tools: [heading('Kernels', 'What the op launched.')],
        columns: [
          {
            key: 'name',
            title: 'Kernel',
            tip: 'Click a kernel for its row among the op’s kernels, or a copy for its longest run.',
            grow: 1,
            cell: (row) => shortName(row.name, row.short_name),
          },
          ...totals,
        ],
        onOpen: ({ kernel_id: id, longest }) =>
          goTo(id ? { view: 'kernels', within: narrowedTo(op, op.id), row: id } : eventParams(longest)),
      }).element,
    fused.length > 0 &&
      section(
        'Fused instructions',
        'What the compiler merged into this op.',
        codeBlock(fused.join('\n'), 'the instructions'),
      ),
  ];
}

/**
 * @param {Params} params @param {AbortSignal} signal
 * @returns {Promise<Details & {op: OpCard}>}
 */
export async function opCard(params, signal) {
  const op = /** @type {OpCard} */ (await getJson('op', { ...params, ...ceilingParams(), limit: LISTED_RUNS }, signal));
  const basis = op.basis && op.cost_ns && op.shapes.length > 1 ? `With its costliest inputs: ${op.basis}` : op.basis;
  const [longest] = op.runs.rows;
  // A search goes by name, and a row of the roofline is never split, so neither link can keep to a part of the runs.
  const isPart = partOf(op).length > 0;
  const all =
    op.name.length <= SEARCHED_CHARACTERS &&
    linkButton(
      { view: 'timeline', q: op.name, match: 'exact' },
      isPart ? 'Find the whole op on the timeline' : 'Find on the timeline',
    );
  return {
    op,
    title: [swatch(op.activity), shortName(op.name, op.short_name)],
    actions: [
      longest && linkButton(eventParams(longest.id), 'Longest run'),
      all,
      ...opLinks(
        op,
        op.cost_ns != null && currentState().view !== 'roofline',
        isPart ? 'Roofline of the whole op' : undefined,
      ),
    ],
    body: h(
      'div',
      { class: 'columns' },
      h('div', { class: 'narrow' }, summary(op)),
      h('div', { class: 'wide' }, costSection('Cost', { ...op, basis }, op.cost_ns, timeCovered(op)), contents(op)),
      h('div', {}, histogram(op), runTable(op)),
    ),
  };
}
