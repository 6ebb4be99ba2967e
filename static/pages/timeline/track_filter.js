// track_filter.js - what the text in "Filter tracks" keeps. This module does not use the DOM.
//
// The text is sought in a track's host, process and name, by the same rule as the server's `track_filter`. The tracks
// of a fleet's folded hosts are not known to the page. So there, a text that is in some hosts' names keeps those hosts,
// and any other text keeps every host and filters the tracks inside each.

/** @import { Host, Params, Track } from '../../base/types.js' */
import { hostLabel } from '../../widgets/host_labels.js';

export class TrackFilter {
  /** The hosts that the text names, by name. It is null if the text applies to tracks. @type {Set<string> | null} */
  #named = null;
  #sought;
  #hosts;

  /** @param {string} text @param {{hosts: Host[], hasHostRows: boolean}} list */
  constructor(text, { hosts, hasHostRows }) {
    this.text = text;
    this.#sought = text.trim().toLowerCase();
    this.#hosts = hosts;
    const named = hasHostRows && this.#sought ? hosts.filter(({ label, name }) => this.#isIn(`${label} ${name}`)) : [];
    if (named.length > 0) this.#named = new Set(named.map(({ name }) => name));
  }

  /** Whether the filter chooses among the tracks of a host. */
  get narrowsTracks() {
    return this.#sought !== '' && !this.#named;
  }

  /** The parameters that narrow a request to what the filter keeps. @returns {Params} */
  get params() {
    if (!this.#named) return { track_filter: this.#sought };
    const kept = this.#hosts.filter((host) => this.keepsHost(host));
    return kept.length < this.#hosts.length ? { hosts: kept.map(({ id }) => id).join(',') } : {};
  }

  /** @param {Host} host */
  keepsHost({ name }) {
    return this.#named?.has(name) ?? true;
  }

  /** @param {Track} track */
  keeps({ host, process, name }) {
    return this.#named?.has(host) ?? (!this.#sought || this.#isIn(`${hostLabel(host)} ${host} ${process} ${name}`));
  }

  /** @param {string} text */
  #isIn(text) {
    return text.toLowerCase().includes(this.#sought);
  }
}
