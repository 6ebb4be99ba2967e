// memory_tables.js - the tables of the memory profile: live allocations, memory by step, and all allocators.

/** @import { Rows, State } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Group } from '../../widgets/within.js' */
/** @import { Allocation, Allocator, Moment, StepMemory } from './types.js' */
import { getJson } from '../../base/api.js';
import { opParams, roundTime } from '../../base/query.js';
import { recordState, scopeParams, updateState } from '../../base/url.js';
import { colorOf } from '../../widgets/colors.js';
import { ROW_LIMIT, sizeColumn, startColumn } from '../../widgets/columns.js';
import { button, card, h, heading, notes, segmented, symbolButton } from '../../widgets/dom.js';
import { shorten, units } from '../../widgets/format.js';
import { hostColumn } from '../../widgets/host_labels.js';
import { pageLink } from '../../widgets/links.js';
import { sourceLink } from '../../widgets/source_links.js';
import { Table } from '../../widgets/table.js';
import { cutAtStart, figure } from '../../widgets/values.js';
import { withinChip } from '../../widgets/within.js';

const LISTED_ALLOCATIONS = 10_000;
const NO_SINGLE_TIME =
  'It lies outside the capture, differs within the group, or the file does not tell which block this is.';

/** @type {Record<string, string>} */
const GROUPS = { op: 'Op', scope: 'Scope', source: 'Source', allocation: 'Allocation' };

/** @param {Allocation} row */
function programLinks({ module, program_id: id, op }) {
  if (!module) return null;
  const name = id ? `${module}(${id})` : module;
  return h(
    'span',
    { class: 'links' },
    pageLink({ view: 'graph', module: name, op }, 'Graph'),
    pageLink({ view: 'memory_viewer', module: name }, 'Plan'),
    module,
  );
}

/** @param {string} group @returns {Column<Allocation>[]} */
const allocationColumns = (group) => [
  {
    key: 'name',
    title: group === 'allocation' ? 'Made by' : GROUPS[group],
    tip: `The op that asked for it; if none is known, the program or the call. Click a row for its ${group === 'allocation' ? 'event' : 'allocations'}.`,
    width: 220,
    grow: 3,
    cell: ({ name, op, program_id: id }) =>
      op === name ? pageLink(opParams(op, id), shorten(name, 1500)) : shorten(name, 1500),
  },
  {
    ...sizeColumn('size_bytes', 'Size', 'As the allocator counts it, after rounding up.'),
    width: 130,
    sums: true,
    bar: ({ kind }) => colorOf(kind === 'allocation' ? 'compute' : kind === 'reserved' ? 'launch' : 'other'),
  },
  { key: 'share', title: 'Share', tip: 'Of all the rows.', unit: units.share, width: 70 },
  {
    key: 'count',
    title: 'Blocks',
    tip: 'How many allocations it stands for.',
    unit: units.count,
    width: 70,
    hidden: group === 'allocation',
    missing: 'This is the rest of the allocator’s total, of which the capture shows no single block.',
  },
  { ...sizeColumn('requested_bytes', 'Asked for', 'Before the allocator rounded it up.'), hidden: true },
  { ...startColumn, title: 'Allocated', hidden: group !== 'allocation', missing: NO_SINGLE_TIME },
  { ...startColumn, key: 'end_ns', title: 'Freed', hidden: group !== 'allocation', missing: NO_SINGLE_TIME },
  { key: 'shape', title: 'Shape', tip: 'Of the array, where the allocator was told.', width: 130, grow: 1 },
  { key: 'region', title: 'Use', tip: 'What TensorFlow wanted it for.', width: 70 },
  {
    key: 'module',
    title: 'Program',
    tip: 'The compiled program: its graph, and the compiler’s plan of its memory.',
    width: 170,
    grow: 1,
    cell: programLinks,
  },
  { key: 'call', title: 'Inside', tip: 'The innermost call that was open.', grow: 1, hidden: true },
  {
    key: 'scope',
    title: 'Scope',
    tip: 'The modules and annotations around it.',
    grow: 2,
    hidden: group === 'scope',
    cell: (row) => cutAtStart(row.scope),
  },
  {
    key: 'source',
    title: 'Source',
    tip: 'The innermost line of Python outside the framework. In JAX, the function that called the program.',
    grow: 2,
    hidden: group === 'source',
    cell: ({ source }) => source && sourceLink(source),
  },
  { key: 'address', title: 'Address', tip: 'In the allocator’s memory.', width: 130, hidden: true },
];

/** @param {Allocator} allocator @param {State} state @param {AbortSignal} signal */
export async function aliveCard(allocator, { at_ns: at, since_ns: since, group = 'op', within, row }, signal) {
  const params = {
    ...scopeParams(),
    allocator: allocator.id,
    at_ns: at,
    since_ns: since,
    group,
    within,
    limit: LISTED_ALLOCATIONS,
  };
  const reply = /** @type {Rows<Allocation> & {at: Moment, total_bytes: number, within?: Group[]}} */ (
    await getJson('allocations', params, signal)
  );
  const chosen = [
    at && `At ${units.instant.short(Number(at))}`,
    since && `made since ${units.instant.short(Number(since))}`,
  ].filter(Boolean);
  const toPeak = () => updateState({ at_ns: null, since_ns: null, event: null });
  const tools = [
    heading(at ? 'Alive' : 'Alive at the peak', 'The rows add up to what is in use. Click the curve for another time.'),
    h('b', { class: 'number' }, figure(reply.total_bytes, units.bytes)),
    chosen.length > 0 && h('span', { class: 'chip' }, chosen.join(', '), symbolButton('×', 'Back to the peak', toPeak)),
    segmented('Group by', Object.entries(GROUPS), group, (value) =>
      updateState({ group: value === 'op' ? null : value, within: null, row: null }),
    ),
    withinChip(reply),
  ];
  const table = new Table({
    name: `allocations by ${group}`,
    columns: allocationColumns(group),
    rows: reply.rows,
    total: reply.total,
    source: { view: 'allocations', params },
    sort: '-size_bytes',
    urlPrefix: '',
    maxRows: 12,
    tools,
    onOpen: ({ id, event }) => {
      recordState({ row: id });
      updateState(
        group === 'allocation'
          ? { event }
          : { group: 'allocation', within: id, row: null, q: null, sort: null, event: null },
      );
    },
  });
  await table.selectKey(row);
  return card(notes(reply.notes), table.element);
}

