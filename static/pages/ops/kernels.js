// kernels.js - the Kernels page: GPU kernels by time.
// URL state: within, q and sort; row for the chosen kernel, or event for the run in the details panel.

/** @import { Page, Rows } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { Group } from '../../widgets/within.js' */
/** @import { Kernel } from './types.js' */
import { getJson } from '../../base/api.js';
import { scopeParams, updateState } from '../../base/url.js';
import { countColumn, nameColumn, OP_LIMIT, shareColumn, timeColumn } from '../../widgets/columns.js';
import { fill, h, notes, notice, stat } from '../../widgets/dom.js';
import { showEvent } from '../../widgets/event_panel.js';
import { briefName, count, percent, plural, units } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { Table } from '../../widgets/table.js';
import { figure, unknown } from '../../widgets/values.js';
import { withinChip } from '../../widgets/within.js';
import { fitsPath, PathColumns, withPath } from '../replay/later.js';

const TENSOR_CORES = 'Whether it uses tensor or matrix cores, told from its name.';

/** @param {'grid' | 'block'} key @param {string} sortKey @param {string} title @param {string} tip @returns {Column<Kernel>} */
const shapeColumn = (key, sortKey, title, tip) => ({
  key,
  sortKey,
  title,
  tip,
  width: 84,
  value: (kernel) =>
    kernel[key] == null
      ? null
      : String(kernel[key])
          .replace(/[[\] ]/g, '')
          .replaceAll(',', '×')
          .replace(/(×1)+$/, ''),
});

/** @param {Kernel} kernel */
function owner({ op, op_id: id, op_count: owners, owner: cover }) {
  if (op === null && cover !== null) return h('span', { tip: 'No operator launched it, but this covers it.' }, cover);
  if (op === null) return unknown('Its launch is not in the capture, or names no op.');
  return [
    pageLink({ view: 'op_profile', row: id }, briefName(op)),
    owners > 1 &&
      h('small', { tip: `${plural(owners, 'op')} launch it. This is the costliest.` }, `+${count(owners - 1)}`),
  ];
}

/** @type {Column<Kernel>[]} */
const COLUMNS = [
  { ...nameColumn('Kernel', 'Click one for its longest run and what launched it.'), width: 320 },
  {
    key: 'op',
    title: 'Op',
    tip: 'The op that launched it, or else the annotation or function.',
    width: 120,
    grow: 1,
    cell: owner,
  },
  { ...countColumn('Runs', 'On all devices.'), width: 60 },
  { ...timeColumn('total_ns', 'Total', 'Summed over runs and devices.'), width: 72, sums: true },
  { ...shareColumn('Of the time of all kernels.'), width: 80 },
  { ...timeColumn('mean_ns', 'Mean', 'Total divided by runs.'), width: 72 },
  { ...timeColumn('min_ns', 'Min', 'Its shortest run.'), hidden: true },
  { ...timeColumn('max_ns', 'Max', 'Its longest run.'), hidden: true },
  shapeColumn('grid', 'grid_blocks', 'Grid', 'Blocks in the launch. Of several launch shapes, the costliest.'),
  shapeColumn('block', 'block_threads', 'Block', 'Threads in a block. Of several launch shapes, the costliest.'),
  {
    key: 'launch_shapes',
    title: 'Shapes',
    tip: 'How many different launch shapes it had.',
    unit: units.count,
    hidden: true,
  },
  { key: 'registers', title: 'Regs', tip: 'Registers for each thread.', unit: units.count, width: 52 },
  {
    key: 'shared_bytes',
    title: 'Shared',
    tip: 'Shared memory for each block, static and dynamic.',
    unit: units.bytes,
    width: 76,
  },
  {
    key: 'occupancy',
    title: 'Occupancy',
    tip: 'Active warps as a share of the most possible, as the profiler estimates it.',
    unit: units.share,
  },
  {
    key: 'tensor_core',
    title: 'Tensor',
    tip: TENSOR_CORES,
    width: 62,
    cell: (kernel) => (kernel.tensor_core === 'unknown' ? unknown('Its name does not tell.') : kernel.tensor_core),
  },
  {
    ...timeColumn('launch_delay_ns', 'Delay', 'The mean time from its launch on the host to its start on the device.'),
    width: 72,
    missing: 'Its launch is not in the capture.',
  },
];

/** @param {Page} page */
export async function render({ root, state, signal, timeline, watch }) {
  const params = { ...scopeParams(), within: state.within, limit: OP_LIMIT };
  const reply = /** @type {Rows<Kernel> & {total_ns: number, tensor_core_ns: number, within?: Group[]}} */ (
    await getJson('kernels', params, signal)
  );
  if (reply.unavailable) {
    return fill(
      root,
      notice(
        'No kernels to show',
        h('p', {}, reply.unavailable),
        pageLink({ view: 'op_profile' }, 'Open the op profile'),
      ),
    );
  }
  const { rows, total, total_ns: totalNs } = reply;
  const runs =
    total === rows.length &&
    plural(
      rows.reduce((sum, kernel) => sum + kernel.count, 0),
      'run',
    );
  const unknownNs = rows.reduce((sum, kernel) => sum + (kernel.tensor_core === 'unknown' ? kernel.total_ns : 0), 0);
  const stats = [
    stat(
      'Kernel time',
      'Summed over kernels and devices. Kernels that overlap count in full.',
      figure(totalNs, units.time),
    ),
    stat('Kernels', 'How many different names there are.', count(total), runs),
    stat(
      'On tensor cores',
      `The share of kernel time in kernels known to use them. ${TENSOR_CORES}`,
      figure(totalNs ? reply.tensor_core_ns / totalNs : null, units.share),
      unknownNs > 0 && `not known for ${total > rows.length ? 'at least ' : ''}another ${percent(unknownNs / totalNs)}`,
    ),
  ];
  const onOpen = (/** @type {Kernel} */ kernel) => updateState({ row: kernel.id, event: null });
  const onPath = fitsPath(params) ? new PathColumns('kernel') : null;
  const table = new Table({
    name: 'kernels',
    columns: withPath(COLUMNS, onPath),
    dispensable: ['slack_ns', 'launch_delay_ns', 'shared_bytes', 'registers', 'block', 'mean_ns'],
    rows,
    total,
    source: { view: 'kernels', params },
    sums: reply,
    tools: [withinChip(reply)],
    sort: '-total_ns',
    urlPrefix: '',
    onOpen,
  });
  fill(root, h('div', { class: 'stats' }, stats), notes(reply.notes), table.element);
  await watch(['row', 'event'], async (now) => {
    const id = now.row ?? rows.find(({ longest }) => longest === now.event)?.id;
    const kernel = await table.selectKey(id);
    signal.throwIfAborted();
    await showEvent({ ...now, event: now.event ?? kernel?.longest }, 'Its longest run', { row: null });
  });
  await onPath?.load({ signal, timeline }, table);
}
