// cost_details.js - an op's cost beside its roof, and its links to other pages, as every page shows them.
/** @import { Child } from './dom.js' */
/** @import { Column } from './table.js' */
import { timeColumn } from './columns.js';
import { facts, h, section, stat } from './dom.js';
import { figure, percent, units, unknown } from './format.js';
import { pageLink, pageUrl } from './url.js';

/**
 * @typedef {{ideal_ns?: number | null, lost_ns?: number | null, roof_share?: number | null, bound?: string | null,
 *   above_roof?: string | null}} Grade
 * @typedef {Grade & {flops: number | null, bytes: number | null, flops_per_s: number | null,
 *   bytes_per_s?: number | null, flops_source: string | null, bytes_source: string | null, data_type?: string | null,
 *   basis?: string | null, remedy?: string | null}} Cost
 * @typedef {Grade & {flops_share: number | null, bandwidth_share: number | null, flops_per_s: number | null,
 *   hbm_bytes_per_s: number | null, intensity: number | null, busy_share: number | null, remedy: string | null}} Utilization
 * @typedef {{compute_ns: number, known_ns: number, early_ns: number, handwritten_ns: number, share: number | null,
 *   eligible_share: number | null}} Coverage
 */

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

/** A share of the roof, flagged if it is beyond it. @param {Grade} grade @returns {Child[]} */
export const roofShare = ({ roof_share: share, above_roof: above }) => [
  above &&
    h('span', { class: 'above-roof', tip: ABOVE_ROOF[above], role: 'img', 'aria-label': ABOVE_ROOF[above] }, '▲'),
  figure(share, units.share, above ? ABOVE_ROOF[above] : NO_ROOF),
];

/** @type {Record<'ideal' | 'lost' | 'share' | 'bound', Column<Grade>>} */
export const GRADE_COLUMNS = {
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

/** @param {number | null} amount @param {import('./format.js').Unit} unit @param {Child} rate @param {string | null} source */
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
    facts([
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
 * Buttons to the pages that show this op.
 * @param {{name: string, program_id: string | null, module: string | null, in_program: boolean}} op
 * @param {boolean} onRoofline
 */
export function opLinks({ name, program_id: programId, module, in_program: inProgram }, onRoofline) {
  /** @param {string} text @param {import('./types.js').Params} params */
  const link = (text, params) => h('a', { class: 'button', href: pageUrl({ ...params, op: name }) }, text);
  return [
    onRoofline && link('Roofline', { view: 'roofline', program_id: programId }),
    inProgram && link('Graph', { view: 'graph', module: programId ?? module }),
    inProgram && link('Memory', { view: 'memory_viewer', module: programId ?? module }),
  ];
}

/** A utilisation is a lower bound for as long as some costs are unknown. @param {number | null} share @param {Coverage} coverage */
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
 * Without a ceiling, the rate takes the place of the share.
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
 * A run's FLOP and bandwidth utilisation, as headline figures.
 * @param {import('./types.js').Overview['utilization']} run @param {import('./types.js').Overview['coverage']} coverage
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
