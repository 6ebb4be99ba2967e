// idle.js - the Idle and input page: when the devices were idle, what the host did meanwhile, and the input pipeline's
// stages.
// URL state: cause (filters the gaps), q and sort (of the gaps), causes_q, causes_sort, stages_q, stages_sort.

/** @import { Page, Timeline } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Cause, DeviceMeans, Gap, GapKind, Gaps, Input, Stage } from './types.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { eventParams, rangeParams } from '../../base/query.js';
import { currentSelection, goTo, scopeParams, updateState } from '../../base/url.js';
import { colorOf, swatch } from '../../widgets/colors.js';
import { countColumn, nameColumn, ROW_LIMIT, shareColumn, startColumn, timeColumn } from '../../widgets/columns.js';
import { recordedFigure } from '../../widgets/cost_details.js';
import { card, fill, h, heading, notes, stat, symbolButton } from '../../widgets/dom.js';
import { percent, plural, shorten, units } from '../../widgets/format.js';
import { hostColumn } from '../../widgets/host_labels.js';
import { pageLink } from '../../widgets/links.js';
import { markerControl } from '../../widgets/markers.js';
import { Table } from '../../widgets/table.js';
import { figure, shortName } from '../../widgets/values.js';

const LISTED_GAPS = 2000;
const GAP = 'A gap is a time of 1 µs or more in which all of a host’s devices are idle, while the run is at work.';

/** @type {Record<GapKind, {title: string, tip: string}>} */
const KINDS = {
  host_late: { title: 'Host was late', tip: 'The host had not yet asked for the next work.' },
  slow_launch: { title: 'Slow launch', tip: 'The call that launches the next work took most of the gap.' },
  queued_wait: {
    title: 'Queued, waiting',
    tip: 'The next work was queued, and waited for an event or for another stream.',
  },
  device_pause: {
    title: 'Device paused',
    tip: 'The device paused between queued kernels, or inside a graph or a program.',
  },
};

/** @param {string} tip @returns {Column<any>} */
const kindColumn = (tip) => ({
  key: 'kind',
  title: 'Kind',
  tip,
  width: 130,
  value: (/** @type {Gap | Cause} */ row) => row.kind && KINDS[row.kind].title,
  missing: 'No work follows, or the capture does not show when it was launched.',
});

/**
 * Returns the parameters that open a gap on its host's timeline, with its cause selected.
 * @param {Timeline} session @param {Pick<Gap, 'host' | 'start_ns' | 'duration_ns' | 'event'>} gap
 */
const gapParams = ({ hosts }, { host, start_ns: start, duration_ns: length, event }) => ({
  ...rangeParams(start, length),
  ...(hosts.length > 1 && { host }),
  event,
});

/** @param {Timeline} session @returns {Column<Cause>[]} */
const causeColumns = (session) => [
  { ...nameColumn('What the host was doing', 'Click a cause to list only its gaps.'), width: 280 },
  kindColumn('The kind with the most time among its gaps.'),
  countColumn('Gaps', 'How many gaps it caused.'),
  timeColumn('total_ns', 'Total', 'Their summed length.'),
  { ...shareColumn('Of the time in all gaps.'), width: 140 },
  {
    ...timeColumn('other_idle_ns', 'Other idle', 'The part that is not input, compiling, overhead or queued work.'),
    missing: 'These gaps were not examined.',
  },
  {
    ...timeColumn('longest_ns', 'Longest', 'Its longest gap. Click it to see it on the timeline.'),
    cell: ({ longest_host: host, longest_start_ns: start, longest_ns: length, longest_event: event }) =>
      pageLink(gapParams(session, { host, start_ns: start, duration_ns: length, event }), figure(length, units.time)),
  },
  {
    key: 'recurrence',
    title: 'Recurs',
    tip: 'Whether its gaps come back in a pattern.',
    grow: 1,
    missing: 'No pattern was found.',
  },
  {
    ...timeColumn('period_ns', 'Period', 'The usual time from one of its gaps to the next.'),
    missing: 'Its gaps are not regular.',
  },
];

