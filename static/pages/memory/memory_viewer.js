// memory_viewer.js - the page about the compiler's plan for a program's memory.
// URL state: module, stage, memory_space, point or op, from_point and to_point, group, within, buffer, q and sort.

/** @import { Page, Rows, State } from '../../base/types.js' */
/** @import { Group } from '../../widgets/within.js' */
/** @import { Module } from '../program/types.js' */
/** @import { Buffer, Plan } from './types.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { parseRange } from '../../base/query.js';
import { currentState, goTo, recordState, scopeParams, updateState } from '../../base/url.js';
import { ROW_LIMIT } from '../../widgets/columns.js';
import { button, fill, h, heading, notice, segmented, stat } from '../../widgets/dom.js';
import { count, percent, shorten, units } from '../../widgets/format.js';
import { linkButton, pageLink } from '../../widgets/links.js';
import { clamp } from '../../widgets/math.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { withinChip } from '../../widgets/within.js';
import { catchModuleError, loadModules, modulePicker, problemLine } from '../program/picker.js';
import { bufferColumns, bufferDetails } from './buffers.js';
import { partsBar, PlanCharts } from './plan_charts.js';

/** @type {[string, string][]} */
const GROUPS = [
  ['buffer', 'Buffers'],
  ['kind', 'By kind'],
  ['scope', 'By scope'],
  ['source', 'By source'],
];

/** @param {Plan} plan */
function headline(plan) {
  const { peak_bytes: peak, allocated_bytes: allocated, capacity_bytes: capacity, padding_bytes: padding } = plan;
  const stats = [
    stat(
      'Peak',
      'The most that is alive at once on one device, with padding. Aliased and donated buffers count once.',
      figure(peak, units.bytes),
      `at point ${count(plan.peak_point)}`,
    ),
    stat(
      'Allocated',
      'What the program takes while it runs: the peak, and the gaps between its temporaries.',
      figure(allocated, units.bytes),
      capacity !== null && `${percent(allocated / capacity)} of capacity`,
    ),
    stat(
      'Capacity',
      'What the runtime may use on one device, or else what the device has.',
      figure(capacity, units.bytes, 'The files do not say. Add chip=NAME or peak=capacity:BYTES to the address.'),
    ),
    stat(
      'Padding',
      'Of the buffers at the peak.',
      figure(padding, units.bytes),
      padding > 0 && `${percent(padding / peak)} of the peak`,
    ),
    stat('Aliased', 'Parameters whose memory is given to outputs.', figure(plan.aliased_bytes, units.bytes)),
  ];
  return h('div', { class: 'plan-head' }, h('div', { class: 'stats' }, stats), partsBar(plan));
}

/** @param {Plan} plan */
function spacePicker({ module, memory_space: chosen, memory_spaces: all }) {
  const spaces = all.filter(({ id, allocated_bytes: bytes }) => bytes > 0 || id === chosen);
  if (spaces.length < 2) return null;
  return segmented(
    'Memory space',
    spaces.map(({ id, name, allocated_bytes: bytes }) => [
      String(id),
      name,
      `S(${id}) in HLO: ${units.bytes.short(bytes)}`,
    ]),
    String(chosen),
    (space) => goTo({ view: 'memory_viewer', module, memory_space: space }),
  );
}

/** @param {Plan} plan @param {State} state */
function pointOf(plan, state) {
  const wanted = /^\d+$/.test(state.point ?? '') ? Number(state.point) : state.op ? plan.op_point : null;
  return clamp(wanted ?? plan.peak_point, 0, plan.points.ops.length - 1);
}

/** @param {Plan} plan @param {number} point @param {string} group */
function tableTools(plan, point, group) {
  const isPeak = point === plan.peak_point;
  const op = plan.points.ops[point];
  const title = `${units.bytes.short(plan.points.used_bytes[point])} at ${isPeak ? 'the peak' : `point ${count(point)}`}`;
  const link = pageLink({ view: 'graph', module: plan.module, op }, shorten(op, 44));
  link.className = 'cut';
  return [
    heading(title, 'What is alive while this op runs.'),
    link,
    !isPeak && button('Go to the peak', () => updateState({ point: plan.peak_point })),
    segmented('Group', GROUPS, group, (value) =>
      updateState({ group: value === 'buffer' ? null : value, within: null, q: null, sort: null }),
    ),
  ];
}

