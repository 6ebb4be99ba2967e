// url.js - reads and changes the page's state, all of which is kept in the URL.

/** @import { HostStarts } from './origin.js' */
/** @import { Params, State } from './types.js' */
import { embedded } from './embedded.js';
import { atCurrentOrigin, originOf } from './origin.js';
import { parseQuery, queryString } from './query.js';
import { debounced } from './ready.js';
import { applyChanges, parseSelection, SELECTION_KEYS } from './selection.js';
import { keptInAddress } from './token.js';

/** These parameters name the events that mark a step and that count as input. */
const MARKER_KEYS = ['step_marker', 'input_marker'];
/** These parameters change how a session is read, so every request about the session carries them. */
const SESSION_KEYS = ['clocks', 'power_zone', ...MARKER_KEYS];
/** These parameters select the data that is analysed, and are kept when the page changes. */
const SCOPE_KEYS = ['session', ...SELECTION_KEYS, ...SESSION_KEYS];
/**
 * These parameters override a device's ceilings. They are kept when the page changes, but only some views accept them.
 */
const CEILING_KEYS = ['chip', 'peak', 'roof'];

/**
 * The hosts of the session that was loaded last.
 * @type {{session?: string, hosts: HostStarts}}
 */
let known = { hosts: [] };

/**
 * Takes the `origin` out of a state and moves its times to match. Until its session has loaded, a state keeps both.
 * @param {State} of
 */
export const withCurrentTimes = (of) => (of.session === known.session ? atCurrentOrigin(of, known.hosts) : of);

/** @param {string} search */
const stateOf = (search) => withCurrentTimes(parseQuery(search));

/**
 * Adds the `origin` from which the times among some parameters count.
 * @template {Params} T @param {T} params @returns {T}
 */
export const withOrigin = (params) =>
  params.session === known.session ? { ...params, origin: originOf(params, known.hosts) ?? undefined } : params;

/** @type {State} */
let state = parseQuery(location.search);
/** @type {(changed: string[], previous: State) => void} */
let listener = () => {};
let onRecorded = () => {};

// Browsers limit how often the address may change, so a zoom or a scroll is written only when it pauses.
const writeAddress = debounced(120, () => {
  history.replaceState(null, '', ownAddress(state));
  onRecorded();
});

/** @param {Params} params */
const address = (params) => `?${queryString(withOrigin(params))}`;

/** @param {Params} params */
const ownAddress = (params) => address({ ...params, ...keptInAddress });

export const currentState = () => state;

/** @param {string | null} token */
export const currentLink = (token) => new URL(address({ ...state, token }), location.href).href;

/**
 * Returns the current values of some parameters.
 * @param {string[]} keys @returns {State}
 */
export const stateParams = (keys) => Object.fromEntries(keys.map((key) => [key, state[key]]));

/** Returns the URL's step marker and input marker, as parameters for a view. */
export const markerParams = () => stateParams(MARKER_KEYS);

/** Returns the URL's clocks, time zone and markers, as parameters for any view of a session. */
export const sessionParams = () => stateParams(SESSION_KEYS);

/** Returns the URL's overrides of ceilings, as parameters for a view. */
export const ceilingParams = () => stateParams(CEILING_KEYS);

/**
 * Returns the session and the whole selection. Every request for an analysis or an export carries all of these.
 * @returns {State}
 */
export const scopeParams = () => stateParams(SCOPE_KEYS);

/** @param {number} [durationNs] The session's, which ends a range that has only a start. */
export const currentSelection = (durationNs) => parseSelection(state, durationNs);

/**
 * Returns the parameters that belong to the page itself, and are not carried to other pages.
 * @param {State} of @returns {State}
 */
export const ownParams = (of) =>
  Object.fromEntries(Object.entries(of).filter(([key]) => ![...SCOPE_KEYS, ...CEILING_KEYS].includes(key)));

/**
 * Returns the address of another page with the same scope, less any part that `params` contradicts.
 * @param {Params} params
 */
export function pageUrl(params) {
  return address(
    applyChanges({ session: state.session, view: params.view, ...scopeParams(), ...ceilingParams() }, params),
  );
}

/** @param {State} next */
function setState(next) {
  const changed = Object.keys({ ...state, ...next }).filter((key) => state[key] !== next[key]);
  const previous = state;
  state = next;
  listener(changed, previous);
}

/**
 * Goes to the page that a query string describes.
 * @param {string} search @param {{replace?: boolean}} options
 */
export function navigate(search, { replace = false } = {}) {
  writeAddress.flush();
  const next = embedded ? embedded.admit(stateOf(search), state) : stateOf(search);
  if (!next) return embedded?.explainRefusal(stateOf(search));
  if (replace || address(next) === address(state)) history.replaceState(null, '', ownAddress(next));
  else history.pushState(null, '', ownAddress(next));
  setState(next);
}

/**
 * Goes to another page with the same scope.
 * @param {Params} params
 */
export const goTo = (params) => navigate(pageUrl(params));

/**
 * Changes some parameters, drops those that they contradict, and tells the page about the change.
 * @param {Params} changes @param {{replace?: boolean}} [options]
 */
export const updateState = (changes, options) => navigate(address(applyChanges(state, changes)), options);

/**
 * Writes to the URL a change that the page already shows. The page is not told, and no history entry is added.
 * @param {Params} changes
 */
export function recordState(changes) {
  state = stateOf(address({ ...state, ...changes }));
  writeAddress();
}

/**
 * Notes when the hosts of the current session start. If that moves the times in the URL, the page is told.
 * @param {HostStarts} hosts
 */
export function setHostStarts(hosts) {
  const before = state;
  const pinned = withOrigin(state);
  known = { session: state.session, hosts };
  const next = withCurrentTimes(pinned);
  if (Object.keys(next).some((key) => next[key] !== before[key])) return navigate(address(next), { replace: true });
  state = next;
  if (withOrigin(state).origin !== pinned.origin) writeAddress();
}

/**
 * @param {(changed: string[], previous: State) => void} onChange
 * @param {() => void} onRecord Is called once changes that the page recorded have reached the address.
 */
export function watchUrl(onChange, onRecord) {
  listener = onChange;
  onRecorded = onRecord;
  addEventListener('popstate', () => {
    writeAddress.cancel();
    setState(stateOf(location.search));
  });
  addEventListener('click', (event) => {
    const link = event.target instanceof Element && event.target.closest('a[href^="?"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    // A tab's link depends on the changes that are still waiting to be written.
    writeAddress.flush();
    navigate(link.getAttribute('href') ?? '');
  });
}
