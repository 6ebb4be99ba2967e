// palette.js - the command palette, which finds any page, op, kernel, step or host of the session by its name.

/** @import { Params, Timeline } from '../base/types.js' */
import { getJson, isAbort, messageOf, signalFactory } from '../base/api.js';
import { embedded } from '../base/embedded.js';
import { stepParams } from '../base/query.js';
import { debounced, whileBusy } from '../base/ready.js';
import { SELECTION_KEYS } from '../base/selection.js';
import { currentState, navigate, pageUrl } from '../base/url.js';
import { button, byId, fill, h, popup } from '../widgets/dom.js';
import { duration, shorten } from '../widgets/format.js';
import { clamp } from '../widgets/math.js';
import { isDump } from './dump_notice.js';
import { bestMatches, parseSearch } from './palette_search.js';
import { allViews, keptUrl, pageEntry } from './tabs.js';

/** @typedef {{name: string, detail?: string, words?: string, href: string}} Place */

const FETCHED_ROWS = 300;
const SHOWN_OF_A_KIND = 6;
const SHOWN_ALONE = 50;

/** @type {Timeline | null} */
let timeline = null;

/**
 * The palette searches the whole session, so its links leave out a selection that might exclude what was found.
 * @param {Params} params
 */
const wholeUrl = (params) => pageUrl({ ...Object.fromEntries(SELECTION_KEYS.map((key) => [key, null])), ...params });

/** @returns {Place[]} */
const pagePlaces = () =>
  allViews().flatMap((view) => {
    const { title = view, tab } = pageEntry(view) ?? {};
    if (tab && !currentState().session) return [];
    const href = tab ? keptUrl(view) : `?view=${view}`;
    return { name: title, detail: tab?.title, words: `${tab?.title ?? ''} ${tab?.question ?? ''} ${view}`, href };
  });

/** @returns {Place[]} */
const hostPlaces = () =>
  (timeline?.hosts ?? []).map(({ name, label }) => ({
    name: label,
    words: name,
    href: wholeUrl({ view: currentState().view, host: name }),
  }));

/** @param {string} view @param {Params} params @param {AbortSignal} signal */
const fetchMatches = (view, params, signal) =>
  getJson(view, { session: currentState().session, limit: FETCHED_ROWS, ...params }, signal);

/**
 * The kinds of place that the server finds.
 * @type {Record<string, (q: string, signal: AbortSignal) => Promise<Place[]>>}
 */
const FINDERS = {
  async step(q, signal) {
    const { rows = [] } = await fetchMatches('steps', { q }, signal);
    return rows.map((/** @type {any} */ step) => ({
      name: step.name,
      detail: duration(step.duration_ns),
      href: wholeUrl(stepParams(step)),
    }));
  },
  async op(q, signal) {
    const first = await fetchMatches('ops', { q }, signal);
    const hasBoth = first.side === 'device' && first.has_host_ops;
    return [first, ...(hasBoth ? [await fetchMatches('ops', { q, side: 'host' }, signal)] : [])].flatMap(
      ({ rows = [], side }) =>
        rows.map((/** @type {any} */ op) => ({
          name: op.short_name ?? op.name,
          detail: [op.module && shorten(op.module, 24), hasBoth && `on the ${side}`, duration(op.total_ns)]
            .filter(Boolean)
            .join(' · '),
          href: wholeUrl({ view: 'op_profile', row: op.id, side }),
        })),
    );
  },
  async kernel(q, signal) {
    const { rows = [] } = await fetchMatches('kernels', { q }, signal);
    return rows.map((/** @type {any} */ kernel) => ({
      name: kernel.short_name ?? kernel.name,
      detail: duration(kernel.total_ns),
      href: wholeUrl({ view: 'kernels', row: kernel.id }),
    }));
  },
};

/** @type {Record<string, string>} */
const TITLES = { page: 'Pages', host: 'Hosts', step: 'Steps', op: 'Ops', kernel: 'Kernels' };

/**
 * Fills a group of the list for each kind, as its answer arrives.
 * @param {HTMLElement} list @param {string} typed @param {AbortSignal} signal @param {() => void} onChange
 */
