// pipeline.js - the Pipeline page: the bubbles of each stage and worker, and which of them holds the others up.
// URL state: q and sort, stages_sort.

/** @import { Page } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Pipeline, PipelineTimes, Stage, Worker } from './types.js' */
import { getJson } from '../../base/api.js';
import { goTo, scopeParams } from '../../base/url.js';
import { legend, stackedBar } from '../../widgets/chart.js';
import { ROW_LIMIT, timeColumn } from '../../widgets/columns.js';
import { card, fill, h, heading, notes, notice, stat } from '../../widgets/dom.js';
import { duration, percent, plural, shorten, units } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { hostsParams } from './links.js';

/** @type {{key: keyof PipelineTimes, label: string, color: string, tip: string}[]} */
const PARTS = [
  { key: 'work_ns', label: 'Work', color: 'compute', tip: 'Kernels and ops other than collectives.' },
  {
    key: 'bubble_ns',
    label: 'Bubble',
    color: 'sync',
    tip: 'Exposed transfers between stages, and waits for another stage in other collectives.',
  },
  {
    key: 'waiting_ns',
    label: 'Waiting',
    color: 'peer-wait',
    tip: 'In collectives, for other workers of the same stage.',
  },
  { key: 'communication_ns', label: 'Collectives', color: 'communication', tip: 'The rest of their exposed time.' },
  { key: 'idle_ns', label: 'Idle', color: 'idle', tip: 'Neither work nor a collective.' },
];
const BUBBLE_SHARE_TIP = 'The bubble over the time from a worker’s first work to its last.';

/** @type {Column<Stage | Worker>} */
const STAGE_COLUMN = {
  key: 'stage',
  title: 'Stage',
  tip: 'The position in the pipeline, from 0.',
  unit: units.count,
  width: 64,
};

/** @type {Column<Stage | Worker>[]} */
const TIME_COLUMNS = [
  {
    key: 'standing',
    title: 'Standing',
    tip: 'Slow if it computes a tenth longer than the median.',
    width: 104,
    cell: (row) => h('b', {}, row.standing),
  },
  {
    key: 'parts',
    title: 'Time',
    tip: 'How the time divides.',
    graphic: true,
    width: 120,
    grow: 3,
    value: (row) => row.work_share,
    cell: (row) =>
      stackedBar(
        PARTS,
        PARTS.map(({ key }) => row[key]),
        units.time,
      ),
  },
  { key: 'bubble_share', title: 'Bubble share', tip: BUBBLE_SHARE_TIP, unit: units.share, width: 104 },
  ...PARTS.map(({ key, label, tip }) => ({
    ...timeColumn(key, label, tip),
    width: key === 'communication_ns' ? 96 : 76,
  })),
];

/** @param {Pipeline} reply */
function headline(reply) {
  const worker = reply.rows.find(({ host }) => host === reply.slow_worker)?.label ?? reply.slow_worker;
  const slow = [reply.slow_stage !== null && `Stage ${reply.slow_stage}`, worker && shorten(worker, 100)].filter(
    Boolean,
  );
  const title =
    slow.length > 1
      ? `${slow.join(' and ')} hold up the pipeline`
      : worker
        ? `The pipeline waits for ${slow[0]}`
        : slow.length
          ? `${slow[0]} holds up the pipeline`
          : reply.excess_ns === null
            ? 'The stages were not compared'
            : 'No slow stage or worker';
  const replay = slow.length > 0 && pageLink({ view: 'what_if', stragglers: 'spread' }, 'Replay it with even work →');
  const share = (/** @type {number | null} */ time) =>
    time !== null && `${percent(time / reply.duration_ns)} of ${duration(reply.duration_ns)}`;
  const stats = [
    stat(
      'Stages',
      'In the longest pipeline.',
      figure(reply.stage_count, units.count),
      `in ${plural(reply.pipeline_count, 'pipeline')}`,
    ),
    ...PARTS.slice(0, 3).map(({ key, label, tip }) =>
      stat(label, `${tip} The mean over workers.`, figure(reply[key], units.time), share(reply[key])),
    ),
    stat(
      'Uneven work',
      'The busiest worker’s work beyond the mean worker’s, which is about what even work would save.',
      figure(reply.excess_ns, units.time, reply.verdict),
      share(reply.excess_ns),
    ),
  ];
  const remarks = notes(reply.notes);
  return [
    card(h('h2', {}, title), h('p', {}, reply.verdict, ' ', replay)),
    card(h('div', { class: 'stats' }, stats), remarks.length > 0 && h('div', { class: 'remarks' }, remarks)),
  ];
}

/** @param {Page} page */
export async function render({ root, signal, timeline }) {
  const params = { ...scopeParams(), limit: ROW_LIMIT };
  const reply = /** @type {Pipeline} */ (await getJson('pipeline', params, signal));
  if (reply.unavailable) return fill(root, notice('No pipeline was found', h('p', {}, reply.unavailable)));
  const session = await timeline();
  const stages = new Table({
    name: 'stages',
    key: 'stage',
    columns: [
      STAGE_COLUMN,
      { key: 'worker_count', title: 'Workers', tip: 'The recorded ones.', unit: units.count, width: 80 },
      ...TIME_COLUMNS,
    ],
    rows: reply.stages,
    maxRows: 16,
    small: true,
    tools: [heading('Stages', 'Times cover the whole selection, as means over a stage’s workers.'), legend(PARTS)],
  });
  const severalDevices = new Set(reply.rows.map(({ host }) => host)).size < reply.rows.length;
  const workers = new Table({
    name: 'workers',
    columns: [
      { key: 'label', title: 'Worker', tip: 'Click it to see its pipeline on the timeline.', width: 90, grow: 1 },
      { key: 'device', title: 'Device', tip: 'The worker’s device.', width: 80, hidden: !severalDevices },
      { key: 'pipeline', title: 'Pipeline', tip: 'The number of its pipeline, from 0.', unit: units.count, width: 76 },
      STAGE_COLUMN,
      ...TIME_COLUMNS,
    ],
    rows: reply.rows,
    total: reply.total,
    source: { view: 'pipeline', params },
    sort: '-work_ns',
    urlPrefix: '',
    maxRows: 12,
    tools: [heading('Workers', 'A worker is one device that runs one stage.')],
    onOpen: ({ host, pipeline }) =>
      goTo(
        hostsParams(session, [host, ...reply.rows.filter((row) => row.pipeline === pipeline).map((row) => row.host)]),
      ),
  });
  const cards = [...headline(reply), card(stages.element), card(workers.element)];
  fill(root, h('div', { class: 'sheet' }, h('div', { class: 'cards' }, cards)));
}
