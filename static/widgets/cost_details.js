// cost_details.js - shows an op's cost against the roofline. The event panel, the op card and the overview use it too.

/** @import { Params } from '../base/types.js' */
/** @import { Child } from './dom.js' */
/** @import { Unit } from './format.js' */
/** @import { Column } from './table.js' */
/** @import { Cost, Coverage, RoofComparison, Utilization } from './types.js' */
import { timeColumn } from './columns.js';
import { factList, h, section, stat } from './dom.js';
import { percent, units } from './format.js';
import { linkButton, pageLink } from './links.js';
import { figure, unknown } from './values.js';

/** @type {Record<string, {title: string, phrase: string, color: string}>} */
export const BOUNDS = {
  compute: { title: 'Compute', phrase: 'Compute-bound', color: 'compute' },
  memory: { title: 'Memory', phrase: 'Memory-bound', color: 'compile' },
  communication: { title: 'Communication', phrase: 'Communication-bound', color: 'communication' },
  host_transfer: { title: 'Host transfer', phrase: 'Host-transfer-bound', color: 'copy' },
  too_small: { title: 'Too small', phrase: 'Too small to fill the device', color: 'launch' },
  unknown: { title: 'Not known', phrase: 'Not known', color: 'other' },
};

/** @type {Record<string, string>} */
const ABOVE_ROOF = {
  overlap: 'The transfer ran beside other ops, so the wait for it is shorter than the transfer.',
  cache: 'Above its roof: its data is small enough to have come from a cache.',
  algorithm: 'Above its roof: Winograd’s method or an FFT needs fewer FLOPs than the direct convolution counted here.',
  ceiling: 'Above its roof: either the ceiling is too low, or it does less work than its shapes say.',
};

/** @type {Record<string, string>} */
export const SOURCES = { file: 'stated in the file', hlo: 'from its HLO', shapes: 'from its input shapes' };

export const COST_TIPS = {
  flops: 'Arithmetic, summed over runs: as the file states it, or computed from the HLO or the input shapes.',
  bytes: 'Bytes read and written, summed over runs: as the file states them, or the least that the shapes allow.',
  ideal_ns: 'The time at the roof: the longer of its FLOPs at the peak rate and its bytes at the peak bandwidth.',
  lost_ns: 'Its time less its ideal time: the most that tuning could save without changing the work.',
  roof_share: 'Its ideal time as a share of its time.',
  bound: 'What sets its ideal time. “Too small” is an ideal time under 2 µs a run.',
};

export const NO_ROOF = 'Its cost, or a ceiling of its device, is not known.';

/**
 * Shows the share of the roof that was reached, with a marker if the op is above its roof.
 * @param {RoofComparison} grade @returns {Child[]}
 */
const roofShare = ({ roof_share: share, above_roof: above }) => [
  above &&
    h('span', { class: 'above-roof', tip: ABOVE_ROOF[above], role: 'img', 'aria-label': ABOVE_ROOF[above] }, '▲'),
  figure(share, units.share, above ? ABOVE_ROOF[above] : NO_ROOF),
];

/** @type {Record<'ideal' | 'lost' | 'share' | 'bound', Column<RoofComparison>>} */
export const ROOF_COLUMNS = {
  ideal: { ...timeColumn('ideal_ns', 'Ideal', COST_TIPS.ideal_ns), width: 76, missing: NO_ROOF },
  lost: { ...timeColumn('lost_ns', 'Lost', COST_TIPS.lost_ns), width: 76, missing: NO_ROOF },
  share: {
    key: 'roof_share',
    title: 'Of roof',
    tip: COST_TIPS.roof_share,
    unit: units.share,
    width: 80,
    cell: roofShare,
  },
  bound: {
    key: 'bound',
    title: 'Bound',
    tip: COST_TIPS.bound,
    width: 118,
    cell: ({ bound }) => (bound ? BOUNDS[bound].title : unknown(NO_ROOF)),
  },
};

/** @param {number | null} amount @param {Unit} unit @param {Child} rate @param {string | null} source */
const amountOf = (amount, unit, rate, source) =>
  amount != null &&
  h('span', {}, figure(amount, unit), rate && [' · ', rate], source && h('small', {}, ` ${SOURCES[source]}`));