async function search(list, typed, signal, onChange) {
  const { kind: only, text } = parseSearch(typed, Object.keys(TITLES));
  const kinds = Object.keys(TITLES).filter((kind) => kind === 'page' || (only ? kind === only : text));
  const groups = kinds.map((kind) => h('div', { class: 'menu', role: 'group', 'aria-label': TITLES[kind] }));
  const status = h('p', { class: 'note' }, 'Searching…');
  fill(list, groups, status);
  /** @param {string} kind @returns {Promise<Place[]> | Place[]} */
  const find = (kind) => {
    // A page's title may begin with a kind, as "Op profile" does.
    if (kind === 'page') return bestMatches(pagePlaces(), typed.trim(), true);
    if (kind === 'host') return bestMatches(hostPlaces(), text, true);
    const hasTimes = currentState().session && !(timeline && isDump(timeline));
    return hasTimes ? FINDERS[kind](text, signal).then((places) => bestMatches(places, text, false)) : [];
  };
  /** @param {Place} place */
  const option = ({ name, detail, href }) =>
    h(
      'a',
      { href, role: 'option', tabindex: -1 },
      h('span', { class: 'cut' }, shorten(name, 300)),
      h('small', {}, detail),
    );
  const results = await Promise.allSettled(
    kinds.map(async (kind, at) => {
      const places = (await find(kind)).slice(0, text && !only ? SHOWN_OF_A_KIND : SHOWN_ALONE);
      fill(groups[at], places.length > 0 && h('h3', {}, TITLES[kind]), places.map(option));
      onChange();
    }),
  );
  const failure = results.flatMap((each) => (each.status === 'rejected' && !isAbort(each.reason) ? each : []))[0];
  status.textContent = failure ? messageOf(failure.reason) : 'Nothing has that name.';
  status.hidden = !failure && list.querySelector('a') !== null;
}

function openPalette() {
  if (document.querySelector('.palette')) return;
  const placeholder = 'Go to a page, op, kernel, step or host';
  const input = h('input', { type: 'search', role: 'combobox', placeholder, 'aria-label': placeholder });
  const list = h('div', { role: 'listbox', 'aria-label': 'Matches' });
  const palette = popup(byId('topbar'), input, list);
  palette.classList.add('palette');
  palette.style.removeProperty('left');
  const closed = new AbortController();
  palette.addEventListener('toggle', () => palette.matches(':popover-open') || closed.abort());
  const nextSignal = signalFactory(closed.signal);

  /** The option that the arrow keys chose. Until then, Enter takes the first. @type {HTMLElement | undefined} */
  let chosen;
  const options = () => [...list.querySelectorAll('a')];
  const active = () => options().find((each) => each === chosen) ?? options()[0];
  const highlight = () => {
    const now = active();
    for (const each of options()) {
      each.setAttribute('aria-selected', String(each === now));
      each.id = each === now ? 'palette-choice' : '';
    }
    input.setAttribute('aria-activedescendant', now?.id ?? '');
  };
  let searching = Promise.resolve();
  const start = () => (searching = search(list, input.value, nextSignal(), highlight));
  const typed = debounced(120, start);
  input.oninput = typed;
  input.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === 'Escape') {
      event.stopPropagation();
      palette.hidePopover();
    } else if (step) {
      event.preventDefault();
      const all = options();
      chosen = all[clamp(all.indexOf(active()) + step, 0, all.length - 1)];
      highlight();
      chosen?.scrollIntoView({ block: 'nearest' });
    } else if (event.key === 'Enter') {
      typed.flush();
      // Pages and hosts are listed at once, so Enter waits for the server only if none of those matches.
      await whileBusy(async () => {
        await new Promise((resolve) => setTimeout(resolve));
        if (!active()) await searching;
        if (!active() || closed.signal.aborted) return;
        navigate(active().getAttribute('href') ?? '');
        palette.hidePopover();
      });
    }
  };
  list.onclick = (event) => event.target instanceof Element && event.target.closest('a') && palette.hidePopover();
  whileBusy(start);
}

/** @param {Timeline | null} loaded Null until the session has loaded. */
export function paletteButton(loaded) {
  timeline = loaded;
  return button('Go to…', openPalette, { tip: 'Find a page, op, kernel, step or host (Ctrl+K or ⌘K)' });
}

addEventListener('keydown', (event) => {
  if (embedded || event.key !== 'k' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  openPalette();
});
