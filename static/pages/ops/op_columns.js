// op_columns.js - the op profile's columns, with tooltips that say how each value is computed.

/** @import { Column } from '../../widgets/table.js' */
/** @import { Op, OpNode } from './types.js' */
import { swatch } from '../../widgets/colors.js';
import { countColumn, nameColumn, shareColumn, timeColumn } from '../../widgets/columns.js';
import { COST_TIPS, markBounds, ROOF_COLUMNS } from '../../widgets/cost_details.js';
import { h } from '../../widgets/dom.js';
import { shorten, units } from '../../widgets/format.js';
import { shortName } from '../../widgets/values.js';

export const OP_TIPS = {
  count: 'How often it ran, on all devices.',
  total_ns: 'Its time with that of the ops inside it, summed over runs and devices.',
  self_ns: 'Its time less that of the ops inside it, summed over runs and devices.',
  share: 'Its self time as a share of the self time of all ops.',
  mean_ns: 'Total time divided by runs.',
  rematerialized_ns: 'Self time spent computing values again to save memory.',
  forward_ns: 'Self time in the forward pass of a gradient. An optimizer is in neither pass.',
  backward_ns: 'Self time in the backward pass, without what is computed again.',
  owner: 'The annotation, function or op that covers work with no operator or scope of its own.',
  category: 'The kind of op.',
  module: 'The compiled program that holds it.',
  scope: 'The framework’s name for the op, within its scopes.',
};

/**
 * Returns the titles of an op's times. Time on the host says so, because it is no part of any device's time.
 * @param {string} side
 */
export const timeTitles = (side) =>
  side === 'host' ? { self: 'Host self time', total: 'Host total' } : { self: 'Self time', total: 'Total' };

/** The columns that give way in a narrow window, in that order. */
export const FLAT_DISPENSABLE = [
  'slack_ns',
  'p99_ns',
  'mean_ns',
  'total_ns',
  'category',
  'on_path_ns',
  'ideal_ns',
  'count',
  'bytes',
];
export const TREE_DISPENSABLE = ['slack_ns', 'count', 'ideal_ns', 'bound', 'bytes', 'roof_share', 'flops', 'lost_ns'];

const OWN_TIME = 'The self time of its own ops. A scope leaves out the scopes inside it.';
const NO_COST = 'Its cost is not known, or another op bears it. Its card says which.';

/** @type {Column<unknown>[]} */
const COSTS = [
  { key: 'flops', title: 'FLOPs', tip: COST_TIPS.flops, unit: units.flops, width: 100, missing: NO_COST },
  { key: 'bytes', title: 'Bytes', tip: COST_TIPS.bytes, unit: units.bytes, missing: NO_COST },
].map(markBounds);

/** @param {boolean} showsPasses */
const passColumns = (showsPasses) =>
  [
    timeColumn('forward_ns', 'Forward', OP_TIPS.forward_ns),
    timeColumn('backward_ns', 'Backward', OP_TIPS.backward_ns),
    timeColumn('rematerialized_ns', 'Recomputed', OP_TIPS.rematerialized_ns),
  ].map((column) => ({
    ...column,
    width: column.title.length > 8 ? 120 : 100,
    sums: true,
    missing: 'The capture does not show this.',
    hidden: !showsPasses,
  }));

/**
 * @param {string} title The title of the first column.
 * @param {boolean} ofOps @param {boolean} showsPasses @param {string} side @returns {Column<Op>[]}
 */
export const flatColumns = (title, ofOps, showsPasses, side) => [
  nameColumn(title, ofOps ? 'Click an op for its card.' : 'Click a row for the ops in it.'),
  ...(ofOps
    ? [
        { key: 'category', title: 'Category', tip: OP_TIPS.category, width: 100, grow: 1 },
        { key: 'module', title: 'Program', tip: OP_TIPS.module, width: 90, grow: 1 },
        { key: 'program_id', title: 'Program id', tip: 'Tells apart programs of one name.', hidden: true },
        { key: 'scope', title: 'Scope', tip: OP_TIPS.scope, grow: 2, hidden: true },
        { key: 'owner', title: 'Owner', tip: OP_TIPS.owner, grow: 1, hidden: true },
        { key: 'source', title: 'Source', tip: 'The line that made the op.', grow: 2, hidden: true },
      ]
    : []),
  countColumn('Runs', OP_TIPS.count),
  { ...timeColumn('self_ns', timeTitles(side).self, ofOps ? OP_TIPS.self_ns : OWN_TIME), sums: true },
  shareColumn(OP_TIPS.share),
  ...passColumns(showsPasses),
  ROOF_COLUMNS.ideal,
  ROOF_COLUMNS.lost,
  { ...ROOF_COLUMNS.share, hidden: true },
  { ...ROOF_COLUMNS.bound, hidden: true },
  { ...timeColumn('total_ns', timeTitles(side).total, OP_TIPS.total_ns), width: side === 'host' ? 100 : 76 },
  { ...timeColumn('mean_ns', 'Mean', OP_TIPS.mean_ns), width: 76 },
  { ...timeColumn('p50_ns', 'p50', 'Half of the runs are no longer than this.'), hidden: true },
  { ...timeColumn('p99_ns', 'p99', '99% of the runs are no longer than this.'), width: 76 },
  ...COSTS,
  markBounds({
    key: 'flops_per_s',
    title: 'FLOP/s',
    tip: 'FLOPs divided by time.',
    unit: units.flopRate,
    width: 110,
    missing: NO_COST,
    hidden: true,
  }),
  markBounds({
    key: 'bytes_per_s',
    title: 'Bytes/s',
    tip: 'Bytes divided by time.',
    unit: units.byteRate,
    missing: NO_COST,
    hidden: true,
  }),
];

/**
 * Makes a column blank for fused instructions, which have no measurements of their own.
 * @param {Column<OpNode>} column @returns {Column<OpNode>}
 */
const blankIfFused = (column) => ({ ...column, cell: (node) => (node.type === 'fused' ? '' : column.cell?.(node)) });

/** @param {boolean} ofScopes @param {boolean} showsPasses @param {string} side @returns {Column<OpNode>[]} */
export const treeColumns = (ofScopes, showsPasses, side) => [
  {
    ...nameColumn('Name', 'Click an op for its card, and anything else to unfold it.'),
    width: 270,
    cell: ({ name, short_name: short, type, activity, category }) =>
      type === 'fused' ? [shorten(name, 1500), h('small', {}, category)] : [swatch(activity), shortName(name, short)],
  },
  { key: 'type', title: 'Type', tip: 'What the row stands for.', width: 80, hidden: true },
  ...[
    ...(ofScopes
      ? [
          timeColumn('direct_ns', timeTitles(side).self, OWN_TIME),
          timeColumn(
            'self_ns',
            'With subscopes',
            'The self time of all ops beneath it. The later columns cover those too.',
          ),
        ]
      : [timeColumn('self_ns', timeTitles(side).self, 'Summed over the ops beneath it.')]),
    { ...shareColumn(OP_TIPS.share), width: showsPasses ? 110 : 180 },
    ...passColumns(showsPasses),
    { ...ROOF_COLUMNS.ideal, tip: `${COST_TIPS.ideal_ns} Only ops with a known cost count.` },
    ROOF_COLUMNS.lost,
    ROOF_COLUMNS.share,
    ROOF_COLUMNS.bound,
    countColumn('Runs', 'Summed over the ops beneath it.'),
    ...COSTS,
  ].map(blankIfFused),
];
