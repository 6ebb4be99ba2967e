// overview.js - the Overview page: findings, then steps, devices, top ops, precision, diagnostics and the environment.

/** @import { Page } from '../../base/types.js' */
/** @import { Series } from '../../widgets/chart.js' */
/** @import { Child } from '../../widgets/dom.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Op } from '../ops/types.js' */
/** @import { Account, Device, Finding, HostEnvironment, Overview, Parts, Step, Steps } from './types.js' */
import { getJson } from '../../base/api.js';
import { embedded } from '../../base/embedded.js';
import { stepParams } from '../../base/query.js';
import { ceilingParams, currentState, goTo, scopeParams } from '../../base/url.js';
import { columnChart, legend, stackedBar } from '../../widgets/chart.js';
import { colorOf } from '../../widgets/colors.js';
import { countColumn, nameColumn, shareColumn, startColumn, timeColumn } from '../../widgets/columns.js';
import { BOUNDS, NO_ROOF, recordedFigure, utilizationPair } from '../../widgets/cost_details.js';
import { diagnosticList } from '../../widgets/diagnostics.js';
import { card, factList, fill, h, heading, notes, notice, section, stat } from '../../widgets/dom.js';
import { count, duration, jsonText, percent, plural, shorten, units } from '../../widgets/format.js';
import { groupBy } from '../../widgets/group_by.js';
import { hostColumn, hostElement } from '../../widgets/host_labels.js';
import { pageLink } from '../../widgets/links.js';
import { isInductorKernel } from '../../widgets/source_links.js';
import { markerControl } from '../../widgets/markers.js';
import { Table } from '../../widgets/table.js';
import { figure, unknown } from '../../widgets/values.js';
import { showGains } from '../replay/later.js';

/** @type {(Series & {key: keyof Parts, tip: string})[]} */
const PARTS = [
  { key: 'compute_ns', label: 'Compute', color: 'compute', tip: 'The device ran ops or kernels that compute.' },
  {
    key: 'communication_ns',
    label: 'Communication',
    color: 'communication',
    tip: 'The device ran a collective, and no compute.',
  },
  { key: 'copy_ns', label: 'Copies', color: 'copy', tip: 'The device only copied data, or waited for a copy.' },
  { key: 'input_ns', label: 'Input', color: 'input', tip: 'The device was idle while the host loaded input.' },
  { key: 'compile_ns', label: 'Compiling', color: 'compile', tip: 'The device was idle while the host compiled.' },
  { key: 'other_idle_ns', label: 'Other idle', color: 'idle', tip: 'The device was idle for any other reason.' },
  {
    key: 'unrecorded_ns',
    label: 'Unrecorded',
    color: 'unrecorded',
    tip: 'The collector lost the events of this time.',
  },
];

const NO_STEPS = 'No steps are marked, and nothing repeats often enough to infer them.';
const NO_DEVICES = 'The capture holds no work on a device.';
const LOST_EVENTS = 'A device lost events at unknown times, so its idle time is unknown.';

/**
 * Builds the links from a finding about one op to the op's code.
 * @param {Finding['link']} link
 */
function codeLinks(link) {
  const { op, program_id: programId } = link ?? {};
  if (!op || embedded) return [];
  const hasStages = programId != null || isInductorKernel(String(op));
  return [
    ' ',
    pageLink({ view: 'source', op, program_id: programId }, 'Source'),
    hasStages && ' · ',
    hasStages && pageLink({ view: 'stages', module: programId, op }, 'Stages'),
  ];
}