/** @param {Gap[]} gaps @returns {Column<Gap>[]} */
const gapColumns = (gaps) => [
  {
    key: 'cause',
    title: 'Cause',
    tip: 'What took most of the gap on the host. Click a gap to see it on the timeline.',
    grow: 1,
    width: 260,
    cell: (gap) => [swatch(gap.activity), shortName(gap.cause)],
  },
  kindColumn(
    'Why the next work did not start sooner. If it was queued, or the device paused, the host is not to blame.',
  ),
  { ...timeColumn('duration_ns', 'Length', GAP), width: 130, bar: (gap) => colorOf(gap.activity) },
  startColumn,
  {
    key: 'step',
    title: 'Step',
    tip: 'The step in which it began.',
    width: 130,
    missing: 'It lies outside every step.',
  },
  hostColumn(gaps, 'Whose devices were idle.'),
  {
    key: 'doing',
    title: 'Inside',
    tip: 'The calls that were open on the host, innermost first.',
    grow: 2,
    value: (gap) => gap.doing.toReversed().join(' ← '),
  },
];

/** @type {Column<Stage>[]} */
const STAGE_COLUMNS = [
  { key: 'name', title: 'Stage', tip: 'Click a stage to see its longest call on the timeline.', grow: 1, width: 200 },
  {
    key: 'pipeline',
    title: 'Pipeline',
    tip: 'tf.data, PyTorch’s DataLoader, or the program’s own loader.',
    width: 100,
  },
  countColumn('Calls', 'How often it ran.'),
  timeColumn('total_ns', 'Total', 'With the stages that it calls.'),
  timeColumn('self_ns', 'Self', 'Without the stages that it calls.'),
  timeColumn('mean_ns', 'Mean', 'Total divided by calls.'),
  { ...shareColumn('Of the self time of all stages.'), width: 140, bar: () => colorOf('input') },
];

/** @type {[keyof DeviceMeans, string, string][]} */
const IDLE_PARTS = [
  ['input_ns', 'Idle for input', 'A device had nothing to do while the host waited for input.'],
  ['compile_ns', 'Idle for compiling', 'A device had nothing to do while the host compiled.'],
  ['other_idle_ns', 'Other idle', 'A device had nothing to do for any other reason, the profiler’s own work included.'],
];

/**
 * Builds a figure's detail, under a line that says whether the figure is a mean or a sum.
 * @param {string | false} basis @param {string} detail
 */
const withBasis = (basis, detail) => (basis ? h('span', {}, basis, h('br'), detail) : detail);

/** The times that the findings put at stake. @param {Gaps} gaps @param {DeviceMeans} means @param {string | false} basis */
const idleParts = (gaps, means, basis) =>
  IDLE_PARTS.filter(([key]) => means[key] > 0).map(([key, title, tip]) =>
    stat(
      title,
      `${tip} It is a mean over devices, as in the findings.`,
      recordedFigure(gaps, key, means[key], units.time),
      withBasis(basis, `${percent(means[key] / means.active_ns)} of the time at work`),
    ),
  );

/** @param {Gaps} gaps @param {Input} input @param {Timeline} session @param {Page['timeline']} timeline */
function headline(gaps, input, { hosts }, timeline) {
  const { host, hosts: listed } = currentSelection();
  const sum = !host && (listed.length || hosts.length) > 1 && 'Sum over hosts';
  const mean = (hosts.length > 1 || hosts[0]?.devices.length > 1) && 'Mean per device';
  const known = !gaps.unavailable && gaps.total_ns !== null;
  // A name in brackets is a placeholder for time without a cause, such as the time after the last recorded work.
  const hostCauses = gaps.causes?.filter(({ kind }) => kind !== 'queued_wait' && kind !== 'device_pause');
  const cause = hostCauses?.find(({ name }) => !name.startsWith('(')) ?? hostCauses?.[0];
  const stats = [
    ...(gaps.device_means ? idleParts(gaps, gaps.device_means, mean) : []),
    stat(
      'Idle in gaps',
      `${GAP} Summed over hosts.`,
      recordedFigure(gaps, 'total_ns', known ? gaps.total_ns : null, units.time, gaps.unavailable),
      known && withBasis(sum, plural(gaps.total, 'gap')),
    ),
    known &&
      stat(
        'Longest gap',
        GAP,
        recordedFigure(gaps, 'total_ns', gaps.rows[0]?.duration_ns, units.time, 'There are no gaps.'),
        gaps.rows[0] && shorten(gaps.rows[0].cause, 40),
      ),
    cause &&
      stat(
        'Main cause',
        'What the host was doing for the most idle time, leaving out gaps before work that was already queued.',
        shortName(cause.name),
        `${percent(cause.share)} of the time in gaps`,
      ),
    ...(gaps.kinds ?? []).map(({ name, total_ns, share }) =>
      stat(
        KINDS[name].title,
        KINDS[name].tip,
        recordedFigure(gaps, 'total_ns', total_ns, units.time),
        withBasis(sum, `${percent(share)} of the time in gaps`),
      ),
    ),
    stat(
      'Host waits for input',
      'All the time in which the program waited for its input pipeline, even before the first step or while the devices still had work.',
      figure(input.wait_ns, units.time, input.unavailable),
      input.wait_ns != null && sum,
    ),
    input.slowest &&
      input.total > 1 &&
      stat(
        'Slowest stage',
        'The stage of the input pipeline with the most self time.',
        shortName(input.slowest),
        input.slowest_function && `in ${shorten(input.slowest_function, 80)}`,
      ),
  ];
  const remarks = notes([...(gaps.unavailable ? [gaps.unavailable] : []), ...(gaps.notes ?? [])]);
  const title = h(
    'div',
    { class: 'marked-heading' },
    heading('Idle and input', null),
    markerControl('step_marker', timeline),
    markerControl('input_marker', timeline),
  );
  return card(
    title,
    h('div', { class: 'stats' }, stats),
    remarks.length > 0 && h('div', { class: 'remarks' }, remarks),
  );
}

