// views/roofline_table.js - the roofline's rows: their types, their colours and their columns.
/** @import { Ceilings } from '../ceilings_editor.js' */
/** @import { Cost, Coverage, Utilization } from '../cost_details.js' */
/** @import { Unit } from '../format.js' */
/** @import { Column } from '../table.js' */
/** @import { Rows } from '../types.js' */
import { colorOf } from '../colors.js';
import { countColumn, timeColumn } from '../columns.js';
import { COST_TIPS, GRADE_COLUMNS, SOURCES } from '../cost_details.js';
import { h } from '../dom.js';
import { briefName, shorten, units, unknown } from '../format.js';

/**
 * @typedef {{from: number, to: number}} Range
 * @typedef {Cost & {name: string, program_id: string | null, module: string | null, category: string | null,
 *   activity: string, shapes: string | null, count: number, time_ns: number, share: number, intensity: number | null,
 *   matrix_flops: number | null, hbm_bytes: number | null, vmem_bytes: number | null, cmem_bytes: number | null,
 *   hbm_bytes_per_s: number | null, roof: string | null}} RooflineRow
 * @typedef {{name: string, host: string, start_ns: number, duration_ns: number, intensity: number | null,
 *   flops_per_s: number | null, hbm_bytes_per_s: number | null}} RooflineStep
 * @typedef {Rows<RooflineRow> & {ceilings: Ceilings | null, utilization: Utilization, coverage: Coverage,
 *   bounds: {bound: string, time_ns: number, share: number | null, remedy: string | null}[],
 *   steps: RooflineStep[]}} Roofline
 */

/** @type {Unit} */
export const INTENSITY = {
  short: (value) => (value >= 1000 ? units.number.short(value) : String(Number(value.toPrecision(3)))),
  exact: (value) => `${value.toPrecision(6)} FLOPs for each byte`,
};

/** Frameworks have hundreds of categories, and a chart has room for a few colours. */
export const FAMILIES = [
  { key: 'product', label: 'Products', color: 'compute', tip: 'Matrix products and convolutions.' },
  { key: 'attention', label: 'Attention', color: 'input', tip: 'Fused attention.' },
  { key: 'reduction', label: 'Reductions', color: 'launch', tip: 'Sums, norms, softmax and pooling.' },
  { key: 'elementwise', label: 'Elementwise', color: 'compile', tip: 'Other ops that pass over their data once.' },
  { key: 'copy', label: 'Copies', color: 'copy', tip: 'Copies, changes of layout and indexing.' },
  { key: 'communication', label: 'Collectives', color: 'communication', tip: 'Communication between devices.' },
  { key: 'other', label: 'No cost', color: 'other', tip: 'Ops whose cost is not known.' },
];

/** @param {RooflineRow} row */
function familyKey({ name, category, activity, flops, bytes, matrix_flops: matrixFlops }) {
  if (activity === 'communication' || activity === 'copy') return activity;
  if (flops == null && bytes == null) return 'other';
  if (matrixFlops) return /attention|attn|fmha/i.test(`${name} ${category}`) ? 'attention' : 'product';
  if (/copy|formatting|indexing|transpose|gather|scatter|slice/.test(category ?? '')) return 'copy';
  if (/normalisation|reduc/.test(category ?? '') || name.includes('reduce')) return 'reduction';
  return /^(input_|loop_|wrapped_)?(transpose|copy)/.test(name) ? 'copy' : 'elementwise';
}

/** @param {RooflineRow} row */
export function familyOf(row) {
  const key = familyKey(row);
  return FAMILIES.find((family) => family.key === key) ?? FAMILIES[0];
}

/** "[[8, 4], [], [4]]" as "8×4, 4". @param {string | null} shapes */
export const briefShapes = (shapes) =>
  [...(shapes ?? '').matchAll(/\[([\d, ]+)\]/g)].map(([, sizes]) => sizes.replace(/, ?/g, '×')).join(', ');

/** Programs of one name differ in their shapes, and so does their arithmetic. @param {RooflineRow} row */
const programOf = ({ module, matrix_flops: flops, count }) =>
  [module, flops && `${units.flops.short(flops / count)} a run`].filter(Boolean).join(' · ');

/** @param {RooflineRow} row */
export const searchText = (row) =>
  [row.name, row.category, row.module, briefShapes(row.shapes), row.data_type].filter(Boolean).join('\n');

/** An unknown figure says why. @param {'intensity' | 'flops_per_s' | 'hbm_bytes_per_s'} key @returns {Column<RooflineRow>['cell']} */
const orWhy = (key) => (row) =>
  row[key] == null && row.flops == null && row.bytes == null && row.basis ? unknown(row.basis) : undefined;

/** @param {string} key @param {string} title @param {string} tip @returns {Column<RooflineRow>} */
const bytesColumn = (key, title, tip) => ({ key, title, tip, unit: units.bytes, hidden: true });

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
    width: 220,
    grow: 3,
    cell: (row) => [
      h('span', { class: 'swatch', style: { background: colorOf(familyOf(row).color) }, tip: familyOf(row).tip }),
      shorten(briefName(row.name), 300),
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
  },
  { key: 'share', title: 'Share', tip: 'Of the time of all ops.', unit: units.share, hidden: true },
  GRADE_COLUMNS.ideal,
  { ...GRADE_COLUMNS.lost, width: 104, bar: (row) => colorOf(familyOf(row).color) },
  GRADE_COLUMNS.share,
  GRADE_COLUMNS.bound,
  {
    key: 'intensity',
    title: 'Intensity',
    tip: 'FLOPs for each byte of main memory.',
    unit: INTENSITY,
    width: 76,
    cell: orWhy('intensity'),
  },
  {
    key: 'flops_per_s',
    title: 'FLOP/s',
    tip: 'Its FLOPs divided by its time.',
    unit: units.flopRate,
    width: 108,
    cell: orWhy('flops_per_s'),
  },
  {
    key: 'hbm_bytes_per_s',
    title: 'Bandwidth',
    tip: 'Its bytes of main memory divided by its time.',
    unit: units.byteRate,
    width: 90,
    cell: orWhy('hbm_bytes_per_s'),
  },
  { key: 'flops', title: 'FLOPs', tip: COST_TIPS.flops, unit: units.flops, width: 100, hidden: true },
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