/** @param {Page} page */
export async function render({ root, state, signal, watch }) {
  const { module, stage, memory_space: space, op, chip, peak } = state;
  const asked = { ...scopeParams(), module, stage, memory_space: space };
  const listing = loadModules(signal);
  /** @type {[Plan, Rows<Buffer>, Module[]]} */
  const [plan, all, modules] = await Promise.all([
    catchModuleError(getJson('memory_viewer', { ...asked, op, chip, peak }, signal), listing),
    catchModuleError(getJson('buffers', { ...asked, point: 'all', limit: ROW_LIMIT }, signal), listing),
    listing,
  ]);
  const toolbar = h(
    'div',
    { class: 'toolbar program-bar' },
    modules.length > 0 && modulePicker(modules, plan.module),
    !plan.unavailable && spacePicker(plan),
    plan.module && linkButton({ view: 'graph', module: plan.module }, 'Graph'),
    !plan.unavailable && problemLine(plan),
  );
  if (plan.unavailable) {
    const other = pageLink({ view: 'memory_profile' }, 'See what was allocated at run time');
    return fill(root, toolbar, notice('No plan to show', h('p', {}, plan.unavailable), other));
  }

  const charts = new PlanCharts(plan, all.rows, updateState, (range) => {
    recordState(range);
    draw();
  });
  const draw = () => {
    const now = currentState();
    const range = parseRange(now.from_point, now.to_point);
    const [from, to] = range ? [range.start_ns, range.end_ns] : [0, plan.points.ops.length];
    charts.show({ point: pointOf(plan, now), buffer: now.buffer ? Number(now.buffer) : null, from, to });
  };
  const holder = h('div', { class: 'table tall' });
  fill(root, toolbar, headline(plan), charts.element, holder);
  if (op && plan.op_point !== null && !state.point) recordState({ point: plan.op_point });
  const made = all.rows.find((buffer) => buffer.op === op);
  if (made && !state.buffer) recordState({ buffer: made.id });
  recordState({ op: null, module: plan.module });

  const nextSignal = signalFactory(signal);
  /** @type {Table<Buffer> | undefined} The table, while it lists single buffers. */
  let shown;
  const select = () => shown?.selectKey(currentState().buffer);
  await watch(['point', 'buffer', 'from_point', 'to_point'], draw);
  await watch(['point', 'group', 'within', 'q', 'sort'], async (now) => {
    const [point, group] = [pointOf(plan, now), now.group ?? 'buffer'];
    const params = { ...asked, module: plan.module, point, group, within: now.within };
    const reply = /** @type {Rows<Buffer> & {within?: Group[]}} */ (
      await getJson('buffers', { ...params, limit: ROW_LIMIT }, nextSignal())
    );
    const table = new Table({
      name: group === 'buffer' ? 'buffers' : 'groups of buffers',
      dispensable: ['unpadded_bytes', 'framework_op'],
      columns: bufferColumns(
        group,
        all.rows.some((buffer) => buffer.padding_bytes > 0),
      ),
      rows: reply.rows,
      total: reply.total,
      source: { view: 'buffers', params },
      sort: '-size_bytes',
      urlPrefix: '',
      tools: [...tableTools(plan, point, group), withinChip(reply)],
      searchText: ({ name, kind, shape, opcode, framework_op: origin, scope: place, source }) =>
        [name, kind, shape, opcode, origin, place, source].join(' '),
      onOpen: ({ id }) =>
        updateState(group === 'buffer' ? { buffer: id } : { group: null, sort: null, q: null, within: id }),
    });
    shown = group === 'buffer' ? table : undefined;
    fill(holder, table.element);
    await select();
  });
  await watch(['buffer'], async ({ buffer: id }) => {
    const beyond = async () => (await getJson('buffers', { ...asked, point: 'all', row: id }, signal)).rows[0];
    const buffer = id && (all.rows.find((each) => String(each.id) === id) ?? (await beyond()));
    const opened = buffer
      ? openPanel(
          (panelSignal) => bufferDetails(plan, buffer, panelSignal),
          () => updateState({ buffer: null }),
        )
      : closePanel();
    await Promise.all([opened, select()]);
  });
}
