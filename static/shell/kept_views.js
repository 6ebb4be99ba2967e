// kept_views.js - remembers how each page of a session was left, so that a tab opens the page as it was.
//
// A page keeps all of its state in the URL, so remembering its parameters is enough. They are kept in the browser tab's
// session storage, which outlasts a reload.

/** @import { PageTable, Params, State } from '../base/types.js' */
import { withoutLostPlaces } from '../base/selection.js';
import { currentState, ownParams, stateParams, withCurrentTimes, withOrigin } from '../base/url.js';

const STORAGE_KEY = 'ridgeline.views';
const MOST_KEPT = 200;

/** @returns {State[]} */
function readStorage() {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]');
  } catch {
    return [];
  }
}

/** The last state of each page of each session, the most recent first. */
let kept = readStorage();

/** @param {State} state The state in which a page was left. */
export function keepView(state) {
  if (!state.session) return;
  const view = state.view ?? 'overview';
  const others = kept.filter((each) => each.session !== state.session || each.view !== view);
  kept = [withOrigin({ ...state, view }), ...others].slice(0, MOST_KEPT);
  try {
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(kept));
  } catch {
    // A browser may forbid storage. The views are then kept until the next reload.
  }
}

/** Returns the states of the current session's pages, the current page first and then the most recently left. */
function recentStates() {
  const now = currentState();
  return [{ ...now, view: now.view ?? 'overview' }, ...kept.filter(({ session }) => session === now.session)];
}

/**
 * Returns the one of some pages that was open last, if any was.
 * @param {string[]} views
 */
export const lastViewOf = (views) => recentStates().find(({ view }) => views.includes(view ?? ''))?.view;

/**
 * Returns the parameters that open a page as it was left. If the current page shares a parameter with it and has another
 * value, the rest was about something else, and is dropped.
 * @param {PageTable} pages @param {string} view @returns {Params}
 */
export function keptParams(pages, view) {
  const now = currentState();
  const left = recentStates().find((state) => state.view === view) ?? {};
  const offered = Object.hasOwn(pages, now.view ?? '') ? pages[now.view ?? ''].shares : null;
  const keys = pages[view].shares?.filter((key) => offered?.includes(key)) ?? [];
  /** @type {State} */
  const own = ownParams(withoutLostPlaces(withCurrentTimes(left), now));
  return { ...(keys.every((key) => own[key] === now[key]) && own), ...stateParams(keys), view };
}
