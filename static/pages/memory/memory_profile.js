// memory_profile.js - the page about memory at run time, which shows what an allocator did.
// URL state: allocator, from_ns, to_ns and scale of the curve; at_ns, since_ns, group, within, row, q and sort of the
// table; steps_sort; event for the details panel. A link may give alive in place of at_ns and since_ns.

/** @import { Page, Range } from '../../base/types.js' */
/** @import { Allocator } from './types.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { recordState, scopeParams, updateState } from '../../base/url.js';
import { card, fill, h, notes, notice, stat } from '../../widgets/dom.js';
import { showEvent } from '../../widgets/event_panel.js';
import { count, percent, plural, shorten, units } from '../../widgets/format.js';
import { hostLabel } from '../../widgets/host_labels.js';
import { pageLink } from '../../widgets/links.js';
import { ZOOM_KEYS } from '../../widgets/plot_zoom.js';
import { selectBox } from '../../widgets/select.js';
import { figure, unknown } from '../../widgets/values.js';
import { MemoryCurve, RUNTIME_TERMS } from './memory_curve.js';
import { segmentsCard } from './memory_segments.js';
import { aliveCard, allocatorsCard, momentParams, stepsCard } from './memory_tables.js';

const bytes = units.bytes.short;

/** @param {Allocator} allocator */
function growthStat({ id, growth }) {
  const { trend, step_count: steps, per_step_bytes: perStep, steps_left: left } = growth;
  const tip = 'How the least that is allocated in a step changes, from the second step to the last.';
  if (trend === 'unknown')
    return stat('From step to step', tip, unknown('It takes four steps to tell.'), `${plural(steps, 'step')} recorded`);
  if (trend === 'steady') return stat('From step to step', tip, 'No steady growth', `over ${plural(steps, 'step')}`);
  const rate = `+${bytes(Math.round(perStep ?? 0))} a step`;
  if (trend === 'released') return stat('From step to step', tip, rate, 'but freed again before the end');
  const detail = `a possible leak${left === null ? '' : `, full in ${plural(left, 'step')}`}`;
  const kept = pageLink({ view: 'memory_profile', allocator: id, alive: 'kept' }, 'What the steps kept →');
  return stat('From step to step', tip, h('span', { class: 'alarm' }, rate), h('span', {}, detail, ' · ', kept));
}

/** @param {Allocator} allocator */
function headline(allocator) {
  const { peak, capacity_bytes: capacity, device_bytes: total, lifetime_peak_bytes: ever, failures } = allocator;
  const meanings = RUNTIME_TERMS[allocator.runtime];
  const failure = failures[0];
  const free = failure?.device_free_bytes ?? null;
  const left = free === null ? '' : `; the driver had ${bytes(free)} free`;
  const stats = [
    stat(
      allocator.relative ? 'Peak, above the lowest point' : 'Peak',
      allocator.runtime === 'xla' ? 'The most that was allocated and reserved at once.' : 'The most allocated at once.',
      h('span', {}, allocator.peak_is_lower_bound && '≥ ', figure(allocator.peak_bytes, units.bytes)),
      `at ${units.instant.short(peak.time_ns)}`,
    ),
    stat(
      'Capacity',
      'The allocator’s limit, or else the device’s memory.',
      figure(capacity, units.bytes),
      capacity !== null &&
        !allocator.peak_is_lower_bound &&
        `${percent(allocator.peak_bytes / capacity)} used${total && total > capacity ? `; the device has ${bytes(total)}` : ''}`,
    ),
    Boolean(peak.reserved_bytes) &&
      stat('Reserved', meanings.reserved, figure(peak.reserved_bytes, units.bytes), 'at the peak'),
    peak.fragmentation !== null &&
      stat(meanings.title, meanings.fragmentation, figure(peak.fragmentation, units.share), 'at the peak'),
    ever !== null &&
      ever > allocator.peak_bytes &&
      stat(
        'Highest ever',
        'The most allocated since the process began.',
        figure(ever, units.bytes),
        'not in this range',
      ),
    growthStat(allocator),
    failure &&
      stat(
        'Out of memory',
        'Allocations that failed. Click to list what was alive at the first.',
        pageLink(
          { view: 'memory_profile', allocator: allocator.id, at_ns: failure.time_ns, event: failure.event },
          h(
            'span',
            { class: 'alarm' },
            allocator.failure_count === 1 ? 'Once' : `${count(allocator.failure_count)} times`,
          ),
        ),
        failure.size_bytes !== null &&
          `${shorten(failure.name ?? 'it', 30)} asked for ${bytes(failure.size_bytes)}${left}`,
      ),
  ];
  const remarks = notes(allocator.notes);
  return card(h('div', { class: 'stats' }, stats), remarks.length > 0 && h('div', { class: 'remarks' }, remarks));
}

/** @param {string} id */
const chooseAllocator = (id) => updateState({ allocator: id, event: null, row: null });

/** @param {Allocator[]} allocators @param {Allocator} chosen */
function allocatorPicker(allocators, chosen) {
  const hasHosts = allocators.some(({ host }) => host !== chosen.host);
  /** @type {[string, string][]} */
  const options = allocators.map(({ id, name, host, peak_bytes: peak, peak_is_lower_bound: isBound }) => [
    id,
    `${hasHosts ? `${shorten(hostLabel(host), 40)}: ` : ''}${shorten(name, 60)} (${isBound ? '≥ ' : ''}${bytes(peak)})`,
  ]);
  return selectBox('Allocator', options, chosen.id, chooseAllocator);
}

/** @param {Page} page */
export async function render({ root, state, signal, watch, timeline }) {
  const reply = /** @type {{allocators: Allocator[], allocator: string, window: Range, unavailable?: string}} */ (
    await getJson('memory_profile', scopeParams(), signal)
  );
  await timeline(); // The menu of allocators needs the hosts' labels.
  const { allocators } = reply;
  const allocator =
    allocators.find(({ id }) => id === state.allocator) ??
    allocators.find(({ name }) => name === state.allocator) ??
    allocators.find(({ id }) => id === reply.allocator);
  const toolbar = h('div', { class: 'toolbar over-cards' }, allocator && allocatorPicker(allocators, allocator));
  if (!allocator) return fill(root, toolbar, notice('No allocations to show', h('p', {}, reply.unavailable)));

  if (state.alive) recordState({ alive: null, ...(await momentParams(allocator, state.alive, signal)) });
  const curve = new MemoryCurve(allocator, reply.window, signal);
  const alive = h('div');
  const segments = allocator.has_segments && h('div');
  const others = allocators.length > 1 && allocatorsCard(allocators, allocator, chooseAllocator);
  fill(root, toolbar, h('div', { class: 'cards' }, headline(allocator), curve.element, alive, segments, others));
  const nextSignal = signalFactory(signal);
  const nextSegmentsSignal = signalFactory(signal);
  await Promise.all([
    segments &&
      watch(['at_ns'], async (now) => fill(segments, await segmentsCard(allocator, now, nextSegmentsSignal()))),
    watch(ZOOM_KEYS, (now) => curve.zoom.restore(now)),
    watch(['scale', 'at_ns', 'event'], (now) => curve.choose(now)),
    watch(['at_ns', 'since_ns', 'group', 'within'], async (now) =>
      fill(alive, await aliveCard(allocator, now, nextSignal())),
    ),
    watch(['event'], (now) => showEvent(now, 'An event of the allocator', { row: null })),
    stepsCard(allocator, signal).then((steps) => steps && alive.after(steps)),
  ]);
}
