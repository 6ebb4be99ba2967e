// host_labels.js - what the pages call each host, such as "rank 1". URLs and requests use the host's name instead.

/** @import { Column } from './table.js' */
import { h } from './dom.js';

/** @type {Map<string, string>} */
let labels = new Map();

/**
 * Returns the name itself until the session has loaded. Code that does not wait for the session uses `hostElement`.
 * @param {string} name
 */
export const hostLabel = (name) => labels.get(name) ?? name;

/**
 * Builds a label that is corrected when the session loads.
 * @param {string} name
 */
export const hostElement = (name) => h('span', { 'data-host': name }, hostLabel(name));

/** @param {{name: string, label: string}[]} hosts The hosts of the open session. */
export function setHostLabels(hosts) {
  labels = new Map(hosts.map(({ name, label }) => [name, label]));
  for (const element of document.querySelectorAll('[data-host]'))
    element.textContent = hostLabel(element.getAttribute('data-host') ?? '');
}

/**
 * Builds the column of the rows' hosts, which is hidden if they all have the same one.
 * @param {{host?: string | null}[]} rows @param {string} tip @returns {Column<{host?: string | null}>}
 */
export const hostColumn = (rows, tip) => ({
  key: 'host',
  title: 'Host',
  tip,
  hidden: new Set(rows.flatMap(({ host }) => host ?? [])).size < 2,
  cell: ({ host }) => (host ? hostElement(host) : undefined),
});
