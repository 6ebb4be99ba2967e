// roofline_table.js - the columns of the roofline's table.

/** @import { Column } from '../../widgets/table.js' */
/** @import { RooflineRow } from './types.js' */
import { colorDot, colorOf } from '../../widgets/colors.js';
import { countColumn, sizeColumn, timeColumn } from '../../widgets/columns.js';
import { COST_TIPS, markBounds, ROOF_COLUMNS, SOURCES } from '../../widgets/cost_details.js';
import { h } from '../../widgets/dom.js';
import { shorten, units } from '../../widgets/format.js';
import { shortName, unknown } from '../../widgets/values.js';
import { briefShapes, familyOf, INTENSITY } from './op_labels.js';

/**
 * Describes an op's program. The FLOPs of a run are included, to tell apart programs that have one name but different
 * shapes.
 * @param {RooflineRow} row
 */
const programOf = ({ module, matrix_flops: flops, count }) =>
  [module, flops && `${units.flops.short(flops / count)} a run`].filter(Boolean).join(' · ');

/** @param {RooflineRow} row */
export const searchText = (row) =>
  [row.name, row.category, row.module, briefShapes(row.shapes), row.data_type].filter(Boolean).join('\n');

/**
 * Returns a cell renderer that says why a value is unknown, when the op has no cost.
 * @param {'intensity' | 'flops_per_s' | 'hbm_bytes_per_s'} key @returns {Column<RooflineRow>['cell']}
 */
const explainUnknown = (key) => (row) =>
  row[key] == null && row.flops == null && row.bytes == null && row.basis ? unknown(row.basis) : undefined;

/** @param {string} key @param {string} title @param {string} tip @returns {Column<RooflineRow>} */
const bytesColumn = (key, title, tip) => markBounds({ ...sizeColumn(key, title, tip), hidden: true });

/** @param {'flops_source' | 'bytes_source'} key @param {string} title @returns {Column<RooflineRow>} */
const sourceColumn = (key, title) => ({
  key,
  title,
  tip: 'Where the figure came from.',
  hidden: true,
  cell: (row) => SOURCES[row[key] ?? ''],
});

/** @type {Column<RooflineRow>[]} */
export const COLUMNS = [
  {
    key: 'name',
    title: 'Op',
    tip: 'Click an op for its card. A PyTorch operator has a row for each set of input shapes.',
    width: 260,
    grow: 3,
    cell: (row) => [
      colorDot(familyOf(row).color, familyOf(row).tip),
      shortName(row.name, row.short_name),
      h('small', {}, shorten(briefShapes(row.shapes) || programOf(row), 300)),
    ],
  },
  { key: 'category', title: 'Category', tip: 'The kind of op.', width: 100, grow: 1 },
  { key: 'module', title: 'Program', tip: 'The compiled program that holds it.', grow: 1, hidden: true },
  { key: 'program_id', title: 'Program id', tip: 'Tells apart programs of one name.', hidden: true },
  { key: 'shapes', title: 'Shapes', tip: 'Of its inputs.', grow: 1, hidden: true },
  { key: 'data_type', title: 'Type', tip: 'The data type that it works in.', width: 54 },
  { ...countColumn('Runs', 'Those that did work on a device.'), width: 60 },
  {
    ...timeColumn(
      'time_ns',
      'Time',
      'Its device time, summed over runs and devices. On a CPU it lasts until the thread pool has finished its work.',
    ),
    width: 76,
    sums: true,
  },
  { key: 'share', title: 'Share', tip: 'Of the time of all ops.', unit: units.share, hidden: true },
  ROOF_COLUMNS.ideal,
  { ...ROOF_COLUMNS.lost, width: 104, bar: (row) => colorOf(familyOf(row).color) },
  ROOF_COLUMNS.share,
  ROOF_COLUMNS.bound,
  {
    key: 'intensity',
    title: 'Intensity',
    tip: 'FLOPs for each byte of main memory.',
    unit: INTENSITY,
    width: 76,
    cell: explainUnknown('intensity'),
  },
  markBounds({
    key: 'flops_per_s',
    title: 'FLOP/s',
    tip: 'Its FLOPs divided by its time.',
    unit: units.flopRate,
    width: 116,
    cell: explainUnknown('flops_per_s'),
  }),
  markBounds({
    key: 'hbm_bytes_per_s',
    title: 'Bandwidth',
    tip: 'Its bytes of main memory divided by its time.',
    unit: units.byteRate,
    width: 98,
    cell: explainUnknown('hbm_bytes_per_s'),
  }),
  markBounds({ key: 'flops', title: 'FLOPs', tip: COST_TIPS.flops, unit: units.flops, width: 100, hidden: true }),
  bytesColumn('bytes', 'Bytes', COST_TIPS.bytes),
  bytesColumn('hbm_bytes', 'HBM bytes', 'Of main memory.'),
  bytesColumn('vmem_bytes', 'VMEM bytes', 'Of a TPU’s vector memory.'),
  bytesColumn('cmem_bytes', 'CMEM bytes', 'Of a TPU’s common memory.'),
  bytesColumn('host_bytes', 'Host bytes', 'To or from the host.'),
  bytesColumn('link_bytes', 'Link bytes', 'Sent to other devices.'),
  sourceColumn('flops_source', 'FLOPs from'),
  sourceColumn('bytes_source', 'Bytes from'),
  { key: 'basis', title: 'Basis', tip: 'How a run’s cost was reached, or why it is unknown.', grow: 2, hidden: true },
];
