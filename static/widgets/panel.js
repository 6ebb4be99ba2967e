// panel.js - the resizable details panel along the bottom of every page.

/** @import { Child } from './dom.js' */
import { ApiError, isAbort, messageOf, signalFactory } from '../base/api.js';
import { whileBusy } from '../base/ready.js';
import { SELECTION_KEYS } from '../base/selection.js';
import { currentState, updateState } from '../base/url.js';
import { button, byId, fill, h, preference, symbolButton } from './dom.js';
import { clamp } from './math.js';

/** @typedef {{title: Child | Child[], actions?: Child[], body: Child | Child[]}} Details */

const nextSignal = signalFactory();
const heading = h('h2', { class: 'cut' });
const actions = h('div', { class: 'actions' });
const body = h('div', { class: 'panel-body' });
let dismiss = () => {};

/** @param {number} height */
function resize(height) {
  const pixels = Math.round(clamp(height, 80, innerHeight - 160));
  byId('panel').style.height = `${pixels}px`;
  preference('panel', String(pixels));
}

export function installPanel() {
  const panel = byId('panel');
  const grip = h('div', { class: 'grip', role: 'separator', tabindex: 0, 'aria-label': 'Resize the details' });
  grip.onpointerdown = (event) => {
    event.preventDefault();
    grip.setPointerCapture(event.pointerId);
  };
  grip.onpointermove = (event) => grip.hasPointerCapture(event.pointerId) && resize(innerHeight - event.clientY);
  grip.onkeydown = (event) => {
    const step = { ArrowUp: 24, ArrowDown: -24 }[event.key];
    if (step) resize(panel.offsetHeight + step);
  };
  const close = symbolButton('×', 'Close (Esc)', dismissPanel);
  fill(panel, grip, h('header', {}, heading, actions, close), body);
  const saved = preference('panel');
  if (saved) panel.style.height = `${saved}px`;
}

/** Closes the panel as the user would, so that the page clears its selection. */
export function dismissPanel() {
  if (!byId('panel').hidden) dismiss();
}

export function closePanel() {
  nextSignal();
  byId('panel').hidden = true;
  fill(body);
}

/** @param {Details} details */
function show(details) {
  fill(heading, details.title);
  fill(actions, details.actions);
  fill(body, details.body);
  body.scrollTop = 0;
}

/**
 * A link may name something that lies outside the selection, such as the op that made a buffer long before a range.
 * @param {unknown} error @returns {Details}
 */
function failureDetails(error) {
  const note = h('p', { class: 'note' }, messageOf(error));
  const selected = SELECTION_KEYS.filter((key) => currentState()[key]);
  if (!(error instanceof ApiError && error.code === 'not_found' && selected.length))
    return { title: 'No details', body: note };
  const clear = () => updateState(Object.fromEntries(selected.map((key) => [key, null])));
  return { title: 'Not in the selection', actions: [button('Look in the whole session', clear)], body: note };
}

/**
 * Opens the panel and shows the result of `load`, unless the panel has been closed or reopened meanwhile.
 * @param {(signal: AbortSignal) => Promise<Details>} load @param {() => void} onDismiss
 */
export function openPanel(load, onDismiss) {
  const signal = nextSignal();
  const panel = byId('panel');
  dismiss = onDismiss;
  if (panel.hidden) show({ title: 'Loading…', body: null });
  panel.hidden = false;
  panel.setAttribute('aria-busy', 'true');
  return whileBusy(async () => {
    try {
      const details = await load(signal);
      if (!signal.aborted) show(details);
    } catch (error) {
      if (!isAbort(error)) show(failureDetails(error));
    }
    if (!signal.aborted) panel.removeAttribute('aria-busy');
  });
}
