// tables.js - the table of a module's instructions, and the table of changes between two stages.

/** @import { Params, Rows, State } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Group } from '../../widgets/within.js' */
/** @import { InstructionRow, ModuleChoice } from './types.js' */
import { getJson } from '../../base/api.js';
import { goTo, updateState } from '../../base/url.js';
import { countColumn, timeColumn } from '../../widgets/columns.js';
import { h, notice, segmented } from '../../widgets/dom.js';
import { count, units } from '../../widgets/format.js';
import { Table } from '../../widgets/table.js';
import { cutAtStart, fileAndLine } from '../../widgets/values.js';
import { withinChip } from '../../widgets/within.js';
import { stagePicker } from './picker.js';

/** With more rows than this, a table sorts and filters on the server. */
const MAX_FETCHED_ROWS = 2000;
export const TRANSFER_TIP = 'The larger of its input and its output, on one device.';
export const TRANSFER_TIME_TIP = 'The time in which devices started it or waited for it, summed over runs and devices.';
const NOT_SEEN = 'It was not seen to run by itself.';
const NO_COST = 'The HLO does not tell, or other instructions bear the cost.';

/** @type {Column<InstructionRow>[]} */
const INSTRUCTION_COLUMNS = [
  { key: 'name', title: 'Instruction', tip: 'Click one to see it in the graph.', width: 160, grow: 2 },
  { key: 'opcode', title: 'Opcode', tip: 'What it does.', width: 150 },
  { key: 'detail', title: 'Kind', tip: 'A fusion’s kind, or a custom call’s target.', hidden: true },
  { key: 'shape', title: 'Shape', tip: 'Of its result.', width: 150, grow: 2 },
  { key: 'result_bytes', title: 'Result', tip: 'Without padding.', unit: units.bytes, width: 76 },
  {
    key: 'flops',
    title: 'FLOPs',
    tip: 'Of one run, computed from the HLO.',
    unit: units.flops,
    width: 90,
    missing: NO_COST,
  },
  {
    key: 'bytes',
    title: 'Bytes',
    tip: 'Read and written in one run, computed from the HLO.',
    unit: units.bytes,
    hidden: true,
    missing: NO_COST,
  },
  { key: 'transfer_bytes', title: 'Moves', tip: TRANSFER_TIP, unit: units.bytes, width: 84 },
  { ...timeColumn('self_ns', 'Self', 'Summed over runs and devices.'), width: 72, missing: NOT_SEEN },
  { ...timeColumn('transfer_ns', 'Time', TRANSFER_TIME_TIP), width: 72, missing: NOT_SEEN },
  { ...countColumn('Runs', 'On all devices.'), hidden: true, missing: NOT_SEEN },
  {
    key: 'sharding',
    title: 'Sharding',
    tip: 'How its result is split over devices.',
    width: 120,
    grow: 1,
    missing: 'It states none.',
  },
  {
    key: 'replica_groups',
    title: 'Groups',
    tip: 'The devices that take part together.',
    width: 100,
    grow: 1,
    missing: 'It is no collective.',
  },
  {
    key: 'axis',
    title: 'Axis',
    tip: 'The mesh axes along which a collective runs.',
    width: 80,
    missing: 'It is no collective, or nothing names its mesh.',
  },
  {
    key: 'fusion',
    title: 'In fusion',
    tip: 'The fusion that holds it.',
    width: 100,
    grow: 1,
    missing: 'It is not fused.',
  },
  { key: 'computation', title: 'Computation', tip: 'The one that holds it.', hidden: true },
  { key: 'framework_op', title: 'Op', tip: 'The framework’s op.', hidden: true },
  {
    key: 'scope',
    title: 'Scope',
    tip: 'Where in the model.',
    width: 130,
    grow: 2,
    cell: (row) => cutAtStart(row.scope),
  },
  {
    key: 'source',
    title: 'Source',
    tip: 'File and line.',
    width: 110,
    grow: 1,
    cell: (row) => fileAndLine(row.source),
  },
];

/** @type {[string, string, string?][]} */
const SUBSETS = [
  ['', 'All'],
  ['collectives', 'Collectives', 'With their replica groups and bytes. Click one to see what runs beside it.'],
  ['copies', 'Copies', 'Copies, and fusions that only change a layout'],
  ['layout_copies', 'Layout changes', 'The copies that put an array’s elements in another order'],
  ['resharding', 'Resharding', 'The collectives that the partitioner inserted to give a value another sharding'],
  ['recomputed', 'Recomputed', 'The instructions that compute a value again to save memory'],
];

