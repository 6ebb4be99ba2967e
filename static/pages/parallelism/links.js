// links.js - the link from a row about a host to the timeline.

/** @import { Timeline } from '../../base/types.js' */
import { hostRangeParams } from '../fleet/links.js';

/**
 * Returns the parameters that open the timeline on the named hosts, without changing the selected time.
 * @param {Timeline} timeline @param {string[]} names
 */
export function hostsParams(timeline, names) {
  const { host, device, tracks, hosts } = hostRangeParams(timeline, 0, 0, names);
  return { view: 'timeline', host, device, tracks, hosts };
}
