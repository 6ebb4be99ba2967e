// track_list.js - the hosts that the timeline draws, and those of their tracks that have been fetched. A fleet starts
// with only a row for each host, and a host's tracks are fetched when they are first needed.

/** @import { Host, State, Timeline, Track } from '../../base/types.js' */
import { ApiError, getJson } from '../../base/api.js';
import { parseSelection } from '../../base/selection.js';

/** Up to this many hosts are drawn together, with their steps side by side, and without a row for each. */
const FEW_HOSTS = 16;

/** @param {Timeline} timeline @param {State} state */
function selectedHosts({ hosts, excerpt }, state) {
  if (excerpt) return hosts.filter(({ shown }) => shown);
  const { host, hosts: ids, device } = parseSelection(state);
  const chosen = new Set(ids);
  const selected = hosts.filter(
    ({ id, name, devices }) =>
      (!host || name === host) && (!chosen.size || chosen.has(id)) && (!device || devices.includes(device)),
  );
  if (hosts.length > 0 && selected.length === 0)
    throw new ApiError('bad_request', `The session has no such host${device ? ` with a device "${device}"` : ''}.`);
  return selected;
}

export class TrackList {
  /** The tracks that have events, by the name of their host. @type {Map<string, Track[]>} */ byHost = new Map();
  /** @type {Map<string, Track>} */ byId = new Map();
  /** @type {Timeline['blind_ranges']} */ blindRanges = [];
  /** @type {Promise<unknown>} */ #queue = Promise.resolve();
  #request;
  #signal;

  /** @param {Timeline} timeline @param {State} state @param {AbortSignal} signal */
  constructor(timeline, state, signal) {
    this.#request = { session: state.session, version: timeline.version };
    this.device = state.device;
    this.#signal = signal;
    this.hosts = selectedHosts(timeline, state);
    this.hostsById = new Map(this.hosts.map((host) => [host.id, host]));
    this.hasHostRows = timeline.folded && this.hosts.length > FEW_HOSTS;
    this.namesHosts = timeline.hosts.length > 1;
    if (!timeline.folded) this.#add(timeline, this.hosts);
  }

  /** @returns {Track[]} */
  get tracks() {
    return this.hosts.flatMap(({ name }) => this.byHost.get(name) ?? []);
  }

  /**
   * Returns the hosts whose tracks must be fetched before those of `ids` can be drawn.
   * @param {string[]} ids The ids of hosts.
   */
  missing(ids) {
    const hosts = this.hasHostRows ? [...new Set(ids)].flatMap((id) => this.hostsById.get(id) ?? []) : this.hosts;
    return hosts.filter(({ name }) => !this.byHost.has(name));
  }

  /**
   * Fetches the tracks of some hosts. A fleet's hosts are requested in turn, so that the server need hold only one.
   * @param {Host[]} hosts
   */
  async fetch(hosts) {
    for (const batch of this.hasHostRows ? hosts.map((host) => [host]) : [hosts]) {
      const fetched = this.#queue.then(async () => {
        const ids = this.missing(batch.map(({ id }) => id)).map(({ id }) => id);
        if (ids.length > 0)
          this.#add(await getJson('timeline', { ...this.#request, hosts: ids.join(',') }, this.#signal), batch);
      });
      this.#queue = fetched.catch(() => {});
      await fetched;
    }
  }

  /**
   * Choosing a device hides the other devices. The host's threads stay, because they launch the device's work.
   * @param {Timeline} reply @param {Host[]} hosts
   */
  #add(reply, hosts) {
    for (const { name } of hosts) this.byHost.set(name, []);
    for (const track of reply.tracks) {
      if (track.event_count === 0 || (this.device && track.device && track.process !== this.device)) continue;
      if (this.byHost.get(track.host)?.push(track)) this.byId.set(track.id, track);
    }
    this.blindRanges = this.blindRanges.concat(reply.blind_ranges);
  }
}
