// cost_details.js - shows an op's cost against the roofline. The event panel, the op card and the overview use it too.

/** @import { Params } from '../base/types.js' */
/** @import { Child } from './dom.js' */
/** @import { Unit } from './format.js' */
/** @import { Column } from './table.js' */
/** @import { BoundedFields, Cost, RoofComparison, Utilization } from './types.js' */
import { timeColumn } from './columns.js';
import { factList, h, section, stat } from './dom.js';
import { units } from './format.js';
import { insideLink, linkButton, pageLink } from './links.js';
import { isInductorKernel } from './source_links.js';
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
export const SOURCES = {
  file: 'stated in the file',
  hlo: 'from its HLO',
  shapes: 'from its input shapes',
  settings: 'from the settings',
};

export const COST_TIPS = {
  flops: 'Arithmetic, summed over runs: as the file states it, or computed from the HLO or the input shapes.',
  bytes: 'Bytes read and written, summed over runs: as the file states them, or the least that the shapes allow.',
  ideal_ns: 'The time at the roof: the longer of its FLOPs at the peak rate and its bytes at the peak bandwidth.',
  lost_ns: 'Its time less its ideal time: the most that tuning could save without changing the work.',
  roof_share: 'Its ideal time as a share of its time.',
  bound: 'What sets its ideal time. “Too small” is an ideal time under 2 µs a run.',
};

export const NO_ROOF = 'Its cost, or a ceiling of its device, is not known.';

/** Why a figure is only a bound, by the reply's `upper_bound`. @type {Record<string, string>} */
const UPPER_BOUNDS = {
  cost: 'The capture gives only an upper bound on the work.',
  ceiling: 'The device’s real ceiling may be lower.',
  both: 'The capture gives only an upper bound on the work, and the device’s real ceiling may be lower.',
};

/**
 * Returns the sign that marks a figure as a bound, or '' for an exact figure.
 * @param {boolean} isAtMost @param {boolean} isAtLeast
 */
const boundSign = (isAtMost, isAtLeast) => (isAtMost && isAtLeast ? '≈ ' : isAtMost ? '≤ ' : isAtLeast ? '≥ ' : '');

/**
 * Puts a bound's sign before a formatted number. A share that shows as "<0.1%" is rounded to 0 instead, unless it is an upper bound.
 * @param {string} sign @param {string} text
 */
export const withSign = (sign, text) => (!text.startsWith('<') ? sign + text : sign === '≤ ' ? text : `${sign}0%`);

/**
 * Returns the sign for one figure of an op's cost, or of its comparison with the roof.
 * @param {RoofComparison} row @param {string} key
 */
function opBoundSign({ upper_bound: kind }, key) {
  const [ofCost, ofCeiling] = [kind === 'cost' || kind === 'both', kind === 'ceiling' || kind === 'both'];
  if (key === 'lost_ns') return boundSign(ofCeiling, ofCost);
  return boundSign(ofCost, ofCeiling && (key === 'ideal_ns' || key === 'roof_share'));
}

/**
 * Shows one figure of an op's cost, or of its comparison with the roof, with a sign if the figure is only a bound.
 * @param {RoofComparison & Record<string, any>} row @param {string} key @param {Unit} unit @param {string} [reason]
 */
export function opFigure(row, key, unit, reason) {
  const sign = row[key] == null ? '' : opBoundSign(row, key);
  if (!sign) return figure(row[key], unit, reason);
  const tip = `${sign}${unit.exact(row[key])}. ${UPPER_BOUNDS[row.upper_bound ?? '']}`;
  return h('span', { class: 'figure', tip }, withSign(sign, unit.short(row[key])));
}

/**
 * Makes a column of an op's cost mark the figures that are only bounds.
 * @template T @param {Column<T>} column @returns {Column<T>}
 */
export const markBounds = (column) => ({
  ...column,
  cell: (/** @type {any} */ row) =>
    row.upper_bound && row[column.key] != null && column.unit
      ? opFigure(row, column.key, column.unit)
      : column.cell?.(row),
});

