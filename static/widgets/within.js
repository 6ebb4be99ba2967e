// within.js - the chip that says to which group a table's rows are narrowed, and leads back to all rows.

/** @import { Params } from '../base/types.js' */
import { updateState } from '../base/url.js';
import { h, symbolButton } from './dom.js';
import { cutAtStart } from './values.js';

/** @typedef {{id: string, type: string | null, name: string | null}} Group */

/** Names groups of a reply's `within`. @param {Group[]} groups */
export const groupsText = (groups) => groups.map(({ name }) => name ?? 'a group with nothing here').join(' · ');

/**
 * Builds the chip for a filter that is in the URL. The end of a long text is kept, as it tells paths and scopes apart.
 * @param {string} text @param {Params} cleared The changes that remove the filter.
 */
export const filterChip = (text, cleared) =>
  h(
    'span',
    { class: 'chip within' },
    cutAtStart(text),
    symbolButton('×', 'List all rows', () => updateState(cleared)),
  );

/** @param {{within?: Group[]}} reply @param {Params} [cleared] Further changes that remove the filter. */
export const withinChip = ({ within }, cleared) =>
  within && filterChip(`In ${groupsText(within)}`, { within: null, ...cleared });