/** @param {string} title @param {Cost} cost @param {number | null} timeNs The time that the cost covers. */
export function costSection(title, cost, timeNs) {
  const { flops, bytes, flops_per_s: flopRate, bytes_per_s: byteRate, ideal_ns: ideal, bound, basis } = cost;
  const isKnown = flops != null || bytes != null;
  const times =
    ideal != null &&
    h('span', {}, figure(timeNs, units.time), ' · ', figure(ideal, units.time), ' · ', roofShare(cost), ' of its roof');
  const lacksRoof = Boolean(flops || bytes) && timeNs != null && !bound && Boolean(flopRate || byteRate);
  const roofless = h(
    'span',
    {},
    figure(timeNs, units.time),
    ' · ',
    unknown(NO_ROOF),
    ' ',
    pageLink({ view: 'ceilings' }, 'Set the device’s ceilings'),
  );
  return section(
    title,
    'The work that it does, and the least time that this could take on its device.',
    factList([
      [
        'Real · ideal',
        times || (lacksRoof && roofless),
        `${COST_TIPS.ideal_ns} Then the share of the roof that it reaches.`,
      ],
      ['Bound', bound && h('span', { tip: cost.remedy }, BOUNDS[bound].phrase), COST_TIPS.bound],
      [
        'FLOPs',
        amountOf(flops || null, units.flops, flopRate ? figure(flopRate, units.flopRate) : null, cost.flops_source),
      ],
      [
        'Bytes',
        amountOf(bytes, units.bytes, byteRate ? figure(byteRate, units.byteRate) : null, cost.bytes_source),
        'In every kind of memory. The roofline’s bandwidth counts only those of main memory.',
      ],
      [isKnown ? 'One run' : 'Unknown', basis && [basis, cost.data_type].filter(Boolean).join(' · ')],
    ]),
    cost.above_roof && h('p', { class: 'note' }, ABOVE_ROOF[cost.above_roof]),
    cost.remedy && h('p', { class: 'note' }, cost.remedy),
  );
}

/**
 * Builds the buttons that lead to the other pages about an op.
 * @param {{name: string, program_id: string | null, module: string | null, in_program: boolean}} op
 * @param {boolean} onRoofline
 */
export function opLinks({ name, program_id: programId, module, in_program: inProgram }, onRoofline) {
  /** @param {string} text @param {Params} params */
  const link = (text, params) => linkButton({ ...params, op: name }, text);
  return [
    onRoofline && link('Roofline', { view: 'roofline', program_id: programId }),
    inProgram && link('Graph', { view: 'graph', module: programId ?? module }),
    inProgram && link('Memory', { view: 'memory_viewer', module: programId ?? module }),
  ];
}

/**
 * Shows a utilisation. While some costs are unknown the value is a lower bound, and is shown with "≥".
 * @param {number | null} share @param {Coverage} coverage
 */
function utilizationFigure(share, coverage) {
  if (share == null) return unknown('The ops’ costs, or the device’s ceiling, are not known. See the Roofline tab.');
  if ((coverage.share ?? 1) >= 0.995) return figure(share, units.share);
  const tip = `At least: costs are known for ${percent(coverage.share ?? 0)} of the compute time.`;
  return h('span', { tip }, share < 0.0005 ? percent(share) : `≥ ${percent(share)}`);
}

const UTILIZATION_TIPS = {
  flops:
    'The FLOPs of all ops as a share of what the devices could have done while the run was at work, idle time included. Beneath it: the rate of one device.',
  bandwidth:
    'The bytes moved to and from main memory as a share of what the devices could have moved while the run was at work. Beneath it: the rate of one device.',
};

/**
 * Builds a headline figure for a utilisation. If no ceiling is known, the rate is shown instead of the share.
 * @param {string} name @param {string} tip @param {number | null} share @param {Child} rate @param {Coverage} coverage
 */
const utilizationStat = (name, tip, share, rate, coverage) =>
  share == null && rate
    ? stat(
        name === 'FLOP' ? 'FLOP rate' : name,
        'Of one device while the run was at work, idle time included.',
        rate,
        'no ceiling known',
      )
    : stat(`${name} utilisation`, tip, utilizationFigure(share, coverage), rate);

/**
 * Builds the headline figures for a run's FLOP and bandwidth utilisation.
 * @param {Utilization} run @param {Coverage} coverage
 */
export const utilizationPair = ({ flops_per_s: flopRate, hbm_bytes_per_s: byteRate, ...run }, coverage) => [
  utilizationStat(
    'FLOP',
    UTILIZATION_TIPS.flops,
    run.flops_share,
    flopRate != null && units.flopRate.short(flopRate),
    coverage,
  ),
  utilizationStat(
    'Bandwidth',
    UTILIZATION_TIPS.bandwidth,
    run.bandwidth_share,
    byteRate != null && units.byteRate.short(byteRate),
    coverage,
  ),
];