/**
 * Shows the share of the roof that was reached, with a marker if the op is above its roof.
 * @param {RoofComparison} grade @returns {Child[]}
 */
function roofShare(grade) {
  const why = ABOVE_ROOF[grade.above_roof ?? ''];
  return [
    why && h('span', { class: 'above-roof', tip: why, role: 'img', 'aria-label': why }, '▲'),
    opFigure(grade, 'roof_share', units.share, why ?? NO_ROOF),
  ];
}

/** @type {Record<'ideal' | 'lost' | 'share' | 'bound', Column<RoofComparison>>} */
export const ROOF_COLUMNS = {
  ideal: markBounds({ ...timeColumn('ideal_ns', 'Ideal', COST_TIPS.ideal_ns), width: 84, missing: NO_ROOF }),
  lost: markBounds({ ...timeColumn('lost_ns', 'Lost', COST_TIPS.lost_ns), width: 84, missing: NO_ROOF }),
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

/** @param {Cost} cost @param {'flops' | 'bytes'} key @param {Unit} unit @param {Unit} rateUnit */
function amountOf(cost, key, unit, rateUnit) {
  const source = cost[`${key}_source`];
  const rate = Boolean(cost[`${key}_per_s`]) && [' · ', opFigure(cost, `${key}_per_s`, rateUnit)];
  return h('span', {}, opFigure(cost, key, unit), rate, source && h('small', {}, ` ${SOURCES[source]}`));
}

/**
 * Shows the bytes and the bandwidth of main memory, if the op also uses other kinds of memory.
 * @param {Cost} cost
 */
function mainMemoryPart({ flops, flops_per_s: flopRate, bytes, intensity }) {
  if (!flops || !flopRate || !bytes || !intensity || flops / intensity > 0.99 * bytes) return null;
  return h(
    'span',
    {},
    figure(Math.round(flops / intensity), units.bytes),
    ' · ',
    figure(flopRate / intensity, units.byteRate),
  );
}

/**
 * @param {string} title @param {Cost} cost @param {number | null} timeNs The time that the cost covers.
 * @param {string | null} [covered] What that time covers, if it differs from the times that stand beside it.
 */
export function costSection(title, cost, timeNs, covered) {
  const { flops, bytes, flops_per_s: flopRate, bytes_per_s: byteRate, ideal_ns: ideal, bound, basis } = cost;
  const isKnown = flops != null || bytes != null;
  const times =
    ideal != null &&
    h(
      'span',
      {},
      figure(timeNs, units.time),
      ' · ',
      opFigure(cost, 'ideal_ns', units.time),
      ' · ',
      roofShare(cost),
      ' of its roof',
    );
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
      ['Real covers', (times || lacksRoof) && covered],
      ['Bound', bound && h('span', { tip: cost.remedy }, BOUNDS[bound].phrase), COST_TIPS.bound],
      ['FLOPs', Boolean(flops) && amountOf(cost, 'flops', units.flops, units.flopRate)],
      [
        'Bytes',
        bytes != null && amountOf(cost, 'bytes', units.bytes, units.byteRate),
        'In every kind of memory. The roofline’s bandwidth counts only those of main memory.',
      ],
      ['Main memory', mainMemoryPart(cost), 'The part of the bytes that the roofline counts.'],
      [isKnown ? 'One run' : 'Unknown', basis && [basis, cost.data_type].filter(Boolean).join(' · ')],
    ]),
    cost.above_roof && h('p', { class: 'note' }, ABOVE_ROOF[cost.above_roof]),
    cost.remedy && h('p', { class: 'note' }, cost.remedy),
  );
}

/**
 * Builds the buttons that lead to the other pages about an op.
 * @param {{name: string, program_id: string | null, module: string | null, in_program: boolean}} op
 * @param {boolean} onRoofline @param {string} [rooflineText]
 */
