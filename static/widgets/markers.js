// markers.js - the controls with which the user names the events that mark a step, and those that count as input.
// URL state: step_marker and input_marker.

/** @import { Rows, Timeline } from '../base/types.js' */
/** @import { EventDetails } from './types.js' */
import { getJson, messageOf } from '../base/api.js';
import { embedded } from '../base/embedded.js';
import { whileBusy } from '../base/ready.js';
import { currentState, updateState } from '../base/url.js';
import { button, fill, h, popup, symbolButton, toast } from './dom.js';
import { duration, plural, shorten } from './format.js';

/** @typedef {'step_marker' | 'input_marker'} MarkerKey */
/** @typedef {{name: string, count: number, total_ns: number}} NameTotal */

/** This value sets aside a marker that a flag or a ridgeline.ini gives. */
const AUTO = 'auto';
const MAX_NAME_LENGTH = 100;
const [SEARCHED_THREADS, SEARCHED_NAMES, SHOWN_NAMES] = [16, 2000, 50];
const HOST_KINDS = ['span', 'annotation', 'python', 'operator', 'launch', 'input_stage', 'step'];

const TEXTS = {
  step_marker: { title: 'Step marker', hint: 'A step begins at each event of this name.' },
  input_marker: { title: 'Input marker', hint: 'Events of this name count as input too.' },
};

/**
 * Returns a marker that matches an event and its repeats. A wildcard replaces whatever may differ between repeats, such
 * as a step's number or an object's address, and whatever a marker cannot hold.
 * A final number stays if the name repeats with that number, as `layer_0` does.
 * @param {string} name @param {number} count How often the name occurs.
 */
function markerFor(name, count) {
  const general = (count > 1 ? name : name.replace(/\d+$/, '*')).replace(/0x[\da-f]+|\|/g, '*');
  return general.length > MAX_NAME_LENGTH ? `${[...general].slice(0, MAX_NAME_LENGTH).join('')}*` : general;
}

/**
 * Fetches the events that repeat on the busiest threads of the first host that is shown, the longest on average first.
 * That order puts the loop and its phases before the calls inside them.
 * @param {Timeline} timeline @returns {Promise<NameTotal[]>}
 */
async function repeatedEvents(timeline) {
  const all = timeline.tracks.filter(({ role }) => role === 'thread');
  const threads = all
    .filter(({ host }) => host === all[0].host)
    .sort((a, b) => Number(b.lead) - Number(a.lead) || b.event_count - a.event_count)
    .slice(0, SEARCHED_THREADS);
  if (threads.length === 0) return [];
  const tracks = threads.map(({ id }) => id).join(',');
  const params = { session: currentState().session, tracks, sort: '-total_ns', limit: SEARCHED_NAMES };
  const { rows } = /** @type {Rows<NameTotal>} */ (await getJson('selection', params));
  /** @type {Map<string, NameTotal>} */
  const totals = new Map();
  for (const row of rows) {
    const name = markerFor(row.name, row.count);
    const { count = 0, total_ns: sum = 0 } = totals.get(name) ?? {};
    totals.set(name, { name, count: count + row.count, total_ns: sum + row.total_ns });
  }
  return [...totals.values()]
    .filter(({ count }) => count > 1)
    .sort((a, b) => b.total_ns / b.count - a.total_ns / a.count);
}

/** @param {Element} anchor @param {MarkerKey} key @param {Timeline} timeline */
async function openEditor(anchor, key, timeline) {
  const { title, hint } = TEXTS[key];
  /** @param {string} marker */
  const apply = (marker) => {
    menu.hidePopover();
    updateState({ [key]: marker });
  };
  const input = h('input', {
    type: 'search',
    value: timeline[key],
    placeholder: 'Event or function',
    'aria-label': title,
  });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    apply(input.value.trim());
  };
  const list = h('div', { class: 'menu' }, h('p', { class: 'note' }, 'Loading…'));
  const menu = popup(
    anchor,
    h('form', { class: 'actions marker-form', onsubmit }, input, h('button', {}, 'Apply')),
    h('p', { class: 'note' }, `${hint} Write * for any text, and | between names.`),
    list,
  );
  try {
    const events = await repeatedEvents(timeline);
    /** @param {string} typed */
    const show = (typed) => {
      const matches = events.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
      const choices = matches
        .slice(0, SHOWN_NAMES)
        .map(({ name, count, total_ns: total }) =>
          h(
            'button',
            { type: 'button', onclick: () => apply(name) },
            h('span', { class: 'cut' }, name),
            h('small', {}, `${plural(count, 'time')}, ${duration(total / count)} each`),
          ),
        );
      fill(list, choices.length > 0 ? choices : h('p', { class: 'note' }, 'There is no repeated event to suggest.'));
    };
    input.oninput = () => show(input.value.replaceAll('*', ''));
    show('');
  } catch (error) {
    fill(list, h('p', { class: 'note' }, messageOf(error)));
  }
}

/**
 * Builds the control of one marker. The control fills itself once the session is known, so the page need not wait.
 * @param {MarkerKey} key @param {() => Promise<Timeline>} getTimeline
 */
export function markerControl(key, getTimeline) {
  const { title, hint } = TEXTS[key];
  const element = h('span', { class: 'marker' });
  getTimeline().then(
    (timeline) => {
      const marker = timeline[key];
      const label = `${title}: ${marker ? shorten(marker, 40) : 'automatic'}`;
      const clear = () => updateState({ [key]: currentState()[key] ? null : AUTO });
      fill(
        element,
        button(label, () => whileBusy(() => openEditor(element, key, timeline)), { tip: hint }),
        marker && symbolButton('×', `Clear the ${title.toLowerCase()}`, clear),
      );
    },
    () => element.remove(),
  );
  return element;
}

/** @param {EventDetails} event */
async function markerForEvent({ name, track }) {
  const params = { session: currentState().session, tracks: track, q: name.slice(0, MAX_NAME_LENGTH), sort: '-count' };
  const { rows } = /** @type {Rows<NameTotal>} */ (await getJson('selection', params));
  return markerFor(name, rows.find((row) => row.name === name)?.count ?? 1);
}

/** @param {EventDetails} event */
async function setStepMarker(event) {
  const marker = await markerForEvent(event);
  updateState({ step_marker: marker });
  toast(`Steps now begin at “${marker}”. Change that on the overview.`);
}

/** @param {EventDetails} event */
async function addInputMarker(event) {
  const marker = await markerForEvent(event);
  const timeline = /** @type {Timeline} */ (
    await getJson('timeline', { session: currentState().session, hosts: 'auto' })
  );
  const names = new Set([...(timeline.input_marker?.split('|') ?? []), marker]);
  updateState({ input_marker: [...names].join('|') });
  toast(`“${marker}” now counts as input. Change that on the Idle and input page.`);
}

/**
 * Builds the buttons that make a marker of an event's name. Only an event that the file holds can be one.
 * @param {EventDetails} event
 */
export function markerActions(event) {
  const { kind, activity, track } = event;
  if (embedded || !HOST_KINDS.includes(kind) || !/^[^-]+-\d+$/.test(track)) return [];
  return [
    button('Use as step marker', () => whileBusy(() => setStepMarker(event)), { tip: TEXTS.step_marker.hint }),
    kind !== 'step' &&
      activity !== 'input' &&
      button('Count as input', () => whileBusy(() => addInputMarker(event)), { tip: TEXTS.input_marker.hint }),
  ];
}
