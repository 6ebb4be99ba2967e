// select.js - drop-down menus.

import { h } from './dom.js';
import { shorten } from './format.js';

/**
 * Builds a drop-down menu that calls `choose` with the value that the user picks.
 * @param {string} label @param {[value: string, text: string][]} options @param {string | undefined} chosen
 * @param {(value: string) => void} choose @param {string} [className]
 */
export function selectBox(label, options, chosen, choose, className) {
  const items = options.map(([value, text]) => h('option', { value, selected: value === chosen }, text));
  const select = h('select', { class: className, 'aria-label': label }, items);
  select.onchange = () => choose(select.value);
  return select;
}

/**
 * Builds a drop-down menu of limited width, for options that may be long.
 * @param {string} label @param {[value: string, text: string][]} options @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function dropdown(label, options, chosen, choose) {
  /** @type {[string, string][]} */
  const shortened = options.map(([value, text]) => [value, shorten(text, 120)]);
  return selectBox(label, shortened, chosen, choose, 'choice');
}
