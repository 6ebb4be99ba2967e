// hosts.js - decides which hosts the timeline shows, and builds the menu that chooses them.

/** @import { State, Timeline } from '../../base/types.js' */
import { getJson } from '../../base/api.js';
import { splitList } from '../../base/query.js';
import { updateState } from '../../base/url.js';
import { button, fill, h, popup } from '../../widgets/dom.js';
import { count, plural } from '../../widgets/format.js';

const FIRST_HOSTS = 8;
const LISTED_HOSTS = 200;

/** @param {Timeline} timeline */
const shownNumbers = ({ hosts }) => hosts.filter(({ shown }) => shown).map(({ number }) => number);

/**
 * Returns the `hosts` parameter for the hosts on the timeline, or null if all hosts are shown.
 * @param {Timeline} timeline
 */
export const shownHosts = (timeline) =>
  timeline.hosts.every(({ shown }) => shown) ? null : shownNumbers(timeline).join(',');

/**
 * Loads the timeline of the hosts that the URL names, plus the host of the selected event.
 * @param {Timeline} first The timeline that the shell has loaded. @param {State} state @param {AbortSignal} signal
 * @returns {Promise<Timeline>}
 */
export async function chosenTimeline(first, state, signal) {
  const shown = shownNumbers(first);
  const usual = shown.length > 0 ? shown : first.hosts.slice(0, FIRST_HOSTS).map(({ number }) => number);
  const named = first.hosts.find(({ name }) => name === state.host);
  const chosen = named ? [named.number] : state.hosts ? splitList(state.hosts).map(Number) : usual;
  const ofEvent = first.hosts.find(({ number }) => state.event?.startsWith(`${number}-`));
  const hosts = [...new Set(ofEvent ? [...chosen, ofEvent.number] : chosen)].sort((a, b) => a - b).join(',');
  if (hosts === shown.join(',')) return first;
  return getJson('timeline', { session: state.session, version: first.version, hosts }, signal);
}

/** @param {Element} anchor @param {Timeline} timeline */
function openMenu(anchor, timeline) {
  const chosen = new Set(shownNumbers(timeline));
  const input = h('input', { type: 'search', placeholder: 'Search hosts', 'aria-label': 'Search hosts' });
  const list = h('div', { class: 'menu' });
  const apply = button('', () => {
    menu.hidePopover();
    const hosts = [...chosen].sort((a, b) => a - b).join(',');
    updateState({ hosts, host: null, event: null, tracks: null, y: null });
  });
  const relabel = () =>
    Object.assign(apply, { textContent: `Show ${plural(chosen.size, 'host')}`, disabled: !chosen.size });
  const matching = () =>
    timeline.hosts.filter(({ name, label }) => `${label} ${name}`.toLowerCase().includes(input.value.toLowerCase()));
  const draw = () => {
    const matches = matching().sort((a, b) => Number(b.shown) - Number(a.shown));
    const labels = matches.slice(0, LISTED_HOSTS).map(({ label, number }) => {
      const box = h('input', { type: 'checkbox', checked: chosen.has(number) });
      box.onchange = () => (chosen[box.checked ? 'add' : 'delete'](number), relabel());
      return h('label', {}, box, h('span', { class: 'cut' }, label));
    });
    const rest = matches.length - labels.length;
    const remark = rest ? `${count(rest)} more: type to narrow them down.` : !labels.length && 'No host matches.';
    fill(list, labels, remark && h('p', { class: 'note' }, remark));
    relabel();
  };
  const all = button('Add matching', () => (matching().forEach(({ number }) => chosen.add(number)), draw()));
  const none = button('None', () => (chosen.clear(), draw()));
  apply.classList.add('primary');
  input.oninput = draw;
  draw();
  const menu = popup(anchor, input, list, h('div', { class: 'actions' }, none, all, apply));
  menu.classList.add('picker', 'host-picker');
}

/**
 * Builds the button that opens the menu of hosts. Returns null for a session with one host.
 * @param {Timeline} timeline
 */
export function hostButton(timeline) {
  if (timeline.hosts.length < 2) return null;
  const label = `Hosts: ${count(shownNumbers(timeline).length)} of ${count(timeline.hosts.length)}`;
  const element = button(label, () => openMenu(element, timeline), { tip: 'Choose the hosts to show together' });
  return element;
}