/** @param {Params} asked @param {State} state @param {AbortSignal} signal */
export async function instructionTable(asked, { only = '', within }, signal) {
  const params = { ...asked, only, within };
  const reply = /** @type {Rows<InstructionRow> & {within?: Group[]}} */ (
    await getJson('instructions', { ...params, limit: MAX_FETCHED_ROWS }, signal)
  );
  const { rows, total } = reply;
  const moves = only && only !== 'recomputed';
  const bySize = moves && total === rows.length && rows.every((row) => row.transfer_ns === null);
  const sort = bySize ? '-transfer_bytes' : moves ? '-transfer_ns' : '-self_ns';
  const omitted = moves ? ['result_bytes', 'flops', 'self_ns'] : ['transfer_bytes', 'transfer_ns'];
  return new Table({
    name: only || 'instructions',
    columns: INSTRUCTION_COLUMNS.filter(({ key }) => !omitted.includes(key)),
    dispensable: ['fusion', 'scope', 'source'],
    rows,
    total,
    source: { view: 'instructions', params },
    sort,
    urlPrefix: '',
    tools: [
      segmented('Instructions', SUBSETS, only, (value) => updateState({ only: value, q: null, sort: null })),
      withinChip(reply),
    ],
    onOpen: ({ name }) => goTo({ view: 'graph', module: asked.module, stage: asked.stage, op: name }),
  }).element;
}

/** @typedef {{id: string, name: string, count: number, change: number}} Change */

/** @param {string} group @returns {Column<Change>[]} */
const changeColumns = (group) => [
  {
    key: 'name',
    title: group === 'scope' ? 'Scope' : 'Opcode',
    tip: 'Click one for its instructions after, or for those before if none is left.',
    width: 200,
    grow: 1,
  },
  { key: 'from_count', title: 'Before', tip: 'Instructions at the first stage.', unit: units.count },
  { key: 'count', title: 'After', tip: 'Instructions at the second stage, fused ones included.', unit: units.count },
  {
    key: 'change',
    title: 'Change',
    tip: 'After, less before. The greatest changes come first.',
    unit: units.count,
    cell: ({ change }) => (change > 0 ? `+${count(change)}` : count(change)),
  },
  { key: 'fused_count', title: 'Fused', tip: 'Those after that are inside fusions.', unit: units.count },
  {
    key: 'from_result_bytes',
    title: 'Bytes before',
    tip: 'Of the results that are made outside fusions.',
    unit: units.bytes,
    width: 110,
  },
  {
    key: 'result_bytes',
    title: 'Bytes after',
    tip: 'The same, after. A partitioned program counts one device.',
    unit: units.bytes,
    width: 110,
  },
];

/** @param {Params} asked @param {State} state @param {AbortSignal} signal */
export async function changeTable(asked, { group = 'opcode', from_stage: fromStage }, signal) {
  const params = { ...asked, group, from_stage: fromStage };
  const reply = /** @type {Rows<Change> & ModuleChoice & {from_stage: string}} */ (
    await getJson('stage_changes', { ...params, limit: MAX_FETCHED_ROWS }, signal)
  );
  if (reply.unavailable) return notice('No stages to compare', h('p', {}, reply.unavailable));
  return new Table({
    name: 'changes',
    columns: changeColumns(group),
    rows: reply.rows,
    total: reply.total,
    source: { view: 'stage_changes', params },
    urlPrefix: '',
    tools: [
      h('span', { class: 'note' }, 'Since'),
      stagePicker('First stage', reply.stages, reply.from_stage, (stage) => updateState({ from_stage: stage })),
      segmented(
        'Group',
        [
          ['opcode', 'By opcode'],
          ['scope', 'By scope'],
        ],
        group,
        (value) => updateState({ group: value, q: null }),
      ),
    ],
    onOpen: ({ id, count: after }) =>
      goTo({
        view: 'graph',
        show: 'instructions',
        module: asked.module,
        stage: after > 0 ? asked.stage : reply.from_stage,
        within: id,
      }),
  }).element;
}
