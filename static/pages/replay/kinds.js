// kinds.js - the kinds of time on the critical path, and the bar and the columns that show them.

/** @import { Column } from '../../widgets/table.js' */
/** @import { PathRow } from './types.js' */
import { legend, stackedBar } from '../../widgets/chart.js';
import { colorDot, colorOf } from '../../widgets/colors.js';
import { timeColumn } from '../../widgets/columns.js';
import { h } from '../../widgets/dom.js';
import { duration, units } from '../../widgets/format.js';
import { shortName } from '../../widgets/values.js';

export const KINDS = [
  { key: 'compute', label: 'Compute', color: 'compute', tip: 'Ops and kernels that compute.' },
  {
    key: 'communication',
    label: 'Communication',
    color: 'communication',
    tip: 'Collectives moving data, after the last participant has come. Faster links shorten this.',
  },
  { key: 'copy', label: 'Copies', color: 'copy', tip: 'Copies on the device, and to or from it.' },
  {
    key: 'launch',
    label: 'Launches',
    color: 'launch',
    tip: 'Calls that launch work, the delay until that work starts, and the gaps between kernels.',
  },
  { key: 'input', label: 'Input', color: 'input', tip: 'Loading batches. With this gone, input is never late.' },
  { key: 'host', label: 'Host', color: 'other', tip: 'All other code on the host.' },
  {
    key: 'unexplained',
    label: 'Unexplained',
    color: 'unrecorded',
    tip: 'A device waited for something that the capture does not show. A replay leaves this time out.',
  },
];

export const SLACK_TIP = 'How much longer its tightest run could take without delaying the end of a step.';

/** @param {PathRow} row */
const kindOf = (row) => KINDS.find(({ key }) => key === row.kind);

/** @param {PathRow[]} rows The path by kind. */
const timesOf = (rows) => KINDS.map(({ key }) => rows.find(({ name }) => name === key)?.on_path_ns ?? 0);

/** @param {PathRow[]} rows The path by kind. */
export const kindBar = (rows) => stackedBar(KINDS, timesOf(rows), units.time);

/** @param {PathRow[]} rows The path by kind. */
export function kindLegend(rows) {
  const times = timesOf(rows);
  return legend(
    KINDS.filter((_, at) => times[at] > 0),
    times.filter((time) => time > 0).map(duration),
  );
}

/** @param {PathRow} row */
export const pathName = (row) => [
  colorDot(kindOf(row)?.color, kindOf(row)?.label),
  h('span', { class: 'cut' }, shortName(row.name, row.short_name)),
];

/** @param {string} title @param {string} tip How the time on the path is computed. @returns {Column<PathRow>[]} */
export const pathColumns = (title, tip) => [
  {
    key: 'name',
    title,
    tip: 'A name in parentheses stands for time between events.',
    width: 200,
    grow: 3,
    cell: pathName,
  },
  { key: 'kind', title: 'Kind', tip: 'What most of its time is spent on.', width: 120 },
  { ...timeColumn('on_path_ns', 'On path', tip), sums: true },
  {
    key: 'share',
    title: 'Share',
    tip: 'Of the length of the path.',
    unit: units.share,
    width: 130,
    bar: (row) => colorOf(kindOf(row)?.color),
  },
];
