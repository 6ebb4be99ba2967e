// communication.js - the Communication page: hidden, exposed and waiting time, by step, by axis and by collective.
// URL state: collective, instance, split (of the steps), q and sort, axes_sort, instances_sort.

/** @import { Page } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Axis, Bounds, Collective, Communication, Times } from './types.js' */
import { getJson } from '../../base/api.js';
import { stepParams } from '../../base/query.js';
import { ceilingParams, goTo, scopeParams, updateState } from '../../base/url.js';
import { columnChart, legend, stackedBar } from '../../widgets/chart.js';
import { colorOf } from '../../widgets/colors.js';
import { countColumn, ROW_LIMIT, timeColumn } from '../../widgets/columns.js';
import { withSign } from '../../widgets/cost_details.js';
import { card, fill, h, heading, notes, notice, segmented, stat } from '../../widgets/dom.js';
import { count, duration, percent, plural, units } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { collectiveDetails, NO_OTHER_MEMBER } from './instances.js';

/** @type {Record<string, string>} */
const BOUND_TIPS = {
  '≥ ': 'It may be higher: some members were not recorded, or the group may use a slower link.',
  '≤ ': 'It may be lower: the wait for a member that was not recorded counts as moving data.',
};

/** @param {Bounds} bounds @param {string} key */
const signOf = (bounds, key) => (bounds.at_least.includes(key) ? '≥ ' : bounds.at_most.includes(key) ? '≤ ' : '');

/** @type {Record<keyof Times, {label: string, color: string, tip: string}>} */
const PARTS = {
  total_ns: { label: 'Total', color: 'communication', tip: 'The time in which a device is in a collective.' },
  exposed_ns: { label: 'Exposed', color: 'communication', tip: 'No other kernel or op runs on the device meanwhile.' },
  hidden_ns: { label: 'Hidden', color: 'idle', tip: 'Other kernels or ops run on the device meanwhile.' },
  waiting_ns: { label: 'Waiting', color: 'sync', tip: 'From a member’s start until the last member starts.' },
  moving_ns: { label: 'Moving data', color: 'communication', tip: 'From the last member’s start to the end.' },
};

/** @param {keyof Times} key @returns {Column<Times & Bounds>} */
const partColumn = (key) => ({
  ...timeColumn(key, PARTS[key].label, PARTS[key].tip),
  missing: NO_OTHER_MEMBER,
  width: 80,
});

/**
 * Makes a column mark the figures that are only bounds.
 * @param {Column<Times & Bounds>} column @returns {Column<Times & Bounds>}
 */
const markBounds = (column) => ({
  ...column,
  cell: (/** @type {Bounds & Record<string, any>} */ row) => {
    const sign = signOf(row, column.key);
    if (!sign) return undefined;
    return h('span', { tip: BOUND_TIPS[sign] }, withSign(sign, column.unit?.short(row[column.key]) ?? ''));
  },
});

/** @type {Column<Collective>[]} */
const COLUMNS = [
  {
    key: 'name',
    title: 'Collective',
    tip: 'An op, or the kernels of one size and group. Click it for its instances.',
    grow: 1,
    width: 150,
  },
  { key: 'type', title: 'Type', tip: 'By its opcode, or by what PyTorch says of it.', width: 100 },
  {
    key: 'axis',
    title: 'Axis',
    tip: 'The mesh axes or the process group, or else the shape of the group.',
    width: 140,
    hidden: true,
    value: (row) => row.axis ?? row.group_shape,
    missing: 'The capture does not record its group.',
  },
  { key: 'group', title: 'Group', tip: 'PyTorch’s process group.', width: 96, hidden: true },
  { key: 'group_size', title: 'Members', tip: 'The devices in its group.', unit: units.count, width: 76 },
  { key: 'size_bytes', title: 'Size', tip: 'The larger of a member’s input and output.', unit: units.bytes, width: 80 },
  { ...countColumn('Calls', 'On all devices together.'), width: 64 },
  partColumn('total_ns'),
  { ...partColumn('exposed_ns'), width: 100, sums: true, bar: () => colorOf('communication') },
  { ...partColumn('hidden_ns'), hidden: true },
  markBounds({ ...partColumn('waiting_ns'), bar: () => colorOf('sync') }),
  markBounds({ ...partColumn('moving_ns'), hidden: true }),
  { ...timeColumn('p50_ns', 'p50', 'The median length of a call.'), width: 72 },
  { ...timeColumn('p99_ns', 'p99', '99% of its calls are no longer.'), width: 72 },
  markBounds({
    ...timeColumn('longest_wait_ns', 'Worst wait', 'The longest that any member waited.'),
    missing: NO_OTHER_MEMBER,
    width: 100,
  }),
  markBounds({
    key: 'bus_bytes_per_s',
    title: 'Bus rate',
    tip: 'What a member sends, over the time spent moving data.',
    unit: units.byteRate,
    missing: 'Its size, its group or the end of its transfer is not recorded.',
    width: 104,
  }),
  markBounds({
    key: 'ceiling_share',
    title: 'Of link',
    tip: 'The bus rate over what the device can send on its interconnect, or on the network between slices or nodes.',
    unit: units.share,
    width: 78,
    missing: 'The bus rate or the link’s ceiling is unknown. Give the network’s rate as the ceiling dcn.',
  }),
];

