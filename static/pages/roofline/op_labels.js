// op_labels.js - how the roofline labels an op: the family that gives its colour, its shapes and its intensity. This
// module does not use the DOM.

/** @import { Unit } from '../../widgets/format.js' */
/** @import { RooflineRow } from './types.js' */
import { units } from '../../widgets/format.js';

/** @type {Unit} */
export const INTENSITY = {
  short: (value) =>
    value >= 1000
      ? units.number.short(value)
      : value > 0 && value < 0.001
        ? value.toExponential(1)
        : String(Number(value.toPrecision(3))),
  exact: (value) => `${value.toPrecision(6)} FLOPs for each byte`,
};

/** Ops are coloured by family, because frameworks have hundreds of categories and a chart has room for few colours. */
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
export const familyOf = ({ kind }) => FAMILIES.find(({ key }) => key === kind) ?? FAMILIES[0];

/**
 * Shortens a list of shapes: "[[8, 4], [], [4]]" becomes "8×4, 4".
 * @param {string | null} shapes
 */
export const briefShapes = (shapes) =>
  [...(shapes ?? '').matchAll(/\[([\d, ]+)\]/g)].map(([, sizes]) => sizes.replace(/, ?/g, '×')).join(', ');
