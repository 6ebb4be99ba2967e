// tables.js - the phases' names and colours, and the columns of the Serving page's tables.

/** @import { Column } from '../../widgets/table.js' */
/** @import { Iteration, Phase, PhaseRow } from './types.js' */
import { colorDot, colorOf } from '../../widgets/colors.js';
import { countColumn, startColumn, timeColumn } from '../../widgets/columns.js';
import { units } from '../../widgets/format.js';

/** @type {Record<Phase, {label: string, color: string, tip: string}>} */
export const PHASES = {
  prefill: { label: 'Prefill', color: 'launch', tip: 'The batch holds only prompts.' },
  decode: { label: 'Decode', color: 'copy', tip: 'Every request in the batch is generating.' },
  mixed: { label: 'Mixed', color: 'sync', tip: 'Prompts share the batch with requests that are generating.' },
  unknown: { label: 'Unknown', color: 'other', tip: 'Nothing in the capture tells the phase.' },
  idle: { label: 'Idle', color: 'idle', tip: 'The batch is empty.' },
};

export const NOT_ANNOTATED = 'The engine’s annotations do not give this count.';

/** @param {string} tip @returns {Column<{phase: Phase}>} */
const phaseColumn = (tip) => ({
  key: 'phase',
  title: 'Phase',
  tip,
  width: 96,
  grow: 1,
  cell: ({ phase }) => [colorDot(PHASES[phase].color, PHASES[phase].tip), PHASES[phase].label],
});

/** @param {string} key @param {string} title @param {string} tip @returns {Column<unknown>} */
const amountColumn = (key, title, tip) => ({ key, title, tip, unit: units.count, width: 84, missing: NOT_ANNOTATED });

/** @param {string} key @param {string} title @param {string} tip @returns {Column<unknown>} */
const latencyColumn = (key, title, tip) => ({ ...timeColumn(key, title, tip), width: 76 });

/** @type {Column<PhaseRow>[]} */
export const PHASE_COLUMNS = [
  phaseColumn('Click a phase to narrow every page to it.'),
  countColumn('Count', 'How many iterations. The ranks that run one together count once.'),
  {
    key: 'share',
    title: 'Time',
    tip: 'The phase’s share of the time in all iterations.',
    unit: units.share,
    width: 96,
    bar: ({ phase }) => colorOf(PHASES[phase].color),
  },
  latencyColumn('mean_ns', 'Mean', 'From the first work that an iteration launched to the last.'),
  latencyColumn('p50_ns', 'p50', 'The median iteration.'),
  latencyColumn('p90_ns', 'p90', 'The 90th percentile.'),
  latencyColumn('p99_ns', 'p99', 'The 99th percentile.'),
  { ...amountColumn('mean_requests', 'Batch', 'The mean number of requests.'), unit: units.number, width: 64 },
  amountColumn('tokens', 'Tokens', 'The tokens that went in.'),
  {
    ...amountColumn('tokens_per_s', 'Tokens/s', 'The tokens over the iterations’ time, without gaps.'),
    unit: units.number,
  },
  { key: 'busy_share', title: 'Busy', tip: 'The part in which a device works.', unit: units.share, width: 68 },
  {
    ...latencyColumn(
      'mean_gap_ns',
      'Gap',
      'The mean gap before an iteration. Before a prefill it may include waiting for a request.',
    ),
    missing: 'No iteration comes before.',
  },
];

/** @param {boolean} hasReplicas @returns {Column<Iteration>[]} */
export const iterationColumns = (hasReplicas) => [
  phaseColumn('Click an iteration to see it on the timeline.'),
  startColumn,
  {
    ...timeColumn('duration_ns', 'Length', 'From the first work that it launched to the last.'),
    width: 120,
    bar: ({ phase }) => colorOf(PHASES[phase].color),
  },
  { ...timeColumn('busy_ns', 'Busy', 'The part in which a device works.'), hidden: true },
  { ...latencyColumn('gap_ns', 'Gap', 'Since the iteration before ended.'), missing: 'No iteration comes before.' },
  amountColumn('requests', 'Requests', 'The size of the batch.'),
  amountColumn('tokens', 'Tokens', 'The tokens that went in.'),
  amountColumn('prefill_tokens', 'Prefill', 'The tokens of prompts.'),
  amountColumn('decode_tokens', 'Decode', 'The tokens of requests that are generating.'),
  amountColumn('context_tokens', 'Context', 'The summed lengths of the sequences.'),
  {
    ...latencyColumn('stall_ns', 'Stall', 'How long its prompts held up requests that were generating.'),
    missing: 'The capture does not tell whether any request waited.',
  },
  {
    key: 'replica',
    title: 'Replica',
    tip: 'The set of ranks that ran it.',
    unit: units.count,
    width: 70,
    hidden: !hasReplicas,
  },
];
