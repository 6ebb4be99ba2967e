// values.js - elements that show one value, with the exact or full value in a tooltip.

/** @import { Unit } from './format.js' */
import { h } from './dom.js';
import { briefFrame, shorten } from './format.js';

/**
 * Builds a dash whose tooltip says why a value is not known.
 * @param {string} reason
 */
export const unknown = (reason = 'The capture does not record this.') =>
  h('span', { class: 'unknown', tip: reason }, '–');

/**
 * Builds a formatted number whose tooltip gives the exact value, or a dash if the value is missing.
 * @param {number | null | undefined} value @param {Unit} unit @param {string} [reason]
 */
export const figure = (value, unit, reason) =>
  value == null ? unknown(reason) : h('span', { class: 'figure', tip: unit.exact(value) }, unit.short(value));

/**
 * Builds text that is cut off at its start if it does not fit, because the end of a scope or path says more.
 * @param {string | null} text @param {string | null} [shown]
 */
export const cutAtStart = (text, shown = text) =>
  text && h('span', { class: 'tail', tip: shorten(text, 1500) }, h('bdi', {}, shorten(shown ?? '', 1500)));

/** @param {string | null} source */
export const fileAndLine = (source) => cutAtStart(source, source?.replace(/.*\//, ''));

/**
 * Shows the short name that the API gives a kernel, or a Python function without its file's folders. The whole name
 * shows on hover.
 * @param {string} name @param {string | null} [short]
 */
export function shortName(name, short) {
  const shown = briefFrame(short || name);
  return shown === name ? shorten(name, 1500) : h('span', { tip: shorten(name, 1500) }, shorten(shown, 1500));
}