/** @type {Column<Axis>[]} */
const AXIS_COLUMNS = [
  {
    key: 'name',
    title: 'Axis',
    tip: 'Its name or, if the capture records none, the shape of its groups.',
    width: 150,
    grow: 1,
  },
  {
    key: 'group_shape',
    title: 'Groups',
    tip: 'How many members a group has, and how far apart their numbers are.',
    width: 140,
    missing: 'The groups are not recorded, or differ.',
  },
  {
    key: 'types',
    title: 'Types',
    tip: 'What its collectives do.',
    width: 150,
    grow: 1,
    value: (row) => row.types.join(', '),
  },
  { ...countColumn('Calls', 'On all devices together.'), width: 64 },
  partColumn('total_ns'),
  { ...partColumn('exposed_ns'), width: 100, bar: () => colorOf('communication') },
  partColumn('hidden_ns'),
  markBounds({ ...partColumn('waiting_ns'), bar: () => colorOf('sync') }),
];

/** @param {Communication} reply */
function axisCard({ axes, rows }) {
  if (axes.length < 2 && !axes[0]?.axis) return null;
  const table = new Table({
    name: 'axes',
    key: 'name',
    columns: AXIS_COLUMNS.filter(({ key }) => key !== 'group_shape' || axes.some((row) => row.axis)),
    rows: axes,
    sort: '-exposed_ns',
    maxRows: 6,
    small: true,
    tools: [
      heading('By mesh axis or process group', 'Times are summed over calls and devices.'),
      rows.some((row) => row.program_id && row.group_shape) &&
        !axes.some((row) => row.axis) &&
        h('small', {}, 'For the axes’ names, run with XLA_FLAGS=--xla_dump_to=LOGDIR/xla_dump'),
    ],
  });
  return card(table.element);
}

/** @param {Communication} reply */
const ranInSteps = ({ steps, step_count: all }) => all > steps.length || steps.some((step) => step.total_ns > 0);

/** @param {Communication} reply */
function headline(reply) {
  const stats = /** @type {(keyof Times)[]} */ (Object.keys(PARTS)).map((key) => {
    const value = reply[key];
    if (value === null) return null;
    const sign = signOf(reply, key);
    const share = percent(value / reply.total_ns);
    const detail =
      key === 'total_ns'
        ? `on ${plural(reply.device_count, 'device')}`
        : reply.total_ns > 0 && `${sign ? withSign(sign, share) : share} of the total`;
    const shown = h('span', {}, sign && h('span', { tip: BOUND_TIPS[sign] }, sign), figure(value, units.time));
    return stat(PARTS[key].label, `${PARTS[key].tip} Summed over devices.`, shown, detail);
  });
  const steps = reply.steps.reduce((sum, step) => sum + step.duration_ns, 0);
  const exposed = reply.steps.reduce((sum, step) => sum + step.exposed_ns, 0);
  const perStep =
    steps > 0 &&
    stat(
      'Exposed in a step',
      'The mean over steps and devices: the most that hiding all communication would save.',
      figure(exposed / reply.steps.length, units.time),
      `${percent(exposed / steps)} of the step`,
    );
  const outside = steps > 0 && !ranInSteps(reply) ? ['These collectives all ran outside the steps.'] : [];
  const remarks = notes([...outside, ...(reply.notes ?? [])]);
  return card(
    h('div', { class: 'stats' }, stats, perStep),
    remarks.length > 0 && h('div', { class: 'remarks' }, remarks),
  );
}

