// links.js - links from a time range on some hosts to the timeline.

/** @import { Timeline } from '../../base/types.js' */
import { rangeParams } from '../../base/query.js';

/**
 * Returns the parameters that open the timeline on a range. The timeline shows all hosts if there are few, and
 * otherwise the named hosts.
 * @param {Timeline} timeline @param {number} startNs @param {number} durationNs @param {(string | undefined)[]} names
 * @param {boolean} only Shows only the named hosts, even if there are few hosts.
 */
export function hostRangeParams({ hosts }, startNs, durationNs, names, only = false) {
  const named = hosts.filter(({ name }) => names.includes(name));
  const all = named.length === hosts.length || (!only && hosts.every(({ shown }) => shown));
  const numbers = all ? null : named.map(({ number }) => number).join(',');
  return { ...rangeParams(startNs, durationNs), host: null, device: null, hosts: numbers };
}
