// hosts.js - the menu that chooses the hosts on the timeline, and the hosts that a link to the timeline implies.

/** @import { Host, Params, State, Timeline } from '../../base/types.js' */
import { splitList } from '../../base/query.js';
import { hostOfId } from '../../base/selection.js';
import { currentState, updateState } from '../../base/url.js';
import { button, fill, h, popup } from '../../widgets/dom.js';
import { count, plural } from '../../widgets/format.js';

const LISTED_HOSTS = 200;
const KEYS_WITH_IDS = ['hosts', 'event', 'tracks', 'pin', 'fold', 'unfold'];

/**
 * Returns the changes that a link needs before it can be shown, if any. A host that it names by number is named by id
 * from then on, which stays true when more hosts arrive. A selection that leaves out the host of its event is widened.
 * @param {Timeline} timeline @param {State} state @returns {Params | null}
 */
export function linkCorrections({ hosts }, state) {
  const ids = new Map(hosts.map(({ number, id }) => [String(number), id]));
  const byId = (/** @type {string} */ key) =>
    key.replace(/^([gp]?)(\d+)(?=-|$)/, (_, prefix, number) => prefix + (ids.get(number) ?? number));
  /** @type {State} */
  const next = Object.fromEntries(
    KEYS_WITH_IDS.map((key) => [key, splitList(state[key]).map(byId).join(',') || undefined]),
  );
  const chosen = state.host
    ? hosts.filter(({ name }) => name === state.host).map(({ id }) => id)
    : splitList(next.hosts);
  const owner = hosts.find(({ id }) => next.event && id === hostOfId(next.event));
  if (owner && chosen.length > 0 && !chosen.includes(owner.id))
    Object.assign(next, { host: undefined, hosts: [...chosen, owner.id].join(',') });
  if (owner && state.device && !owner.devices.includes(state.device) && !state.y) next.device = undefined;
  return Object.keys(next).some((key) => next[key] !== state[key]) ? { ...state, ...next } : null;
}

/** @param {Element} anchor @param {Timeline} timeline @param {Host[]} drawn */
function openMenu(anchor, timeline, drawn) {
  const shown = new Set(drawn.map(({ id }) => id));
  const chosen = new Set(shown);
  const input = h('input', { type: 'search', placeholder: 'Search hosts', 'aria-label': 'Search hosts' });
  const list = h('div', { class: 'menu' });
  const apply = button('', () => {
    menu.hidePopover();
    const ids = timeline.hosts.map(({ id }) => id).filter((id) => chosen.has(id));
    const hosts = ids.length < timeline.hosts.length ? ids.join(',') : null;
    // A device stays chosen only if it hides none of the hosts.
    const { device = '' } = currentState();
    const allHaveIt = timeline.hosts.every(({ id, devices }) => !chosen.has(id) || devices.includes(device));
    updateState({ hosts, host: null, device: allHaveIt ? device : null, y: null });
  });
  const relabel = () =>
    Object.assign(apply, { textContent: `Show ${plural(chosen.size, 'host')}`, disabled: !chosen.size });
  const matching = () =>
    timeline.hosts.filter(({ name, label }) => `${label} ${name}`.toLowerCase().includes(input.value.toLowerCase()));
  const draw = () => {
    const matches = matching().sort((a, b) => Number(shown.has(b.id)) - Number(shown.has(a.id)));
    const labels = matches.slice(0, LISTED_HOSTS).map(({ label, id }) => {
      const box = h('input', { type: 'checkbox', checked: chosen.has(id) });
      box.onchange = () => (chosen[box.checked ? 'add' : 'delete'](id), relabel());
      return h('label', {}, box, h('span', { class: 'cut' }, label));
    });
    const rest = matches.length - labels.length;
    const remark = rest ? `${count(rest)} more: type to narrow them down.` : !labels.length && 'No host matches.';
    fill(list, labels, remark && h('p', { class: 'note' }, remark));
    relabel();
  };
  const all = button('Add matching', () => (matching().forEach(({ id }) => chosen.add(id)), draw()));
  const none = button('None', () => (chosen.clear(), draw()));
  apply.classList.add('primary');
  input.oninput = draw;
  draw();
  const menu = popup(anchor, input, list, h('div', { class: 'actions' }, none, all, apply));
  menu.classList.add('picker', 'host-picker');
}

/**
 * Builds the button that opens the menu of hosts. Returns null for a session with one host.
 * @param {Timeline} timeline @param {Host[]} drawn
 */
export function hostButton(timeline, drawn) {
  if (timeline.hosts.length < 2) return null;
  const label = `Hosts: ${count(drawn.length)} of ${count(timeline.hosts.length)}`;
  const element = button(label, () => openMenu(element, timeline, drawn), { tip: 'Choose the hosts to show together' });
  return element;
}
