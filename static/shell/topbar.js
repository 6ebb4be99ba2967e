// topbar.js - the top bar: the session picker, the tabs, the selection, Capture and Copy link, and the
// row of the current tab's pages.

/** @import { Catalog, Timeline } from '../base/types.js' */
import { apiUrl, getJson, messageOf, tokenToShare } from '../base/api.js';
import { embedded } from '../base/embedded.js';
import { queryString } from '../base/query.js';
import { whileBusy } from '../base/ready.js';
import { ceilingParams, currentLink, currentState, scopeParams } from '../base/url.js';
import { diagnosticList } from '../widgets/diagnostics.js';
import { button, byId, copyText, fill, h, icon, popup, toast } from '../widgets/dom.js';
import { count, plural, units } from '../widgets/format.js';
import { captureButton } from './capture_button.js';
import { paletteButton } from './palette.js';
import { selectionControls } from './selection_controls.js';
import { firstView, pageEntry, pageLinks, tabLinks } from './tabs.js';

const PICKER_ROWS = 100;

// The token is fetched ahead of time, because a browser lets a page copy text only just after a click.
const sharedToken = embedded ? null : tokenToShare();

// The Capture button is kept across redraws of the bar, because a capture keeps running when the page changes.
/** @type {HTMLElement | null} */
let capture = null;
whileBusy(async () => {
  capture = await captureButton();
  if (capture) byId('topbar').querySelector('.controls > :last-child')?.before(capture);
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

function reportLink() {
  const href = apiUrl('report.html', { ...scopeParams(), ...ceilingParams() });
  const onclick = () => toast('The report is being made. For a large capture, that takes a while.');
  const tip = 'One HTML file with the main pages of this selection, which opens with no server';
  return currentState().session && h('a', { href, download: true, onclick, tip }, 'Download a report');
}

/** @param {Element} anchor */
async function openPicker(anchor) {
  const input = h('input', { type: 'search', placeholder: 'Search sessions', 'aria-label': 'Search sessions' });
  const list = h('div', { class: 'menu' }, h('p', { class: 'note' }, 'Loading…'));
  const all = h('div', { class: 'menu' }, h('a', { href: '?view=sessions' }, 'All sessions and files…'), reportLink());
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

/** @param {Timeline} timeline */
function warningsButton({ diagnostics, partial }) {
  if (!diagnostics.length && !partial) return null;
  const label = partial ? 'Partial capture' : plural(diagnostics.length, 'warning');
  const element = button(label, () => popup(element, diagnosticList(diagnostics)), { class: 'warning' });
  return element;
}

/**
 * Brings the tabs' links up to date, and leaves the elements in place, since one may be under the pointer.
 * @param {string} view @param {Timeline | null} timeline
 */
export function refreshTabs(view, timeline) {
  const links = [...tabLinks(view, timeline), ...pageLinks(view, timeline)];
  document
    .querySelectorAll('#topbar nav a, #pages a')
    .forEach((link, at) => link.setAttribute('href', links[at].getAttribute('href') ?? ''));
}

/** @param {string} view @param {Timeline | null} timeline Null until the session has loaded. */
export function drawTopbar(view, timeline) {
  const { session } = currentState();
  const name = h('span', { class: 'cut' }, timeline?.name ?? (session ? 'Session' : 'Choose a session'));
  const picker = h('button', { class: 'session', 'aria-haspopup': 'true' }, name.cloneNode(true), icon('down'));
  picker.onclick = () => whileBusy(() => openPicker(picker));
  const tabs = session ? tabLinks(view, timeline) : [];
  const bar = byId('topbar');
  const stops = () =>
    /** @type {HTMLElement[]} */ ([...document.querySelectorAll(':is(#topbar, #pages) :is(a, button, select)')]);
  const focused = stops().findIndex((stop) => stop === document.activeElement);
  fill(
    bar,
    h('a', { class: 'brand', ...(!embedded && { href: '?view=sessions', tip: 'All sessions' }) }, 'Ridgeline'),
    embedded ? h('span', { class: 'session' }, name) : picker,
    h('nav', { 'aria-label': 'Views' }, tabs),
    h(
      'div',
      { class: 'controls' },
      timeline && warningsButton(timeline),
      !embedded && [
        ...selectionControls(timeline),
        paletteButton(timeline),
        capture,
        button('Copy link', () => whileBusy(copyLink)),
      ],
    ),
  );
  const siblings = session ? pageLinks(view, timeline) : [];
  fill(byId('pages'), siblings, h('small', { class: 'cut' }, pageEntry(view)?.tab?.question));
  byId('pages').hidden = siblings.length === 0;
  stops()[focused]?.focus();
  document.title = [timeline?.name, pageEntry(view)?.title, 'Ridgeline'].filter(Boolean).join(' · ');
}
