// origin.js - keeps the times in a link on the same events after more hosts have joined its session.
//
// Times count from the session's first event, so a host that started earlier moves them all. An address with times
// therefore also says when one host started, as `origin=HOST_ID,NS`. If that host now starts at another time, the times
// move with it. This module holds no state and does not use the DOM.

/** @import { Params, State } from './types.js' */
import { roundTime, splitList } from './query.js';
import { hostOfId } from './selection.js';

/** @typedef {{id: string, name: string, start_ns?: number | null}[]} HostStarts */

/**
 * Returns the keys of the parameters that hold times of the session. Two timelines side by side count their zoom from
 * the start of a step instead.
 * @param {Params} params
 */
const timeKeys = (params) =>
  Object.keys(params).filter(
    (key) =>
      (params[key] ?? '') !== '' &&
      /^(?!baseline_)(\w+_)?(start|end|from|to|at|since)_ns$|^mark$/.test(key) &&
      !(params.view === 'compare_timelines' && ['from_ns', 'to_ns'].includes(key)),
  );

/**
 * Returns the `origin` for some parameters, or null if they need none. Clocks are aligned anew when hosts join, so it
 * names the host that the parameters are about, if there is one.
 * @param {Params} params @param {HostStarts} hosts
 */
export function originOf(params, hosts) {
  if (hosts.length < 2 || timeKeys(params).length === 0) return null;
  const named = hostOfId(splitList(String(params.event ?? params.tracks ?? params.hosts ?? ''))[0] ?? '');
  const started = hosts.filter((host) => host.start_ns != null);
  const host = started.find(({ id, name }) => id === named || name === params.host) ?? started[0];
  return host ? `${host.id},${host.start_ns}` : null;
}

/**
 * Returns the state without its `origin`, and with its times as the session counts them now.
 * @param {State} state @param {HostStarts} hosts @returns {State}
 */
export function atCurrentOrigin({ origin, ...state }, hosts) {
  const [id, startNs] = splitList(origin);
  const shift = (hosts.find((host) => host.id === id)?.start_ns ?? NaN) - Number(startNs);
  if (!shift) return state;
  const moved = (/** @type {string} */ time) => roundTime(Number(time) + shift);
  return {
    ...state,
    ...Object.fromEntries(timeKeys(state).map((key) => [key, splitList(state[key]).map(moved).join()])),
  };
}
