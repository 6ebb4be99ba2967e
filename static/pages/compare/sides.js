// sides.js - the URL parameters of the two sides of a comparison, and of links into any of their sessions.
//
// The URL's selection and ceilings are those of the open session. The server narrows the baseline and the repeats alike,
// and its reply says how. A link to one of them therefore takes its selection from the reply, and never from the URL.

/** @import { Params } from '../../base/types.js' */
/** @import { Comparison, Repeat } from './types.js' */
import { currentState } from '../../base/url.js';

export const BASELINE = 'baseline_';
/** The parts of a selection that the baseline can have for itself, with `baseline_` in front. */
const SELECTION_PARTS = ['host', 'hosts', 'device', 'start_ns', 'end_ns', 'step'];
const CEILING_PARTS = ['chip', 'peak'];
/** The state of one timeline on the Timelines page. */
export const TIMELINE_PARTS = ['y', 'fold', 'unfold', 'pin'];

/** @param {string[]} keys */
const ofBaseline = (keys) => keys.map((key) => BASELINE + key);

/** The parameters of the view `compare` that describe the baseline. */
export const BASELINE_KEYS = [
  'baseline',
  'same_selection',
  ...ofBaseline(['repeats', ...SELECTION_PARTS, ...CEILING_PARTS]),
];

/** Returns changes that remove everything that belongs to the current baseline. */
export const withoutBaseline = () =>
  Object.fromEntries([...BASELINE_KEYS, ...ofBaseline(['at', ...TIMELINE_PARTS])].map((key) => [key, null]));

/** Whether the baseline is narrowed by the run's selection alone. */
export function isSelectedAlike() {
  const state = currentState();
  return state.same_selection !== '0' && !ofBaseline(SELECTION_PARTS).some((key) => state[key]);
}

/**
 * Returns the parameters that open one session of a side as the comparison sees it.
 * @param {string} prefix `BASELINE`, or "" for the run. @param {Repeat} repeat @returns {Params}
 */
export function sessionScope(prefix, { session, hosts, device, step }) {
  const state = currentState();
  if (!prefix && session === state.session) return {};
  const hasOwnTime =
    state.same_selection === '0' || ofBaseline(['start_ns', 'end_ns', 'step']).some((key) => state[key]);
  const [start, end] = ['start_ns', 'end_ns'].map((key) => state[(hasOwnTime ? prefix : '') + key] ?? null);
  const [chip, peak] = CEILING_PARTS.map(
    (key) => state[prefix + key] ?? (session === state.session ? state[key] : null),
  );
  return { session, host: null, hosts, device, tracks: null, start_ns: start, end_ns: end, step, chip, peak };
}

/**
 * Returns the whole state of the page with the two sides exchanged.
 * @param {Comparison} comparison @returns {Params}
 */
export function swappedState({ baseline, run }) {
  const state = currentState();
  /** @type {Params} */
  const next = {
    ...state,
    ...withoutBaseline(),
    ...sessionScope(BASELINE, baseline.repeats[0]),
    baseline: state.session,
  };
  for (const key of ['repeats', 'at', ...TIMELINE_PARTS, ...CEILING_PARTS]) {
    next[key] = CEILING_PARTS.includes(key) ? next[key] : state[BASELINE + key];
    next[BASELINE + key] = state[key];
  }
  if (isSelectedAlike()) return next;
  const { hosts, device, step } = run.repeats[0];
  const own = Object.entries({ hosts, device, step, start_ns: state.start_ns, end_ns: state.end_ns });
  return { ...next, same_selection: 0, ...Object.fromEntries(own.map(([key, value]) => [BASELINE + key, value])) };
}
