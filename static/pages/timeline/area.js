// area.js - the details panel of a selected area, and the export of a range.

/** @import { Params, Range, Rows } from '../../base/types.js' */
/** @import { Details } from '../../widgets/panel.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Stage } from './stage.js' */
/** @import { SelectionRow } from './types.js' */
import { apiUrl, getJson } from '../../base/api.js';
import { roundTime } from '../../base/query.js';
import { hostOfId } from '../../base/selection.js';
import { scopeParams } from '../../base/url.js';
import { colorOf } from '../../widgets/colors.js';
import { countColumn, nameColumn, ROW_LIMIT, timeColumn } from '../../widgets/columns.js';
import { h } from '../../widgets/dom.js';
import { duration, plural } from '../../widgets/format.js';
import { linkButton } from '../../widgets/links.js';
import { Table } from '../../widgets/table.js';

/** @type {Record<string, string>} */
const PLACES = { thread: 'on a thread', stream: 'on a stream', async_ops: 'in flight' };

/** @type {Column<SelectionRow>[]} */
const COLUMNS = [
  nameColumn('Name', 'Events of one name and kind are added up. Click a row to select its longest.'),
  {
    key: 'kind',
    title: 'Kind',
    tip: 'What the events are, and where they ran. A kernel and its launch can have the same name.',
    width: 160,
    cell: (row) => `${row.kind.replace('_', ' ')} ${PLACES[row.track_role] ?? ''}`,
  },
  countColumn('Count', 'Events that touch the area.'),
  timeColumn('total_ns', 'Total', 'Their time inside the area.'),
  {
    ...timeColumn('self_ns', 'Self', 'Their time inside the area, less that of the events within them.'),
    width: 130,
    bar: (row) => colorOf(row.activity),
  },
  timeColumn('mean_ns', 'Mean', 'Total divided by count.'),
];

/**
 * Returns the parameters of the selected area, which its table and its export share.
 * @param {Stage} stage @returns {Params}
 */
function areaParams({ area, list, timeline }) {
  const params = { ...scopeParams(), version: timeline.version };
  if (!area?.tracks) return params;
  // Derived tracks repeat the file's events, so they are counted only when no other track of events is selected.
  const isCounter = (/** @type {string} */ id) => list.byId.get(id)?.role === 'counter';
  const recorded = area.tracks.filter((id) => isCounter(id) || !list.byId.get(id)?.derived);
  return { ...params, tracks: (recorded.every(isCounter) ? area.tracks : recorded).join(',') };
}

/**
 * Returns the address that exports the selected area, or else the visible time on the tracks that pass the filter.
 * @param {Stage} stage @param {Params} scope
 */
export function exportUrl(stage, scope) {
  const inView = { start_ns: roundTime(stage.view.from), end_ns: roundTime(stage.view.to) };
  return apiUrl('export', stage.area ? areaParams(stage) : { ...stage.drawnScope(scope), ...inView });
}

/** @param {Stage} stage @param {Params} params */
function describeTracks({ area, list }, { tracks, device, host, hosts }) {
  if (!tracks) return device ?? (host || hosts ? `all tracks of ${plural(list.hosts.length, 'host')}` : 'all tracks');
  const ids = String(tracks).split(',');
  const wholeHosts = ids.filter((id) => list.hostsById.get(hostOfId(id))?.track === id).length;
  const parts = [
    wholeHosts && plural(wholeHosts, 'host'),
    ids.length > wholeHosts && plural(ids.length - wholeHosts, 'track'),
  ];
  return (
    parts.filter(Boolean).join(' and ') + (ids.length === area?.tracks?.length ? '' : ', without the derived ones')
  );
}

/**
 * Returns the table of the selected area, and the time that the area covers.
 * @param {Stage} stage @param {(id: string) => unknown} select @param {AbortSignal} signal
 * @returns {Promise<Details & {window: Range}>}
 */
export async function areaDetails(stage, select, signal) {
  /** @type {Params} */
  const params = { ...areaParams(stage), limit: ROW_LIMIT };
  const reply = /** @type {Rows<SelectionRow> & {event_count: number, window: Range}} */ (
    await getJson('selection', { ...params, sort: '-self_ns' }, signal)
  );
  const analyses = Object.entries({
    overview: 'Overview',
    op_profile: 'Op profile',
    kernels: 'Kernels',
    idle: 'Idle and input',
  });
  const links = analyses.map(([view, title]) => linkButton({ view }, title));
  const table = new Table({
    name: 'selection',
    columns: COLUMNS,
    rows: reply.rows ?? [],
    total: reply.total,
    source: { view: 'selection', params },
    sort: '-self_ns',
    onOpen: (row) => select(row.longest),
  });
  const { window } = reply;
  // The overview gives the mean of the hosts' steps, which is shorter if the hosts start at different times.
  const extent = params.step && stage.list.hosts.length > 1 ? ' from the first host’s start to the last one’s end' : '';
  return {
    window,
    title: [
      `${params.step ? 'Step' : 'Area'} of ${duration(window.end_ns - window.start_ns)}${extent}`,
      h('small', {}, `${plural(reply.event_count ?? 0, 'event')} on ${describeTracks(stage, params)}`),
    ],
    actions: [h('small', {}, 'Analyse this selection:'), ...links],
    body: table.element,
  };
}