/** @param {Finding[]} findings @param {Map<string, HTMLElement>} gains By code, where each finding's gain goes. */
function findingsCard(findings, gains) {
  const items = findings.map(
    ({ code, text, next_step: next, at_stake_ns: stake, at_stake_bytes: bytes, share, link }) => {
      const tip = bytes
        ? 'The memory at stake.'
        : 'The time at stake: the most that fixing this could save, and its share of the time analysed.';
      const amount = bytes
        ? h('b', {}, units.bytes.short(bytes))
        : stake != null && [h('b', {}, duration(stake)), h('small', {}, share != null && percent(share))];
      const words = h(
        'div',
        {},
        h('p', { class: 'text' }, text),
        h('p', { class: 'note' }, next, codeLinks(link)),
        gains.get(code),
      );
      return h('li', {}, h('div', { class: 'stake', tip }, amount), words, link && pageLink(link, 'Show evidence →'));
    },
  );
  const list =
    items.length > 0 ? h('ol', { class: 'findings' }, items) : h('p', { class: 'note' }, 'Nothing stands out.');
  return card(heading('Findings', 'What costs the most time, ranked by the time at stake.'), list);
}

/** @param {Overview} overview */
function headline(overview) {
  const { steps, active, devices } = overview;
  const stepped = steps.count > 0;
  const known = devices.length > 0;
  const range = stepped && `${duration(steps.min_ns)} to ${duration(steps.max_ns)}`;
  return h(
    'div',
    { class: 'stats' },
    stepped &&
      stat(
        'Step time',
        'The mean length of a step, warm-up included, and its standard deviation.',
        figure(steps.mean_ns, units.time),
        steps.count > 1 && `± ${duration(steps.stddev_ns)}`,
      ),
    steps.count > 1 &&
      stat(
        'Median step',
        'Half of the steps are no longer than this. Beneath it: the shortest and the longest.',
        figure(steps.p50_ns, units.time),
        range,
      ),
    steps.count > 1 && stat('p99 step', '99% of the steps are no longer than this.', figure(steps.p99_ns, units.time)),
    stat(
      'Steps',
      steps.basis ?? NO_STEPS,
      figure(stepped ? steps.count : null, units.count, NO_STEPS),
      stepped ? steps.source : 'none found',
    ),
    stat(
      'Devices busy',
      'The share of the time at work in which a device ran an op, a kernel or a copy. It leaves out the start and end of the recording; the findings cover the same time.',
      recordedFigure(
        overview,
        'busy_share',
        known ? active?.busy_share : null,
        units.share,
        known ? LOST_EVENTS : NO_DEVICES,
      ),
      known && active && 'of the time at work',
    ),
  );
}

/** @type {(Series & {key: keyof Account, tip: string})[]} */
const ACCOUNT_PARTS = [
  { key: 'busy_ns', label: 'Busy at work', color: 'compute', tip: 'The device ran an op, a kernel or a copy.' },
  { key: 'idle_ns', label: 'Idle at work', color: 'other', tip: 'The device ran nothing while the run was at work.' },
  { key: 'unrecorded_ns', label: 'Not recorded', color: 'unrecorded', tip: 'The collector lost events of this time.' },
  {
    key: 'outside_ns',
    label: 'Start and end',
    color: 'idle',
    tip: 'The time before the first step or op and after the last, which is mostly the profiler’s own start and stop.',
  },
];

/** While a phase is selected, the time outside its steps is mostly that of the other phases. */
const OTHER_PHASES = {
  label: 'Other phases',
  tip: 'The time of the other phases, and that before the first step and after the last.',
};

/**
 * Shows the window of one device as a sum.
 * @param {Overview} overview
 */
function timeAccount(overview) {
  const { account, window, devices } = overview;
  const from = `from ${units.instant.short(window.start_ns)}`;
  const total = stat(
    'Window',
    'The range of time that these figures cover.',
    figure(window.end_ns - window.start_ns, units.time),
    from,
  );
  if (!account) return h('div', { class: 'stats account' }, total);
  const parts = ACCOUNT_PARTS.filter(({ key }) => key !== 'unrecorded_ns' || account[key]).map((part) =>
    part.key === 'outside_ns' && currentState().phase ? { ...part, ...OTHER_PHASES } : part,
  );
  const terms = parts.flatMap(({ key, label, color, tip }, at) => [
    stat(
      label,
      tip,
      recordedFigure(overview, key, account[key], units.time, LOST_EVENTS),
      h('span', { class: 'underline', style: { background: colorOf(color) } }),
    ),
    h('b', { class: 'sign' }, at < parts.length - 1 ? '+' : '='),
  ]);
  const bar = stackedBar(
    parts,
    parts.map(({ key }) => account[key] ?? 0),
    units.time,
  );
  const basis = devices.length > 1 ? 'The time of one device, as a mean over devices' : 'The device’s time';
  return h('div', { class: 'stats account' }, terms, total, h('div', { class: 'whole' }, h('small', {}, basis), bar));
}