export function opLinks(
  { name, program_id: programId, module, in_program: inProgram },
  onRoofline,
  rooflineText = 'Roofline',
) {
  /** @param {string} text @param {Params} params */
  const link = (text, params) => linkButton({ ...params, op: name }, text);
  return [
    onRoofline && link(rooflineText, { view: 'roofline', program_id: programId }),
    inProgram && link('Graph', { view: 'graph', module: programId ?? module }),
    inProgram && link('Stages', { view: 'stages', module: programId ?? module }),
    isInductorKernel(name) && link('Source', { view: 'source' }),
    isInductorKernel(name) && link('Stages', { view: 'stages' }),
    inProgram && link('Memory', { view: 'memory_viewer', module: programId ?? module }),
    insideLink({ op: name, module: module && programId ? `${module}(${programId})` : (module ?? programId) }),
  ];
}

const AT_MOST =
  'It may be lower: some costs are only upper bounds, or ops that beat the ceiling count as using all of it.';
const AT_LEAST = 'It may be higher: some events or costs are missing, or the real ceiling may be lower.';

/**
 * Shows a rate or a share of a ceiling, with a sign if the reply lists the field as only a bound.
 * @param {BoundedFields & Record<string, any>} use @param {string} key @param {Unit} unit @param {string} [reason]
 */
export function useFigure(use, key, unit, reason) {
  const [isAtMost, isAtLeast] = [use.at_most.includes(key), use.at_least.includes(key)];
  if (use[key] == null || !(isAtMost || isAtLeast)) return figure(use[key], unit, reason);
  const text = unit.short(use[key]);
  const tip = [isAtMost && AT_MOST, isAtLeast && AT_LEAST].filter(Boolean).join(' ');
  return h('span', { class: 'figure', tip }, withSign(boundSign(isAtMost, isAtLeast), text));
}

/**
 * Shows a busy or idle figure, with a sign if missing events make the field `key` only a bound.
 * @param {BoundedFields} bounds @param {string} key @param {number | null | undefined} value @param {Unit} unit
 * @param {string} [reason]
 */
export function recordedFigure(bounds, key, value, unit, reason) {
  const sign = boundSign(bounds.at_most.includes(key), bounds.at_least.includes(key));
  if (value == null || !sign) return figure(value, unit, reason);
  const tip = 'Some kernels or other events are missing from the capture, so the exact figure is unknown.';
  return h('span', { class: 'figure', tip }, withSign(sign, unit.short(value)));
}

const UTILIZATION_TIPS = {
  flops:
    'The FLOPs of all ops as a share of what the devices could have done while the run was at work, idle time included. Beneath it: the rate of one device.',
  bandwidth:
    'The bytes moved to and from main memory as a share of what the devices could have moved while the run was at work. Beneath it: the rate of one device.',
};

const NO_SHARE = 'The ops’ costs, or the device’s ceiling, are not known. See the Roofline page.';

/**
 * Builds a headline figure for a utilisation. If no ceiling is known, the rate is shown instead of the share.
 * @param {string} name @param {string} tip @param {Utilization} run @param {'flops_share' | 'bandwidth_share'} share
 * @param {Child} rate
 */
const utilizationStat = (name, tip, run, share, rate) =>
  run[share] == null && rate
    ? stat(
        name === 'FLOP' ? 'FLOP rate' : name,
        'Of one device while the run was at work, idle time included.',
        rate,
        'no ceiling known',
      )
    : stat(`${name} utilisation`, tip, useFigure(run, share, units.share, NO_SHARE), rate);

/**
 * Builds the headline figures for a run's FLOP and bandwidth utilisation.
 * @param {Utilization} run
 */
export const utilizationPair = (run) => [
  utilizationStat(
    'FLOP',
    UTILIZATION_TIPS.flops,
    run,
    'flops_share',
    run.flops_per_s != null && useFigure(run, 'flops_per_s', units.flopRate),
  ),
  utilizationStat(
    'Bandwidth',
    UTILIZATION_TIPS.bandwidth,
    run,
    'bandwidth_share',
    run.hbm_bytes_per_s != null && useFigure(run, 'hbm_bytes_per_s', units.byteRate),
  ),
];