/**
 * Returns the parameters that list what was allocated from the second step on, and is still alive after the last.
 * @param {StepMemory[]} steps
 */
function keptParams(steps) {
  const last = steps[steps.length - 1];
  return { since_ns: steps[1].start_ns, at_ns: roundTime(last.start_ns + last.duration_ns), event: null };
}

/**
 * Returns the parameters of the moment that a link names in words: `failure` for the first failed allocation, or `kept`
 * for what the steps kept.
 * @param {Allocator} allocator @param {string} alive @param {AbortSignal} signal
 */
export async function momentParams({ id, failures: [failure], growth }, alive, signal) {
  if (alive === 'failure' && failure) return { at_ns: failure.time_ns, event: failure.event };
  if (alive !== 'kept' || growth.step_count < 2) return {};
  return keptParams(
    (await getJson('memory_steps', { ...scopeParams(), allocator: id, limit: ROW_LIMIT }, signal)).rows,
  );
}

/** @param {Allocator} allocator @param {AbortSignal} signal */
export async function stepsCard({ id, growth, peak_is_lower_bound: isBound }, signal) {
  if (growth.step_count < 2) return null;
  const params = { ...scopeParams(), allocator: id, limit: ROW_LIMIT };
  const { rows, total } = /** @type {Rows<StepMemory>} */ (await getJson('memory_steps', params, signal));
  const changes = new Map(
    rows.map((step, at) => [step.start_ns, at ? step.least_bytes - rows[at - 1].least_bytes : null]),
  );
  /** @type {Column<StepMemory>[]} */
  const columns = [
    { key: 'name', title: 'Step', tip: 'Click one to zoom the curve to it.', grow: 1 },
    startColumn,
    {
      ...sizeColumn(
        'least_bytes',
        isBound ? 'Least, ≥' : 'Least',
        'The least that was allocated during the step: what it never gave back.',
      ),
      width: 150,
      bar: () => colorOf('compute'),
    },
    {
      ...sizeColumn('change_bytes', 'Change', 'Its least, less that of the step before. A leak keeps this above 0.'),
      value: (step) => changes.get(step.start_ns),
      missing: 'There is no step before it.',
    },
    {
      ...sizeColumn('peak_bytes', isBound ? 'Peak, ≥' : 'Peak', 'The most in use during the step.'),
      width: 150,
      bar: () => colorOf('other'),
    },
    sizeColumn('end_bytes', isBound ? 'At its end, ≥' : 'At its end', 'In use when the step ended.'),
  ];
  const showKept = () => updateState(keptParams(rows));
  const table = new Table({
    name: 'memory by step',
    columns,
    rows,
    total,
    source: { view: 'memory_steps', params },
    urlPrefix: 'steps_',
    maxRows: 8,
    small: true,
    tools: [
      heading('From step to step', 'A leak shows as a least that keeps rising.'),
      button('List what the steps kept', showKept, {
        tip: 'The allocations made from the second step on that are still alive after the last',
      }),
    ],
    onOpen: (step) => updateState({ from_ns: step.start_ns, to_ns: roundTime(step.start_ns + step.duration_ns) }),
  });
  return card(table.element);
}

/** @param {Allocator[]} allocators @param {Allocator} chosen @param {(id: string) => void} choose */
export function allocatorsCard(allocators, chosen, choose) {
  /** @param {'peak_bytes' | 'end_bytes'} key @returns {(row: Allocator) => string} */
  const bounded = (key) => (row) => `${row.peak_is_lower_bound ? '≥ ' : ''}${units.bytes.short(row[key])}`;
  /** @type {Column<Allocator>[]} */
  const columns = [
    { key: 'name', title: 'Allocator', tip: 'Click one to show it.', grow: 1 },
    hostColumn(allocators, 'Whose it is.'),
    {
      key: 'device',
      title: 'Device',
      tip: 'Whose memory it hands out.',
      missing: 'The host’s, or none in the capture.',
    },
    {
      ...sizeColumn('peak_bytes', 'Peak', 'The most in use.'),
      cell: bounded('peak_bytes'),
      width: 150,
      bar: () => colorOf('compute'),
    },
    { ...sizeColumn('end_bytes', 'At the end', 'In use after its last event.'), cell: bounded('end_bytes') },
    sizeColumn('capacity_bytes', 'Capacity', 'The allocator’s limit, or else the device’s memory.'),
    { key: 'trend', title: 'Trend', tip: 'From step to step.', width: 90, value: ({ growth }) => growth.trend },
    { key: 'event_count', title: 'Events', tip: 'Allocations and frees.', unit: units.count },
  ];
  const tools = [heading('Allocators', null)];
  const onOpen = (/** @type {Allocator} */ { id }) => choose(id);
  const table = new Table({ name: 'allocators', columns, rows: allocators, maxRows: 10, small: true, tools, onOpen });
  table.select(chosen);
  return card(table.element);
}