/** @param {Overview} overview */
function utilizationStats({ utilization: run }) {
  if (run.flops_per_s == null && run.hbm_bytes_per_s == null) return null;
  return h(
    'div',
    { class: 'stats utilization' },
    utilizationPair(run),
    stat(
      'Largest part of op time',
      'What bounds the largest part of the ops’ time.',
      run.bound ? BOUNDS[run.bound].phrase : unknown(NO_ROOF),
      pageLink({ view: 'roofline' }, 'Roofline →'),
    ),
  );
}

/** @param {Parts[]} rows */
const partsIn = (rows, parts = PARTS) => parts.filter(({ key }) => rows.some((row) => row[key] > 0));

/** @param {Step} step */
const openStep = (step) => goTo(stepParams(step));

/** @param {Steps} steps */
function stepTable({ rows, count: total }) {
  /** @type {Column<Step>[]} */
  const columns = [
    { key: 'name', title: 'Step', tip: 'Click a step to select it and see it on the timeline.', grow: 1 },
    startColumn,
    timeColumn('duration_ns', 'Duration', 'The parts add up to it.'),
    ...PARTS.map(({ key, label, tip }) => ({
      ...timeColumn(key, label, tip),
      width: 124,
      hidden: !rows.some((row) => row[key] > 0),
    })),
  ];
  const source = { view: 'steps', params: { ...scopeParams(), limit: rows.length } };
  return new Table({ name: 'steps', columns, rows, total, source, maxRows: 10, onOpen: openStep }).element;
}

/** @param {Steps} steps @param {Page['timeline']} timeline */
function stepsCard(steps, timeline) {
  const { rows, parts, basis } = steps;
  const title = h(
    'div',
    { class: 'marked-heading' },
    heading('Steps', 'Each step, split by what the devices did. The legend gives the mean of each part.'),
    markerControl('step_marker', timeline),
    markerControl('input_marker', timeline),
  );
  if (rows.length === 0) return card(title, h('p', { class: 'note' }, basis ?? NO_STEPS));
  const known = partsIn(rows);
  const series = known.length > 0 ? known : [{ label: 'Duration', color: 'other' }];
  const valuesOf = (/** @type {Step} */ step) =>
    known.length > 0 ? known.map(({ key }) => step[key]) : [step.duration_ns];
  const columns = rows.map((step) => ({
    label: /\d+$/.exec(step.name.slice(-20))?.[0] ?? step.name,
    title: `${shorten(step.name, 100)}: ${duration(step.duration_ns)}`,
    values: valuesOf(step),
    open: () => openStep(step),
  }));
  const chart =
    rows.length > 1
      ? columnChart({ label: 'Time by step', series, columns, unit: units.time, height: 160 })
      : stackedBar(series, valuesOf(rows[0]), units.time);
  const means = known.map(
    ({ key }) => parts && `${duration(parts[key])} · ${percent(parts[key] / (steps.mean_ns || 1))}`,
  );
  const cut = steps.count > rows.length ? ` The chart shows the first ${count(rows.length)}.` : '';
  const table = h('details', {}, h('summary', { class: 'note' }, 'As a table'), stepTable(steps));
  return card(title, h('p', { class: 'note' }, `${basis ?? ''}${cut}`), chart, legend(series, means), table);
}

