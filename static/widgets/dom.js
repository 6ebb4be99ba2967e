// dom.js - helpers that build elements and small controls. Strings become text nodes, so a name from a profile can
// never become markup.

import { clamp } from './math.js';

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, any>} Attributes `on…` adds a listener, `style` is an object, `tip` is shown on hover. */

/** @param {HTMLElement | SVGElement} element @param {Attributes} attributes @param {(Child | Child[])[]} children */
function build(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (key.startsWith('on')) element.addEventListener(key.slice(2), value);
    else if (key === 'style') for (const name in value) element.style.setProperty(name, value[name]);
    else element.setAttribute(key === 'tip' ? 'data-tip' : key, value === true ? '' : value);
  }
  fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @param {Element} element @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat()) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Attributes} attributes @param {...(Child | Child[])} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  build(element, attributes, children);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...(Child | Child[])} children */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  build(element, attributes, children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} name The icon's class in base.css. */
export const icon = (name) => h('span', { class: `icon ${name}`, 'aria-hidden': 'true' });

/** @param {string} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} attributes */
export const button = (label, onclick, attributes = {}) =>
  h('button', { type: 'button', onclick, ...attributes }, label);

/**
 * Builds a button that shows a symbol, with `label` as its tooltip and accessible name.
 * @param {string} symbol @param {string} label @param {() => unknown} onclick
 */
export const symbolButton = (symbol, label, onclick) =>
  button(symbol, onclick, { class: 'symbol', tip: label, 'aria-label': label });

/**
 * Builds a row of buttons, of which one is selected.
 * @param {string} label @param {[value: string, text: string, tip?: string][]} options @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function segmented(label, options, chosen, choose) {
  const buttons = options.map(([value, text, tip]) =>
    button(text, () => choose(value), { 'aria-pressed': String(value === chosen), tip }),
  );
  return h('div', { class: 'segmented', role: 'group', 'aria-label': label }, buttons);
}

/**
 * Builds the message that fills a page when there is nothing to draw.
 * @param {string} title @param {...(Child | Child[])} body
 */
export const notice = (title, ...body) => h('div', { class: 'notice' }, h('h2', {}, title), ...body);

/** @param {string} title @param {string | null} tip */
export const heading = (title, tip) => h('h3', {}, h('span', { tip }, title));

/** @param {string} title @param {string | null} tip @param {...(Child | Child[])} body */
export const section = (title, tip, ...body) => h('section', {}, heading(title, tip), ...body);

/** @param {...(Child | Child[])} body */
export const card = (...body) => h('section', { class: 'card' }, ...body);

/**
 * Builds a list of labelled values. Pairs without a value are left out.
 * @param {[label: string, value: Child, tip?: string][]} pairs
 */
export function factList(pairs) {
  const known = pairs.filter(([, value]) => value);
  const cells = known.flatMap(([label, value, tip]) => [h('dt', { tip }, label), h('dd', {}, value)]);
  return h('dl', { class: 'facts' }, cells);
}

/**
 * Builds a headline figure: a label, a large value and an optional line of detail.
 * @param {string} label @param {string} tip @param {Child} value @param {Child} [detail]
 */
export function stat(label, tip, value, detail) {
  const parts = [
    h('span', { class: 'label', tip, tabindex: 0 }, label),
    h('b', { class: 'cut' }, value),
    h('small', {}, detail),
  ];
  return h('div', { class: 'stat' }, parts);
}

/** @param {string[] | undefined} sentences */
export const notes = (sentences) => (sentences ?? []).map((text) => h('p', { class: 'note' }, text));

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const element = byId('toast');
  element.textContent = text;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 1500 + text.length * 50);
}

/**
 * Copies text to the clipboard. Browsers withhold the clipboard API over plain HTTP and in frames, so there is a
 * fallback.
 * @param {string} text
 */
export async function copyText(text, remark = 'Copied') {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    const focused = document.activeElement;
    const area = h('textarea', { class: 'offscreen' }, text);
    document.body.append(area);
    area.select();
    const copied = document.execCommand('copy');
    area.remove();
    if (focused instanceof HTMLElement) focused.focus();
    if (!copied) return void prompt('Copy this text:', text);
  }
  toast(remark);
}

/** @param {string} text @param {string} label */
export function codeBlock(text, label) {
  const copy = button('Copy', () => copyText(text), { 'aria-label': `Copy ${label}` });
  return h('div', { class: 'code' }, h('pre', {}, text), copy);
}

/** @param {string} href @param {string} name */
export const download = (href, name) => h('a', { href, download: name }).click();

/**
 * Opens `content` beneath `anchor` until Escape or a click elsewhere.
 * @param {Element} anchor @param {...Child} content
 */
export function popup(anchor, ...content) {
  const element = h('div', { class: 'popup', popover: 'auto' }, content);
  element.addEventListener('toggle', () => element.matches(':popover-open') || element.remove());
  document.body.append(element);
  element.showPopover();
  element.querySelector('input')?.focus();
  const box = anchor.getBoundingClientRect();
  element.style.left = `${clamp(box.left, 8, innerWidth - element.offsetWidth - 8)}px`;
  element.style.top = `${clamp(box.bottom + 4, 8, innerHeight - element.offsetHeight - 8)}px`;
  return element;
}

/**
 * Returns whether a key was pressed in a text field.
 * @param {KeyboardEvent} event
 */
export const isTyping = (event) =>
  event.target instanceof Element && event.target.matches('textarea, input:not([type=checkbox])');

/**
 * Calls `resized` whenever the element's size changes.
 * @param {Element} element @param {() => void} resized
 */
export function onResize(element, resized) {
  const observer = new ResizeObserver(() => (element.isConnected ? resized() : observer.disconnect()));
  observer.observe(element);
}

/**
 * Reads a preference from local storage, after writing `value` if one is given. Returns null if storage is denied, as
 * it may be in a frame.
 * @param {string} key @param {string} [value]
 */
export function preference(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`ridgeline.${key}`, value);
    return localStorage.getItem(`ridgeline.${key}`);
  } catch {
    return null;
  }
}
