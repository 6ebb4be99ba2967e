// selection.js - the one parser of the selection in a URL: hosts, a device, tracks, a range, a step and a phase. This module
// holds no state and does not use the DOM. The server's twin is handlers/selection_parameters.c.

/** @import { Params, Selection, State } from './types.js' */
import { parseRange, splitList } from './query.js';

export const SELECTION_KEYS = ['host', 'hosts', 'device', 'tracks', 'start_ns', 'end_ns', 'step', 'phase'];

/** A page's own parameters that name something on one host or device, or a place among their tracks. */
const PLACE_KEYS = ['event', 'y', 'allocator', 'counter', 'plotted', 'instance'];

/**
 * For each parameter of the selection, those that a new value of it may contradict.
 * @type {Record<string, string[]>}
 */
const CONTRADICTED = {
  host: ['hosts', 'tracks', ...PLACE_KEYS],
  hosts: ['host', 'tracks', ...PLACE_KEYS],
  device: ['tracks', ...PLACE_KEYS],
  start_ns: ['step'],
  end_ns: ['step'],
  step: ['start_ns', 'end_ns', 'phase'],
  phase: ['step'],
};

/**
 * Returns the id of the host that a track, an event or a step is on.
 * @param {string} id
 */
export const hostOfId = (id) => id.split('-')[0];

/**
 * @param {State} state
 * @param {number} [durationNs] The session's, which ends a range that has only a start.
 * @returns {Selection}
 */
export function parseSelection(state, durationNs) {
  const { start_ns: start, end_ns: end } = state;
  return {
    host: state.host ?? null,
    hosts: splitList(state.hosts),
    device: state.device ?? null,
    tracks: splitList(state.tracks),
    range: start || end ? parseRange(start ?? '0', end ?? String(durationNs)) : null,
    step: state.step ?? null,
  };
}

/**
 * Returns the state with some changes, and without what those contradict. Clearing a parameter contradicts nothing.
 * @param {Params} state @param {Params} changes @returns {Params}
 */
export function applyChanges(state, changes) {
  const dropped = Object.entries(CONTRADICTED).flatMap(([key, others]) =>
    (changes[key] ?? '') !== '' && String(changes[key]) !== state[key] ? others : [],
  );
  // Other markers, or none, give other steps.
  if ('step_marker' in changes && (changes.step_marker || undefined) !== state.step_marker) dropped.push('step');
  return { ...state, ...Object.fromEntries(dropped.map((key) => [key, null])), ...changes };
}

/**
 * Returns a page's own parameters as they apply now, without the places that the current selection may have left out.
 * @param {State} left The state in which the page was left. @param {State} now @returns {State}
 */
export function withoutLostPlaces(left, now) {
  const hasMoved = ['host', 'hosts', 'device'].some((key) => now[key] && now[key] !== left[key]);
  return hasMoved ? Object.fromEntries(Object.entries(left).filter(([key]) => !PLACE_KEYS.includes(key))) : left;
}
