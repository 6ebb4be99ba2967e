// keys.js - the timeline's keyboard shortcuts. W, A, S and D are matched by physical position, so they work on any
// layout.

/** @import { Pointer } from './pointer.js' */
/** @import { Stage } from './stage.js' */
import { h, isTyping } from '../../widgets/dom.js';
import { clamp } from '../../widgets/math.js';

/** One key press zooms by a factor of exp(TAP), or pans by TAP / 3 screens. */
const TAP = 0.35;
const HELD_AFTER_MS = 120;
const HELD_PER_MS = 0.0045;

/** @type {Record<string, {zoom: number, pan: number}>} */
const MOTIONS = {
  KeyW: { zoom: -1, pan: 0 },
  KeyS: { zoom: 1, pan: 0 },
  KeyA: { zoom: 0, pan: -1 },
  KeyD: { zoom: 0, pan: 1 },
};

const HELP = [
  ['W S', 'Zoom in and out'],
  ['A D', 'Pan'],
  ['F', 'Fit the selection'],
  ['M', 'Mark the selection and show its length'],
  ['0', 'Show the whole session'],
  ['/', 'Search'],
  ['Enter Shift+Enter', 'Next and previous hit'],
  [', .', 'Previous and next event in the lane'],
  ['U', 'Up to the enclosing event'],
  ['[ ]', 'Follow a flow back and forward'],
  ['Esc', 'Clear the selection'],
  ['Ctrl+wheel', 'Zoom at the pointer (or pinch)'],
  ['Drag', 'Select an area; on the ruler, of all tracks'],
  ['Shift+drag', 'Pan'],
  ['?', 'This list'],
];

export function keyList() {
  const rows = HELP.flatMap(([keys, meaning]) => [
    h(
      'dt',
      {},
      keys.split(' ').flatMap((key) => [h('kbd', {}, key), ' ']),
    ),
    h('dd', {}, meaning),
  ]);
  return h('dl', { class: 'facts keys' }, rows);
}

/**
 * @param {Stage} stage @param {Pick<Pointer, 'x'>} pointer
 * @param {Record<string, (event: KeyboardEvent) => unknown>} commands By key.
 * @param {AbortSignal} signal
 */
export function installKeys(stage, pointer, commands, signal) {
  /**
   * Maps each held key to the time at which it was pressed.
   * @type {Map<string, number>}
   */
  const held = new Map();
  /** @param {string} code @param {number} amount */
  const move = (code, amount) => {
    const { view, selected } = stage;
    const { zoom, pan } = MOTIONS[code];
    const middle = selected ? view.x(selected.start_ns + selected.duration_ns / 2) : view.width / 2;
    if (zoom) view.zoom(Math.exp(zoom * amount), pointer.x ?? clamp(middle, 0, view.width));
    else view.pan((pan * amount * view.width) / 3, true);
    stage.moved();
  };
  stage.beforeFrame = (elapsedMs) => {
    for (const [code, since] of held)
      if (performance.now() - since > HELD_AFTER_MS) move(code, HELD_PER_MS * elapsedMs);
    return held.size > 0;
  };
  /** @param {KeyboardEvent} event */
  const pressed = (event) => {
    if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    if (event.key === 'Enter' && event.target instanceof Element && event.target.matches('a, button, select, summary'))
      return;
    if (event.code in MOTIONS) {
      if (!held.has(event.code)) {
        held.set(event.code, performance.now());
        move(event.code, TAP);
      }
    } else if (Object.hasOwn(commands, event.key.toLowerCase())) commands[event.key.toLowerCase()](event);
    else return;
    event.preventDefault();
  };
  addEventListener('keydown', pressed, { signal });
  addEventListener('keyup', (event) => (event.key === 'Meta' ? held.clear() : held.delete(event.code)), { signal });
  addEventListener('blur', () => held.clear(), { signal });
}