/** @param {Input} input */
function inputCard({ rows, total, unavailable }) {
  const title = heading('Input pipeline', 'Time by stage, on all threads.');
  if (unavailable) return card(title, h('p', { class: 'note' }, unavailable));
  const source = { view: 'input', params: { ...scopeParams(), limit: ROW_LIMIT } };
  const onOpen = (/** @type {Stage} */ stage) => goTo(eventParams(stage.longest));
  return card(
    new Table({
      name: 'input stages',
      columns: STAGE_COLUMNS,
      rows,
      total,
      source,
      sort: '-self_ns',
      urlPrefix: 'stages_',
      maxRows: 10,
      tools: [title],
      onOpen,
    }).element,
  );
}

/** @param {Gaps} all @param {string | undefined} cause @param {Timeline} session @param {AbortSignal} signal */
async function gapTable(all, cause, session, signal) {
  const params = { ...scopeParams(), cause, limit: LISTED_GAPS };
  const { rows, total } = cause ? /** @type {Gaps} */ (await getJson('gaps', params, signal)) : all;
  const chip =
    cause &&
    h(
      'span',
      { class: 'chip' },
      shorten(cause, 50),
      symbolButton('×', 'List the gaps of every cause', () => updateState({ cause: null })),
    );
  const onOpen = (/** @type {Gap} */ gap) => goTo(gapParams(session, gap));
  const tools = [heading('Gaps', GAP), chip];
  return new Table({
    name: 'gaps',
    columns: gapColumns(rows),
    rows,
    total,
    source: { view: 'gaps', params },
    sort: '-duration_ns',
    urlPrefix: '',
    maxRows: 12,
    tools,
    onOpen,
  }).element;
}

/** @param {Page} page */
export async function render({ root, signal, watch, timeline }) {
  /** @type {[Gaps, Input]} */
  const [gaps, input] = await Promise.all([
    getJson('gaps', { ...scopeParams(), limit: LISTED_GAPS }, signal),
    getJson('input', { ...scopeParams(), limit: ROW_LIMIT }, signal),
  ]);
  const session = await timeline();
  if (!gaps.rows?.length)
    return fill(root, h('div', { class: 'cards' }, headline(gaps, input, session, timeline), inputCard(input)));
  const causes = new Table({
    name: 'causes',
    key: 'name',
    columns: causeColumns(session),
    dispensable: ['period_ns', 'other_idle_ns'],
    rows: gaps.causes,
    sort: '-total_ns',
    urlPrefix: 'causes_',
    maxRows: 7,
    tools: [heading('Causes', 'Gaps, grouped by what the host was doing.')],
    onOpen: (cause) => updateState({ cause: cause.name }),
  });
  const list = card();
  fill(
    root,
    h(
      'div',
      { class: 'cards' },
      headline(gaps, input, session, timeline),
      card(causes.element),
      list,
      inputCard(input),
    ),
  );
  const nextSignal = signalFactory(signal);
  await watch(['cause'], async ({ cause }) => {
    await causes.selectKey(cause);
    fill(list, await gapTable(gaps, cause, session, nextSignal()));
  });
}
