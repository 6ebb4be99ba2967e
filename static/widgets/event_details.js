// event_details.js - shows one event in the details panel: its times, callers, op, HLO and arguments.

/** @import { Child } from './dom.js' */
/** @import { Details } from './panel.js' */
/** @import { EventDetails, EventRow } from './types.js' */
import { eventParams } from '../base/query.js';
import { swatch } from './colors.js';
import { costSection, opLinks } from './cost_details.js';
import { button, codeBlock, copyText, factList, h, section } from './dom.js';
import { briefFrame, briefName, count, duration, instant, jsonText, shorten, units } from './format.js';
import { hostElement } from './host_labels.js';
import { linkButton, pageLink } from './links.js';
import { markerActions } from './markers.js';
import { sourceLink } from './source_links.js';
import { figure, shortName } from './values.js';

const SHOWN_LINKS = 30;

/** @param {string[]} frames */
export const stackSection = (frames) =>
  frames.length > 0 &&
  section('Source', 'The stack that made this op, innermost call first.', codeBlock(frames.join('\n'), 'the stack'));

/** @param {string | null | undefined} source @returns {[string, Child, string]} */
export const sourceFact = (source) => [
  'Source',
  source && sourceLink(source),
  'The line of your program that made the op. Of several, the costliest.',
];

/** @param {string | null} hlo */
export const hloSection = (hlo) =>
  hlo && section('HLO', 'The instruction, as the compiler prints it.', codeBlock(hlo, 'the HLO'));

/**
 * @param {[relation: string, event: EventRow & {track_name: string}][]} steps
 * @param {((id: string) => unknown) | null} select
 */
