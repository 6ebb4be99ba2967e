// event_details.js - shows one event in the details panel: its times, callers, op, HLO and arguments.

/** @import { Child } from './dom.js' */
/** @import { Details } from './panel.js' */
/** @import { EventDetails, EventRow } from './types.js' */
import { eventParams } from '../base/query.js';
import { swatch } from './colors.js';
import { costSection, opLinks } from './cost_details.js';
import { button, codeBlock, copyText, factList, h, section } from './dom.js';
import { briefName, count, duration, instant, jsonText, shorten, units } from './format.js';
import { hostElement } from './host_labels.js';
import { linkButton, pageLink } from './links.js';
import { markerActions } from './markers.js';
import { sourceLink } from './source_links.js';
import { figure } from './values.js';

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
  const cells = steps.flatMap(([relation, { id, name, activity, duration_ns, track_name }]) => {
    const link = pageLink(eventParams(id), shorten(name, 300));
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
      costSection(cost.op === event.name ? 'Cost' : `Cost of this run of ${shorten(cost.op, 50)}`, cost, cost.time_ns),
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
    event.name.length > 90 &&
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
    title: [swatch(event.activity), shorten(event.name, 600)],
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
