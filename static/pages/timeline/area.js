// area.js - the details panel of a selected area, and the export of a range.

/** @import { Params, Rows } from '../../base/types.js' */
/** @import { Details } from '../../widgets/panel.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Area, Stage } from './stage.js' */
/** @import { SelectionRow } from './types.js' */
import { apiUrl, getJson } from '../../base/api.js';
import { roundTime } from '../../base/query.js';
import { colorOf } from '../../widgets/colors.js';
import { countColumn, nameColumn, ROW_LIMIT, timeColumn } from '../../widgets/columns.js';
import { h } from '../../widgets/dom.js';
import { duration, plural } from '../../widgets/format.js';
import { linkButton } from '../../widgets/links.js';
import { Table } from '../../widgets/table.js';

/** @type {Column<SelectionRow>[]} */
const COLUMNS = [
  nameColumn('Name', 'Events of one name are added up. Click a row to select its longest.'),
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
 * Returns the address that exports the selected area, or else the visible time on the tracks that pass the filter.
 * @param {Stage} stage @param {Params} scope
 */
export function exportUrl({ area, view, filteredTracks }, scope) {
  const tracks = area?.tracks ?? filteredTracks ?? [];
  const [start, end] = area ? [area.start_ns, area.end_ns] : [view.from, view.to];
  return apiUrl('export', { ...scope, start_ns: roundTime(start), end_ns: roundTime(end), tracks: tracks.join(',') });
}

/**
 * @param {Stage} stage @param {Area} area @param {Params} scope @param {(id: string) => unknown} select
 * @param {AbortSignal} signal @returns {Promise<Details>}
 */
export async function areaDetails(stage, area, scope, select, signal) {
  const { start_ns, end_ns } = area;
  // Derived tracks repeat the file's events, so they are counted only when no other track is selected.
  const derived = new Set(stage.timeline.tracks.filter((track) => track.derived).map(({ id }) => id));
  const recorded = area.tracks?.filter((id) => !derived.has(id));
  const tracks = recorded?.length ? recorded : area.tracks;
  const params = { ...scope, start_ns, end_ns, tracks: tracks?.join(','), limit: ROW_LIMIT };
  const reply = /** @type {Rows<SelectionRow> & {event_count: number}} */ (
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
  const extent = `${plural(reply.event_count ?? 0, 'event')} on ${tracks ? plural(tracks.length, 'track') : 'all tracks'}`;
  return {
    title: [
      `Area of ${duration(end_ns - start_ns)}`,
      h('small', {}, extent, tracks?.length !== area.tracks?.length && ', without the derived ones'),
    ],
    actions: [h('small', {}, 'Analyse this range:'), ...links],
    body: table.element,
  };
}
