// serving.js - the Serving page: an LLM server's prefills and decodes, their latencies and rates, and what fills them.
// URL state: q and sort (of the iterations), phases_sort.

/** @import { Page } from '../../base/types.js' */
/** @import { Iteration, Iterations, Phase, PhaseRow, Serving } from './types.js' */
import { getJson } from '../../base/api.js';
import { stepParams } from '../../base/query.js';
import { ceilingParams, goTo, scopeParams, updateState } from '../../base/url.js';
import { legend, stackedBar } from '../../widgets/chart.js';
import { card, fill, h, heading, notes, notice, stat } from '../../widgets/dom.js';
import { count, duration, percent, plural, units } from '../../widgets/format.js';
import { pageLink } from '../../widgets/links.js';
import { Plot } from '../../widgets/plot.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { iterationColumns, NOT_ANNOTATED, PHASE_COLUMNS, PHASES } from './tables.js';

const LISTED_ITERATIONS = 10_000;
const WITHOUT_GAPS = 'Times and rates while each phase runs, without the gaps that a step includes';

/** @type {{key: Extract<keyof PhaseRow, `${string}_share`>, label: string, color: string, tip: string}[]} */
const WORK = [
  { key: 'attention_share', label: 'Attention', color: 'control', tip: 'With the writing of the KV cache.' },
  { key: 'matmul_share', label: 'Matmuls', color: 'compute', tip: 'Outside attention’s kernels and the experts.' },
  { key: 'experts_share', label: 'Experts', color: 'input', tip: 'With their routing.' },
  { key: 'communication_share', label: 'Communication', color: 'communication', tip: 'Hidden or not.' },
  { key: 'sampling_share', label: 'Sampling', color: 'compile', tip: 'Choosing the next tokens.' },
  { key: 'other_share', label: 'Other', color: 'other', tip: 'Norms, activations, copies and the like.' },
];

/** @param {Iteration} iteration */
const openIteration = ({ step, start_ns: start, duration_ns: length }) =>
  goTo(stepParams({ id: step, start_ns: start, duration_ns: length ?? 0 }));

/** @param {number | null} share */
const ofTheTime = (share) => share !== null && `${percent(share)} of the time`;