/** @param {Overview} overview */
function devicesCard(overview) {
  const { devices } = overview;
  if (devices.length === 0) return null;
  // These figures cover the whole window, whereas idle time everywhere else covers only the time at work.
  const ends = overview.account?.outside_ns && !currentState().phase ? ' + start and end' : '';
  const parts = PARTS.map((part) => (part.key === 'other_idle_ns' ? { ...part, label: part.label + ends } : part));
  const split = (/** @type {Device} */ device) =>
    stackedBar(
      parts,
      parts.map(({ key }) => device[key]),
      units.time,
    );
  /** @param {'busy_share' | 'busy_ns' | 'idle_ns'} key */
  const bounded = (key) => (/** @type {Device} */ device) =>
    recordedFigure(overview, key, device[key], key === 'busy_share' ? units.share : units.time, LOST_EVENTS);
  /** @type {Column<Device>[]} */
  const columns = [
    { key: 'name', title: 'Device', tip: 'Click a device to see only its figures.', grow: 1 },
    { ...hostColumn(devices, 'The host that it belongs to.'), grow: 1 },
    { key: 'model', title: 'Model', tip: 'As the capture names it.', grow: 1 },
    {
      tip: 'Busy time as a share of the part of the window that its host recorded.',
      key: 'busy_share',
      missing: LOST_EVENTS,
      title: 'Of window',
      cell: bounded('busy_share'),
      unit: units.share,
      width: 92,
    },
    { ...timeColumn('busy_ns', 'Busy', 'The union of its ops, kernels and copies.'), cell: bounded('busy_ns') },
    {
      ...timeColumn(
        'idle_ns',
        `Idle${ends}`,
        'All the time in which it ran nothing, in the part of the window that its host recorded.',
      ),
      missing: LOST_EVENTS,
      cell: bounded('idle_ns'),
    },
    {
      key: 'split',
      title: 'Split',
      tip: 'The window, by what the device did.',
      grow: 3,
      value: (device) => device.busy_share ?? 0,
      cell: split,
      graphic: true,
    },
    ...parts.map(({ key, label, tip }) => ({ ...timeColumn(key, label, tip), hidden: true })),
  ];
  const tools = [heading('Devices', 'How each device spent the window.'), legend(partsIn(devices, parts))];
  const onOpen = (/** @type {Device} */ { host, name }) => goTo({ view: 'overview', host, device: name });
  return card(
    new Table({ name: 'devices', columns, rows: devices, maxRows: 8, small: devices.length <= 8, tools, onOpen })
      .element,
  );
}

/** @param {Overview} overview */
function opsCard({ top_ops: rows, devices }) {
  /** @type {Column<Op>[]} */
  const columns = [
    nameColumn('Op', 'Click an op for its card.'),
    { key: 'category', title: 'Category', tip: 'The kind of op.', grow: 1 },
    { key: 'module', title: 'Program', tip: 'The compiled program that holds it.', grow: 1 },
    countColumn('Runs', 'On all devices.'),
    timeColumn('self_ns', 'Self time', 'Its time less that of the ops inside it, summed over runs and devices.'),
    { ...shareColumn('Of the self time of all ops.'), width: 140 },
  ];
  const tools = [heading('Top ops', 'The ops with the most self time.'), pageLink({ view: 'op_profile' }, 'All ops →')];
  const onOpen = (/** @type {Op} */ op) =>
    goTo({ view: 'op_profile', row: op.id, side: devices.length ? null : 'host' });
  const dispensable = ['module', 'category'];
  return card(
    new Table({ name: 'top ops', columns, dispensable, rows, maxRows: 10, small: true, tools, onOpen }).element,
  );
}

/** @param {Overview['precision']} rows */
function precisionCard(rows) {
  if (rows.length === 0) return null;
  /** @type {Column<Overview['precision'][number]>[]} */
  const columns = [
    { key: 'name', title: 'Type', tip: 'The data type that the op works in.', width: 70, grow: 1 },
    timeColumn('self_ns', 'Self time', 'Of the ops of this type.'),
    {
      key: 'share',
      title: 'Share',
      tip: 'Of the self time of all these ops.',
      unit: units.share,
      width: 110,
      bar: () => 'var(--compute)',
    },
  ];
  const tools = [heading('Precision', 'Time by data type.')];
  return card(new Table({ name: 'precision', columns, rows, maxRows: 10, small: true, tools }).element);
}

