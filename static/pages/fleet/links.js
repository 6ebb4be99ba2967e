// links.js - links from a time range on some hosts, and from an instance of a collective, to the timeline.

/** @import { Timeline } from '../../base/types.js' */
/** @import { Instance, Member } from './types.js' */
import { rangeParams } from '../../base/query.js';

/** As many tracks as fit among the timeline's pinned rows. */
const PINNED_MEMBERS = 8;

/**
 * Returns the parameters that open the timeline on a range of the named hosts, with all their devices and tracks.
 * @param {Timeline} timeline @param {number} startNs @param {number} durationNs @param {(string | undefined)[]} names
 */
export function hostRangeParams({ hosts }, startNs, durationNs, names) {
  const wanted = new Set(names);
  const ids = hosts.filter(({ name }) => wanted.has(name)).map(({ id }) => id);
  const chosen = ids.length < hosts.length ? ids.join(',') : null;
  return { ...rangeParams(startNs, durationNs), host: null, device: null, tracks: null, hosts: chosen };
}

/**
 * Returns the parameters that open the timeline on an instance, with its members' tracks pinned one above another. Of
 * many members, those are the latest ones and the first.
 * @param {Timeline} timeline @param {Instance} instance @param {Member[]} members
 * @param {Member} [chosen] A member to show with only the first and the last.
 */
export function instanceParams(timeline, instance, members, chosen) {
  const ordered = members.toSorted((a, b) => b.start_ns - a.start_ns);
  const late = chosen ? [chosen, ordered[0]] : ordered.slice(0, PINNED_MEMBERS - 1);
  const shown = [...new Set([...late, ordered[ordered.length - 1]])];
  const hosts = shown.map(({ host }) => host);
  return {
    ...hostRangeParams(timeline, instance.start_ns, instance.duration_ns, hosts),
    pin: [...new Set(shown.flatMap(({ track }) => track ?? []))].join(','),
  };
}
