// search.js - finds an instruction by its name, opcode, shape, scope or source.

/** @import { Params, Rows } from '../../base/types.js' */
/** @import { InstructionRow } from './types.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { debounced, whileBusy } from '../../base/ready.js';
import { fill, h, isTyping } from '../../widgets/dom.js';
import { count, duration, shorten } from '../../widgets/format.js';

const FETCHED = 500;
const LISTED = 12;

/** @param {Params} params @param {(name: string) => string} linkTo @param {AbortSignal} signal */
export function instructionSearch(params, linkTo, signal) {
  const input = h('input', {
    type: 'search',
    placeholder: 'Find an instruction ( / )',
    'aria-label': 'Find an instruction',
  });
  const list = h('div', { class: 'popup menu', hidden: true });
  const element = h('div', { class: 'finder' }, input, list);
  const nextSignal = signalFactory(signal);
  const search = async () => {
    const q = input.value.trim().replace(/^%/, '');
    const own = nextSignal();
    if (!q) return void (list.hidden = true);
    const { rows, total } = /** @type {Rows<InstructionRow>} */ (
      await getJson('instructions', { ...params, q, limit: FETCHED }, own)
    );
    const rank = (/** @type {InstructionRow} */ { name }) => (name === q ? 0 : name.includes(q) ? 1 : 2);
    const links = rows
      .sort((a, b) => rank(a) - rank(b))
      .slice(0, LISTED)
      .map(({ name, shape, self_ns: ns }) =>
        h(
          'a',
          { href: linkTo(name) },
          h('span', { class: 'cut' }, name),
          h('small', {}, ns === null ? shorten(shape, 28) : duration(ns)),
        ),
      );
    const remark =
      total === 0 ? 'Nothing matches.' : total > LISTED && `${count(total - LISTED)} more: see Instructions.`;
    fill(list, links, remark && h('p', { class: 'note' }, remark));
    list.hidden = false;
  };
  const searchSoon = debounced(120, search);
  input.oninput = searchSoon;
  list.onclick = () => (list.hidden = true);
  list.onmousedown = (event) => event.preventDefault();
  element.addEventListener('focusout', ({ relatedTarget: next }) => {
    if (!(next instanceof Node && element.contains(next))) list.hidden = true;
  });
  element.onkeydown = (event) => {
    const stops = [input, ...list.querySelectorAll('a')];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
    else if (event.key === 'Enter' && event.target === input) {
      searchSoon.cancel();
      whileBusy(() => search().then(() => input.value.trim() && list.querySelector('a')?.click()));
    } else return;
    event.preventDefault();
  };
  const focus = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== '/' || isTyping(event)) return;
    event.preventDefault();
    input.select();
    input.focus();
  };
  addEventListener('keydown', focus, { signal });
  return element;
}