/** @param {HostEnvironment} host @param {boolean} open */
function hostDetails({ name, file, format, properties, devices }, open) {
  /** @param {Record<string, unknown>} values @returns {[string, Child][]} */
  const pairs = (values) => Object.entries(values ?? {}).map(([key, value]) => [key, shorten(jsonText(value), 2000)]);
  // Devices are grouped by model, so that each model is described once.
  const alike = groupBy(devices, (device) => device.model ?? '');
  const models = [...alike].map(([model, { length }]) => (model ? `${length} × ${model}` : plural(length, 'device')));
  const blocks = [...alike.values()].map(([first]) =>
    section(first.name, null, factList([['Model', first.model], ...pairs(first.properties)])),
  );
  const own = section('Host', null, factList([['File', file], ['Format', format], ...pairs(properties)]));
  return h(
    'details',
    { open },
    h('summary', {}, hostElement(name), h('small', {}, `  ${models.join(', ')}`)),
    h('div', { class: 'environment' }, own, blocks),
  );
}

/** @param {Page['timeline']} timeline */
const hasAllocator = async (timeline) =>
  (await timeline()).tracks.some(({ role, name }) => role === 'counter' && name.startsWith('Memory: '));

/**
 * The link shows once the session is known to be a server's, so the figures are drawn without waiting for that.
 * @param {Page['timeline']} timeline
 */
function servingLink(timeline) {
  const link = pageLink({ view: 'serving' }, 'See prefill and decode apart →');
  const line = h('p', { class: 'remarks', hidden: true }, 'This is a capture of an LLM server. ', link);
  timeline().then(
    (session) => (line.hidden = !session.has_serving),
    () => null,
  );
  return line;
}

/** @param {Page} page */
export async function render({ root, signal, timeline }) {
  const overview = /** @type {Overview} */ (
    await getJson('overview', { ...scopeParams(), ...ceilingParams() }, signal)
  );
  if (overview.unavailable && !overview.steps) {
    return fill(
      root,
      notice(
        'Nothing to analyse',
        h('p', {}, overview.unavailable),
        pageLink({ view: 'timeline' }, 'Open the timeline'),
      ),
    );
  }
  const { diagnostics, environment, unavailable } = overview;
  const remarks = notes([...(unavailable ? [unavailable] : []), ...overview.notes]);
  const hasFigures = overview.devices.length > 0 || overview.steps.count > 0;
  const onTime = overview.findings.filter((finding) => finding.at_stake_ns != null);
  const gains = new Map(onTime.map(({ code }) => [code, h('p', { class: 'gain' })]));
  const cards = [
    (hasFigures || overview.findings.length > 0) && findingsCard(overview.findings, gains),
    hasFigures
      ? card(
          headline(overview),
          timeAccount(overview),
          utilizationStats(overview),
          servingLink(timeline),
          remarks.length > 0 && h('div', { class: 'remarks' }, remarks),
        )
      : card(
          heading('No steps or ops', null),
          (await hasAllocator(timeline)) &&
            h(
              'p',
              {},
              'This capture records allocations. ',
              pageLink({ view: 'memory_profile' }, 'See what filled the memory →'),
            ),
          ...remarks,
          pageLink({ view: 'timeline' }, 'Open the timeline →'),
        ),
    stepsCard(overview.steps, timeline),
    devicesCard(overview),
    overview.top_ops.length > 0 && h('div', { class: 'pair' }, opsCard(overview), precisionCard(overview.precision)),
    diagnostics.length > 0 &&
      card(
        heading('Diagnostics', 'What was skipped or repaired while the files were read.'),
        diagnosticList(diagnostics),
      ),
    card(
      heading('Environment', 'Hosts, devices and versions, as the capture records them.'),
      environment.hosts.map((host) => hostDetails(host, environment.hosts.length === 1)),
    ),
  ];
  fill(root, h('div', { class: 'cards' }, cards));
  await showGains({ signal, timeline }, gains);
}