/** @param {Serving} serving */
function scopeSentence({ basis, totals }) {
  const { rank_count: ranks, replica_count: replicas, idle_count: idle } = totals;
  return [
    basis,
    ranks > replicas && `${plural(ranks, 'rank')} form ${plural(replicas, 'replica')}, whose iterations count once.`,
    idle > 0 && `Left out: ${plural(idle, 'iteration')} with an empty batch.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** @param {number} unknowns */
const unknownSentence = (unknowns) =>
  `Nothing tells the phase of ${plural(unknowns, 'iteration')}. With tpu-inference, record with its phased profiler, and keep its batch_composition_stats files beside the capture.`;

/** @param {Serving} serving */
function headline(serving) {
  const { totals } = serving;
  const decode = serving.rows.find(({ phase }) => phase === 'decode');
  const unknowns = serving.rows.find(({ phase }) => phase === 'unknown')?.count ?? 0;
  const stats = [
    stat(
      'Decode tokens/s',
      'The tokens of generating requests, in mixed batches too, over all the time, gaps and prefills included.',
      figure(totals.decode_tokens_per_s, units.number, NOT_ANNOTATED),
      totals.decode_tokens !== null && `${count(totals.decode_tokens)} over all the time`,
    ),
    stat(
      'Prefill tokens/s',
      'The tokens of prompts, in mixed batches too, over all the time, gaps and decodes included.',
      figure(totals.prefill_tokens_per_s, units.number, NOT_ANNOTATED),
      totals.prefill_tokens !== null && `${count(totals.prefill_tokens)} over all the time`,
    ),
    stat(
      'First token',
      'The mean length of the iterations that hold prompts. No capture has the time in the queue, and a prompt that is split into chunks takes several iterations.',
      figure(totals.first_token_ns, units.time, 'No iteration is known to hold a prompt.'),
      totals.first_token_ns !== null && 'without the queue',
    ),
    stat(
      'Between tokens',
      'The median time from the end of one iteration that decodes to the end of the next.',
      figure(totals.token_gap_p50_ns, units.time, 'It takes two iterations that decode.'),
      totals.token_gap_p99_ns !== null && `p99 ${duration(totals.token_gap_p99_ns)}`,
    ),
    stat(
      'Scheduler’s gaps',
      'The time between iterations while requests were generating.',
      figure(totals.gap_ns, units.time, 'No iteration that decodes follows another.'),
      ofTheTime(totals.gap_share),
    ),
    stat(
      'Decode stalled',
      'The prefills that generating requests sat through, and the time by which mixed iterations outlast the median decode.',
      figure(totals.stalled_ns, units.time, 'The capture does not tell how long requests waited.'),
      ofTheTime(totals.stalled_share),
    ),
    stat(
      'Decode bandwidth',
      'The traffic to main memory during decode, over the memory’s ceiling.',
      figure(decode?.bandwidth_share, units.share, decode?.bandwidth_note ?? 'No iteration is known to only decode.'),
      decode?.bytes_per_s != null && units.byteRate.short(decode.bytes_per_s),
    ),
  ];
  return card(
    heading('Serving', null),
    unknowns < totals.count && h('div', { class: 'stats serving-stats' }, stats),
    h('div', { class: 'remarks' }, notes([scopeSentence(serving), ...(unknowns ? [unknownSentence(unknowns)] : [])])),
  );
}

/** @param {PhaseRow[]} rows */
function workCard(rows) {
  const known = rows.filter((row) => row.other_share !== null);
  const lines = known.map((row) => {
    const shares = WORK.map(({ key }) => row[key] ?? 0);
    const main = WORK.flatMap(({ label }, at) => (shares[at] >= 0.005 ? [`${label} ${percent(shares[at])}`] : []));
    return [
      pageLink(
        { view: 'op_profile', phase: row.phase },
        row.phase === 'unknown' ? 'Ops of unknown phase' : `${PHASES[row.phase].label} ops`,
      ),
      h('div', {}, stackedBar(WORK, shares, units.share), h('small', {}, main.join(' · '))),
    ];
  });
  const title = heading('What fills each phase', 'Shares of the op time, from the names of ops and kernels.');
  return known.length > 0 && card(title, legend(WORK), h('div', { class: 'serving-work' }, lines.flat()));
}

/**
 * Plots each iteration's length against the size of its batch.
 * @param {string} title @param {'requests' | 'tokens'} size @param {Iteration[]} rows
 */
function sizeCard(title, size, rows) {
  const items = rows.flatMap((row) => {
    const [x, y] = [row[size], row.duration_ns];
    return x === null || y === null ? [] : [{ x, y, radius: 3.5, color: PHASES[row.phase].color, data: row }];
  });
  if (!items.length) return null;
  const plot = new Plot({
    label: title,
    height: 200,
    describe: ({ data }) =>
      data &&
      `${PHASES[/** @type {Phase} */ (data.phase)].label}: ${count(data[size])} ${size}, ${duration(data.duration_ns)}`,
    open: ({ data }) => data && openIteration(data),
  });
  /** @param {'x' | 'y'} axis */
  const end = (axis) => 1.08 * items.reduce((most, item) => Math.max(most, item[axis]), 1);
  plot.show({
    x: { from: 0, to: end('x'), unit: units.count, leastStep: 1, title: `${size} in the batch` },
    y: { from: 0, to: end('y'), unit: units.time },
    marks: [{ type: 'points', items }],
  });
  const phases = [...new Set(items.map(({ data }) => data.phase))].map((phase) => PHASES[phase]);
  return card(
    heading(title, 'Each point is an iteration. Click it to see it on the timeline.'),
    legend(phases),
    plot.element,
  );
}

/** @param {Iterations} iterations */
function sizeCards({ rows }) {
  const decodes = rows.filter(({ phase }) => phase === 'decode');
  const others = rows.filter(({ phase }) => phase !== 'decode' && phase !== 'idle');
  const cards = [
    sizeCard('Decode time by batch size', 'requests', decodes),
    sizeCard('Time by tokens', 'tokens', others),
  ];
  return cards.some(Boolean) && h('div', { class: 'serving-plots' }, cards);
}

/** @param {Page} page */
export async function render({ root, signal }) {
  const source = { view: 'iterations', params: { ...scopeParams(), limit: LISTED_ITERATIONS } };
  /** @type {[Serving, Iterations]} */
  const [serving, iterations] = await Promise.all([
    getJson('serving', { ...scopeParams(), ...ceilingParams() }, signal),
    getJson(source.view, source.params, signal),
  ]);
  if (serving.unavailable) return fill(root, notice('No iterations', h('p', {}, serving.unavailable)));
  const phases = new Table({
    name: 'phases',
    key: 'phase',
    columns: PHASE_COLUMNS,
    rows: serving.rows,
    maxRows: 4,
    small: true,
    tools: [heading('Phases', 'The iterations, summed by phase.'), h('small', {}, WITHOUT_GAPS)],
    onOpen: ({ phase }) => updateState({ phase }),
  });
  const list = new Table({
    name: 'iterations',
    columns: iterationColumns(serving.totals.replica_count > 1),
    rows: iterations.rows,
    total: iterations.total,
    source,
    sort: 'start_ns',
    urlPrefix: '',
    maxRows: 12,
    tools: [heading('Iterations', 'An iteration is one forward pass over one batch, with its sampling.')],
    onOpen: openIteration,
  });
  const cards = [headline(serving), card(phases.element), workCard(serving.rows), sizeCards(iterations)];
  fill(root, h('div', { class: 'cards' }, cards, card(list.element)));
}
