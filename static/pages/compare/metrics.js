// metrics.js - the list of a run's metrics, shared by the matrix of runs, the table of runs and the two-run page.

/** @import { Unit } from '../../widgets/format.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { OptionalNumber, RunRow } from './types.js' */
import { BOUNDS, useFigure } from '../../widgets/cost_details.js';
import { h } from '../../widgets/dom.js';
import { count, duration, units } from '../../widgets/format.js';
import { figure, unknown } from '../../widgets/values.js';

/** @type {Unit} */
const dollars = {
  short: (value) => `$${value < 1 ? value.toPrecision(2) : count(Number(value.toFixed(value < 1000 ? 2 : 0)))}`,
  exact: (value) => `$${value}`,
};

/** @param {OptionalNumber | undefined} low @param {OptionalNumber | undefined} high @param {Unit} unit */
export const intervalText = (low, high, unit) =>
  low == null ? null : `${unit.short(low)} to ${high == null ? 'any rise' : unit.short(high)}`;

/** @param {OptionalNumber} mean @param {OptionalNumber} high */
export const marginText = (mean, high) => (mean == null || high == null ? null : `± ${duration(high - mean)}`);

export const ONE_STEP = 'One step gives no interval.';
const NO_COSTS = 'The ops’ costs or the device’s ceilings are not known: see the Roofline page.';
const NO_PHASE = 'No program or annotation is named for this phase. Settings takes other words.';

/** @param {string} what */
const needs = (what) => `Give ${what} under Settings, or in a ridgeline.ini beside the profile.`;

/** @param {string | null} bound */
const boundTitle = (bound) => bound && ({ input: 'Input', idle: 'Idle device' }[bound] ?? BOUNDS[bound].title);

/**
 * `best` is 1 where more is better, -1 where less is, and 0 where neither is.
 * @type {[key: string, title: string, unit: Unit, best: number, tip: string, missing?: string][]}
 */
// prettier-ignore
const NUMBERS = [
  ['step_ns', 'Step time', units.time, -1, 'The mean wall-clock time of a step, without warm-up and outliers.'],
  ['device_ns', 'Device time', units.time, -1, 'The part of a step in which a device worked.'],
  ['between_repeats_ns', 'Spread of repeats', units.time, 0, 'The standard deviation of the repeats’ mean steps.', 'It has no repeats.'],
  ['busy_share', 'Device share', units.share, 1, 'Device time as a share of a kept step. Unlike the overview’s busy share, it counts a CPU’s wait for a collective.'],
  ['flops_per_s', 'FLOP rate', units.flopRate, 1, 'Of one device, idle time included, over the longest stretch of kept steps.', NO_COSTS],
  ['flops_share', 'Of peak FLOPs', units.share, 1, 'The FLOP rate as a share of the device’s ceiling.', NO_COSTS],
  ['matmul_flops_per_s', 'Matmul rate', units.flopRate, 1, 'The FLOPs of matrix products and convolutions, over the time of the ops that hold them.', NO_COSTS],
  ['hbm_bytes_per_s', 'HBM rate', units.byteRate, 1, 'What one device reads and writes in its main memory.', NO_COSTS],
  ['bandwidth_share', 'Of peak HBM', units.share, 1, 'The HBM rate as a share of the device’s ceiling.', NO_COSTS],
  ['sparsecore_share', 'SparseCore', units.share, 0, 'The share of the time in which SparseCores were busy.', 'No SparseCore ran anything.'],
  ['peak_bytes', 'Peak memory', units.bytes, -1, 'Of the fullest device’s allocator. With ≥, it leaves out what was allocated before recording.', 'The capture holds no allocations.'],
  ['planned_bytes', 'Planned memory', units.bytes, -1, 'The peak of the compiler’s plan for the main program.', 'The capture holds no such plan.'],
  ['tokens_per_s', 'Tokens/s', units.number, 1, 'Tokens per step over the step time; else the decode tokens of a server’s capture over all its time.', needs('tokens per step')],
  ['tokens_per_joule', 'Tokens/s per W', units.number, 1, 'Tokens per second over the power.', needs('tokens per step and watts')],
  ['tokens_per_dollar', 'Tokens per $', units.number, 1, 'Tokens per hour over the price per hour.', needs('tokens per step and a price')],
  ['samples_per_s', 'Samples/s', units.number, 1, 'Samples per step over the step time.', needs('samples per step')],
  ['samples_per_joule', 'Samples/s per W', units.number, 1, 'Samples per second over the power.', needs('samples per step and watts')],
  ['samples_per_dollar', 'Samples per $', units.number, 1, 'Samples per hour over the price per hour.', needs('samples per step and a price')],
  ['watts', 'Watts', units.number, -1, 'As set, or else the mean of a power log that covers every device.', needs('watts')],
  ['joules_per_step', 'Joules per step', units.number, -1, 'The power times the step time.', needs('watts')],
  ['target_ns', 'Time to target', units.time, -1, 'The target number of steps times the step time.', needs('target steps')],
  ['target_dollars', 'Cost to target', dollars, -1, 'That time at the price per hour.', needs('target steps and a price')],
  ['first_token_ns', 'First token', units.time, -1, 'The mean length of the iterations that hold prompts, without any queueing.', NO_PHASE],
  ['prefill_tokens_per_s', 'Prefill tokens/s', units.number, 1, 'The tokens of a prefill over its time.', needs('tokens per prefill')],
  ['decode_ns', 'Decode time', units.time, -1, 'From the start of one decode to the next.', NO_PHASE],
  ['decode_tokens_per_s', 'Decode tokens/s', units.number, 1, 'The tokens of a decode, over the batch, over its time.', needs('tokens per decode')],
  ['sequence_tokens_per_s', 'Sequence tokens/s', units.number, 1, 'Decodes per second: what one sequence sees.', NO_PHASE],
];

/** @type {(Column<RunRow> & {best: number})[]} */
export const METRICS = NUMBERS.map(([key, title, unit, best, tip, missing]) => ({
  key,
  title,
  unit,
  best,
  tip,
  missing,
  cell: (run) => metricValue({ key, title, tip, unit, missing }, run),
}));
METRICS.splice(4, 0, {
  key: 'bound',
  title: 'Bound by',
  best: 0,
  tip: 'Input or idling, if devices wait for over half of a step. Otherwise what bounds most of the ops’ time.',
  missing: NO_COSTS,
  width: 116,
  value: (run) => boundTitle(run.bound),
});

/** @param {Column<RunRow>} column @param {RunRow} run */
export const metricValue = ({ key, unit, missing, value }, run) => {
  if (!unit) return /** @type {string | null} */ (value?.(run) ?? unknown(missing));
  if (key === 'peak_bytes' && run.peak_is_lower_bound) return h('span', {}, '≥ ', figure(run[key], unit));
  return useFigure(run, key, unit, missing);
};

/** @param {RunRow} run */
export const quotableBadge = ({ quotable, remarks }) =>
  h(
    'span',
    { class: `verdict ${quotable === 'yes' ? 'good' : 'weak'}`, tip: remarks },
    quotable === 'yes' ? 'Fit to quote' : 'Not fit to quote',
  );
