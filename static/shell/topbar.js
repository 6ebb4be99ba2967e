// topbar.js - the top bar: the session picker, the tabs, the host and device menus, Capture and Copy link.

/** @import { Catalog, Timeline } from '../base/types.js' */
import { getJson, messageOf, tokenToShare } from '../base/api.js';
import { parseRange, queryString } from '../base/query.js';
import { whileBusy } from '../base/ready.js';
import { currentLink, currentState, updateState } from '../base/url.js';
import { diagnosticList } from '../widgets/diagnostics.js';
import { button, byId, copyText, fill, h, icon, popup, symbolButton } from '../widgets/dom.js';
import { count, duration, plural, units } from '../widgets/format.js';
import { hostLabel } from '../widgets/host_labels.js';
import { captureButton } from './capture_button.js';
import { firstView, tabLinks, tabOf } from './tabs.js';

const PICKER_ROWS = 100;

// The token is fetched ahead of time, because a browser lets a page copy text only just after a click.
const sharedToken = tokenToShare();

// The Capture button is kept across redraws of the bar, because a capture keeps running when the page changes.
/** @type {HTMLElement | null} */
let capture = null;
whileBusy(async () => {
  capture = await captureButton();
  if (capture) byId('topbar').lastElementChild?.before(capture);
});

async function copyLink() {
  const token = await sharedToken;
  await copyText(currentLink(token), token ? 'Copied, with the token that opens every session here' : undefined);
}

/** @param {HTMLElement} menu @param {KeyboardEvent} event */
function movePickerFocus(menu, event) {
  const stops = /** @type {HTMLElement[]} */ ([...menu.querySelectorAll('input, a')]);
  const position = stops.indexOf(/** @type {HTMLElement} */ (event.target));
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[position + step]?.focus();
  else if (event.key === 'Enter' && position === 0) stops[1].click();
  else return;
  event.preventDefault();
}

/** @param {Element} anchor */
async function openPicker(anchor) {
  const input = h('input', { type: 'search', placeholder: 'Search sessions', 'aria-label': 'Search sessions' });
  const list = h('div', { class: 'menu' }, h('p', { class: 'note' }, 'Loading…'));
  const all = h('div', { class: 'menu' }, h('a', { href: '?view=sessions' }, 'All sessions and files…'));
  const menu = popup(anchor, input, list, all);
  menu.classList.add('picker');
  menu.onkeydown = (event) => movePickerFocus(menu, event);
  menu.onclick = (event) => event.target instanceof Element && event.target.closest('a') && menu.hidePopover();

  try {
    const { sessions } = /** @type {Catalog} */ (await getJson('sessions', {}));
    const { session: current, view } = currentState();
    const show = () => {
      const matches = sessions.filter(({ name }) => name.toLowerCase().includes(input.value.toLowerCase()));
      const links = matches.slice(0, PICKER_ROWS).map((session) => {
        const { id, name, files } = session;
        const href = `?${queryString({ session: id, view: view && view !== 'sessions' ? view : firstView(session) })}`;
        const size = units.bytes.short(files.reduce((sum, file) => sum + file.size_bytes, 0));
        return h(
          'a',
          { href, 'aria-current': id === current && 'true' },
          h('span', { class: 'cut' }, name),
          h('small', {}, size),
        );
      });
      const rest = matches.length - links.length;
      const remark = rest ? `${count(rest)} more: type to narrow them down.` : !links.length && 'No session matches.';
      fill(list, links, remark && h('p', { class: 'note' }, remark));
    };
    input.oninput = show;
    show();
  } catch (error) {
    fill(list, h('p', { class: 'note' }, messageOf(error)));
  }
}

/** @param {'host' | 'device'} key @param {string[]} names */
function scopeSelect(key, names) {
  const chosen = currentState()[key];
  if (names.length < 2 && !chosen) return null;
  const options = [...new Set(chosen ? [...names, chosen] : names)].map((name) =>
    h('option', { value: name, selected: name === chosen }, key === 'host' ? hostLabel(name) : name),
  );
  const select = h(
    'select',
    { 'aria-label': key },
    h('option', { value: '' }, `All ${plural(names.length, key)}`),
    options,
  );
  select.onchange = () => updateState({ device: null, [key]: select.value });
  return select;
}

/** @param {Timeline | null} timeline */
function rangeChip(timeline) {
  const { start_ns: start, end_ns: end } = currentState();
  const range = (start || end) && parseRange(start ?? '0', end ?? String(timeline?.duration_ns));
  if (!range) return null;
  const tip = `The analyses cover only ${units.instant.short(range.start_ns)} to ${units.instant.short(range.end_ns)}.`;
  const clear = symbolButton('×', 'Analyse the whole session', () =>
    updateState({ start_ns: null, end_ns: null, tracks: null }),
  );
  return h('span', { class: 'chip' }, h('span', { tip }, `Range ${duration(range.end_ns - range.start_ns)}`), clear);
}

/** @param {Timeline} timeline */
function warningsButton({ diagnostics, partial }) {
  if (!diagnostics.length && !partial) return null;
  const label = partial ? 'Partial capture' : plural(diagnostics.length, 'warning');
  const element = button(label, () => popup(element, diagnosticList(diagnostics)), { class: 'warning' });
  return element;
}

/** @param {string} view @param {Timeline | null} timeline Null until the session has loaded. */
export function drawTopbar(view, timeline) {
  const { session, host } = currentState();
  const name = timeline?.name ?? (session ? 'Session' : 'Choose a session');
  const picker = h(
    'button',
    { class: 'session', 'aria-haspopup': 'true' },
    h('span', { class: 'cut' }, name),
    icon('down'),
  );
  picker.onclick = () => whileBusy(() => openPicker(picker));
  const tabs = session ? tabLinks(view, timeline) : [];
  const hosts = timeline?.hosts ?? [];
  const devices = new Set(hosts.flatMap((each) => (!host || each.name === host ? each.devices : [])));
  const bar = byId('topbar');
  const stops = () => /** @type {HTMLElement[]} */ ([...bar.querySelectorAll('a, button, select')]);
  const focused = stops().findIndex((stop) => stop === document.activeElement);
  fill(
    bar,
    h(
      'a',
      { class: 'brand', href: '?view=sessions', tip: 'All sessions' },

      'Ridgeline',
    ),
    picker,
    h('nav', { 'aria-label': 'Views' }, tabs),
    rangeChip(timeline),
    timeline && warningsButton(timeline),
    scopeSelect(
      'host',
      hosts.map((each) => each.name),
    ),
    scopeSelect('device', [...devices]),
    capture,
    button('Copy link', () => whileBusy(copyLink)),
  );
  stops()[focused]?.focus();
  document.title = [timeline?.name, tabOf(view), 'Ridgeline'].filter(Boolean).join(' · ');
}