/** @param {Communication} reply @param {boolean} byWaiting */
function stepChart({ steps, step_count: all, waiting_ns: waiting }, byWaiting) {
  /** @type {(keyof Times)[]} */
  const keys = byWaiting && waiting !== null ? ['moving_ns', 'waiting_ns'] : ['exposed_ns', 'hidden_ns'];
  const series = keys.map((key) => {
    const [part, sign] = [PARTS[key], signOf(steps[0], key)];
    if (!sign) return part;
    return {
      ...part,
      label: `${part.label} (${sign === '≥ ' ? 'at least' : 'at most'})`,
      tip: `${part.tip} ${BOUND_TIPS[sign]}`,
    };
  });
  const columns = steps.map((step) => ({
    label: step.name.replace(/^ProfilerStep/, ''),
    title: `${step.name}, ${duration(step.duration_ns)} long`,
    values: keys.map((key) => step[key] ?? 0),
    open: () => goTo(stepParams(step)),
  }));
  /** @type {[string, string][]} */
  const splits = [
    ['', 'Exposed and hidden'],
    ['waiting', 'Waiting and moving'],
  ];
  const tools = [
    heading('By step', 'The mean over devices. Click a step to see it on the timeline.'),
    waiting !== null && segmented('Split', splits, byWaiting ? 'waiting' : '', (split) => updateState({ split })),
    legend(series, columns.length === 1 ? columns[0].values.map(duration) : []),
    all > steps.length && h('small', {}, `The first ${count(steps.length)} of ${plural(all, 'step')}`),
  ];
  const chart =
    columns.length > 1
      ? columnChart({ label: 'Communication by step', series, columns, unit: units.time, height: 130 })
      : stackedBar(series, columns[0].values, units.time);
  return [h('div', { class: 'card-tools' }, tools), chart];
}

/** @param {Page} page */
export async function render({ root, signal, watch, timeline }) {
  const params = { ...scopeParams(), ...ceilingParams(), limit: ROW_LIMIT };
  const reply = /** @type {Communication} */ (await getJson('communication', params, signal));
  const session = await timeline();
  if (reply.unavailable) {
    const planned = { view: 'graph', show: 'instructions', only: 'collectives' };
    const link = session.has_programs && pageLink(planned, 'Look in the compiled programs');
    return fill(root, notice('No collectives ran', h('p', {}, reply.unavailable), link));
  }
  const severalGroups = reply.rows.some(({ group }) => group && group !== reply.rows.find((row) => row.group)?.group);
  /**
   * These normally hidden columns are shown when they are informative, or when there is room.
   * @type {Record<string, boolean>}
   */
  const wanted = {
    axis: reply.axes.length > 1,
    group: severalGroups && reply.axes.length < 2,
    hidden_ns: reply.waiting_ns === null,
  };
  const table = new Table({
    name: 'collectives',
    columns: COLUMNS.map((column) => ({ ...column, hidden: column.hidden && !wanted[column.key] })),
    dispensable: ['group_size', 'count', 'bus_bytes_per_s', 'total_ns', 'ceiling_share', 'axis'],
    rows: reply.rows,
    total: reply.total,
    source: { view: 'communication', params },
    sort: '-exposed_ns',
    urlPrefix: '',
    maxRows: 14,
    tools: [heading('Collectives', 'Times are summed over calls and devices.')],
    onOpen: ({ id }) => updateState({ collective: id, instance: null }),
  });
  const [chart, list] = [reply.steps.length > 0 && ranInSteps(reply) && card(), card(table.element)];
  fill(root, h('div', { class: 'sheet' }, h('div', { class: 'cards' }, headline(reply), chart, axisCard(reply), list)));
  await watch(['split'], ({ split }) => chart && fill(chart, stepChart(reply, split === 'waiting')));
  await watch(['collective', 'instance'], async ({ collective, instance }) => {
    const row = await table.selectKey(collective);
    signal.throwIfAborted();
    if (!row) return closePanel();
    await openPanel(
      (panelSignal) => collectiveDetails(row, instance, session, panelSignal),
      () => updateState({ collective: null, instance: null }),
    );
    list.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' });
  });
}