function eventList(steps, select) {
  const cells = steps.flatMap(([relation, { id, name, short_name: short, activity, duration_ns, track_name }]) => {
    const link = pageLink(eventParams(id), shorten(briefFrame(short ?? name), 300));
    link.dataset.tip = `${shorten(name, 600)}\non ${track_name}`;
    link.onclick = (event) => {
      if (!select || event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      event.stopPropagation();
      select(id);
    };
    return [
      h('small', {}, relation),
      h('span', { class: 'cut' }, swatch(activity), link),
      figure(duration_ns, units.time),
    ];
  });
  return h('div', { class: 'trail' }, cells);
}

/**
 * Whether the event is an op of XLA on a CPU whose work went on in the thread pool after the event had ended.
 * @param {EventDetails} event
 */
const outlastsEvent = ({ kind, process, cost, duration_ns: length }) =>
  kind === 'op' &&
  process.includes('CPU') &&
  cost?.time_ns != null &&
  cost.time_ns > length &&
  duration(cost.time_ns) !== duration(length);

/**
 * Says what the time of the event's cost covers, if that time is not the event's duration.
 * @param {EventDetails} event
 */
function timeCovered(event) {
  const { cost, kind } = event;
  if (cost?.time_ns == null || duration(cost.time_ns) === duration(event.duration_ns)) return null;
  if (outlastsEvent(event)) return 'The event, and the thread pool’s work for it afterwards.';
  if (event.launched_count > 0) return 'The op’s kernels and copies on the device, and not its time on the host.';
  if (kind !== 'op' && kind !== 'operator') return 'All the kernels and copies of this run of the op.';
  return cost.time_ns > event.duration_ns
    ? 'All the work of this run of the op, of which this event is a part.'
    : 'The op’s own work, without pauses or the ops inside it that have a cost.';
}

/** @param {EventDetails} event */
function summary(event) {
  const { op } = event;
  return factList([
    [
      'Start',
      h(
        'span',
        { tip: units.instant.exact(event.start_ns) },
        instant(event.start_ns, Math.max(1, event.duration_ns / 10)),
      ),
      'From the start of the session.',
    ],
    [
      'Duration',
      h('span', {}, figure(event.duration_ns, units.time), event.unfinished && ' or more: it never ended'),
      'From its start to its end.',
    ],
    [
      'With thread pool',
      outlastsEvent(event) && figure(event.cost?.time_ns, units.time),
      'Until the thread pool had finished the op’s work. The op profile and the roofline use this time.',
    ],
    ['Self time', figure(event.self_ns, units.time), 'Its duration less the time covered by the events inside it.'],
    [
      'Kind',
      [event.kind.replace('_', ' '), event.activity !== 'other' && event.activity !== event.kind && event.activity]
        .filter(Boolean)
        .join(', '),
      'What the event is, and what its time counts as.',
    ],
    [
      'Op',
      op && pageLink({ view: 'op_profile', row: op.id }, shorten(briefName(op.name), 60)),
      'Opens its card in the op profile.',
    ],
    sourceFact(op?.source),
    ['Scope', op?.scope, 'The framework’s name for the op, within its scopes.'],
    ['Category', op?.category ?? event.category],
    ['Program', op?.module],
    ['Track', `${event.process} · ${event.track_name}`],
    ['Host', hostElement(event.host)],
  ]);
}

/**
 * @param {EventDetails} event
 * @param {((id: string) => unknown) | null} select Selects another event. If null, links open the timeline.
 * @param {Child[]} actions @returns {Details}
 */
export function eventDetails(event, select, actions) {
  const { chain, op, cost, link_count: linkCount } = event;
  const links = event.links.filter(({ id }) => !chain.some((step) => step.id === id)).slice(0, SHOWN_LINKS);
  const more = linkCount > SHOWN_LINKS && h('p', { class: 'note' }, `${count(linkCount)} in all.`);
  const args = Object.entries(event.args ?? {});
  const launched = event.launched.slice(0, SHOWN_LINKS);
  const relations = [
    cost &&
      costSection(
        cost.op === event.name ? 'Cost' : `Cost of this run of ${shorten(cost.op, 50)}`,
        cost,
        cost.time_ns,
        timeCovered(event),
      ),
    launched.length > 0 &&
      section(
        'Its kernels',
        'The kernels and copies that it launched, itself or through the operators inside it.',
        eventList(
          launched.map((work) => [work.kind, work]),
          select,
        ),
        event.launched_count > 1 &&
          h(
            'p',
            { class: 'note' },
            `${count(event.launched_count)} in all, which ran for ${duration(event.launched_ns)}.`,
          ),
      ),
    chain.length > 0 &&
      section(
        'What led to it',
        'Its callers and launches, nearest first.',
        eventList(
          chain.map((step) => [step.relation, step]),
          select,
        ),
      ),
    links.length > 0 &&
      section(
        'Flows',
        'The events that the arrows join it to.',
        eventList(
          links.map((link) => [link.direction === 'in' ? 'from' : 'to', link]),
          select,
        ),
        more,
      ),
    stackSection(op?.stack.length ? op.stack : op?.source ? [op.source] : []),
  ];
  const contents = [
    'is_brief' in event && h('p', { class: 'note' }, 'This report holds no more about this event.'),
    hloSection(event.hlo),
    (event.name.length > 90 || (event.short_name ?? event.name) !== event.name) &&
      event.name !== event.hlo &&
      section('Name', null, codeBlock(shorten(event.name, 20_000), 'the name')),
    args.length > 0 &&
      section(
        'Arguments',
        'As in the file.',
        factList(args.map(([key, value]) => [key, shorten(jsonText(value), 20_000) || '""'])),
      ),
  ];
  return {
    title: [swatch(event.activity), shortName(event.name, event.kind === 'kernel' ? event.short_name : null)],
    actions: [
      ...actions,
      cost?.time_ns != null && linkButton({ view: 'roofline', row: cost.roofline_row }, 'Roofline'),
      ...(op ? opLinks(op, false) : []),
      ...markerActions(event),
      button('Copy name', () => copyText(event.name)),
    ],
    body: h(
      'div',
      { class: 'columns' },
      h('div', { class: 'narrow' }, summary(event)),
      h('div', {}, relations),
      h('div', {}, contents),
    ),
  };
}
