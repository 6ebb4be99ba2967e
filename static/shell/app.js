// app.js - opens the page that the URL names, and handles loading, errors and cancellation for every page.

/** @import { Catalog, PageTable, State, Timeline } from '../base/types.js' */
import { ApiError, getJson, isAbort, messageOf, serverEvents, signalFactory } from '../base/api.js';
import { embedded } from '../base/embedded.js';
import { parseQuery, queryString } from '../base/query.js';
import { whileBusy } from '../base/ready.js';
import { SELECTION_KEYS } from '../base/selection.js';
import { linkToken } from '../base/token.js';
import {
  currentLink,
  currentState,
  navigate,
  sessionParams,
  setHostStarts,
  updateState,
  watchUrl,
} from '../base/url.js';
import { button, byId, fill, h, isTyping, notice, toast } from '../widgets/dom.js';
import { count, percent } from '../widgets/format.js';
import { setHostLabels } from '../widgets/host_labels.js';
import { closePanel, dismissPanel, installPanel } from '../widgets/panel.js';
import { hideTip, installTooltips } from '../widgets/tooltip.js';
import { dumpNotice, isDump } from './dump_notice.js';
import { keepView } from './kept_views.js';
import { clearWidenings, showWidenings } from './selection_controls.js';
import { firstView, installTabs } from './tabs.js';
import { drawTopbar, refreshTabs } from './topbar.js';
import { translateLink } from './xprof.js';

/** @type {Record<string, string>} */
const ERROR_TITLES = {
  corrupt: 'This capture is damaged',
  not_a_profile: 'This file is not a profile',
  limit: 'This is past a limit',
  no_memory: 'There is not enough memory',
  not_found: 'Not found',
  not_in_report: 'Not in this report',
  bad_request: 'This link is not valid',
  busy: 'The server is busy',
  too_large: 'This link is too long',
  unreachable: 'No connection',
};

const POLL_MS = 200;
const RELOAD_PAUSE_MS = 2000;

const nextSignal = signalFactory();
/** @type {PageTable} */
let pages = {};
/** @type {{keys: string[], apply: (state: State) => unknown}[]} */
let watchers = [];
/** @type {{id: string, query: string, promise: Promise<Timeline>, timeline: Timeline | null} | null} */
let loaded = null;

const viewName = () => (currentState().session ? (currentState().view ?? 'overview') : 'sessions');

const redrawTopbar = () => drawTopbar(viewName(), loaded?.timeline ?? null);

/**
 * Asks whether the session's files have changed. The server keeps answering for an old version while it holds one, so
 * ordinary requests would not reveal a change.
 */
async function checkVersion() {
  const entry = loaded;
  if (!entry?.timeline) return;
  const now = await getJson('timeline', { session: entry.id, hosts: 'auto' }).catch(() => null);
  if (now && loaded === entry && now.version !== entry.timeline.version)
    serverEvents.dispatchEvent(new Event('changed'));
}

/**
 * Starts to load a session, unless that session is already open.
 * @param {string | undefined} id
 */
function loadSession(id) {
  const query = queryString(sessionParams());
  if (loaded?.id === id && loaded?.query === query) return void checkVersion();
  loaded = null;
  setHostLabels([]);
  if (!id) return;
  const promise = getJson('timeline', { session: id, hosts: 'auto' });
  const entry = (loaded = { id, query, promise, timeline: null });
  entry.promise.then(
    (timeline) => {
      entry.timeline = timeline;
      if (loaded !== entry) return;
      document.body.toggleAttribute('data-kernel-insides', timeline.has_kernel_insides);
      setHostLabels(timeline.hosts);
      setHostStarts(timeline.hosts);
      redrawTopbar();
    },
    () => loaded === entry && (loaded = null),
  );
}

/**
 * Shows the progress of the load until `signal` aborts.
 * @param {HTMLElement} root @param {AbortSignal} signal
 */
async function showProgress(root, signal) {
  const bar = byId('progress');
  const { session } = currentState();
  const label = h('p', { class: 'loading' });
  signal.addEventListener('abort', () => {
    bar.hidden = true;
    label.remove();
  });
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    const status = session ? await getJson('status', { session }, signal).catch(() => null) : null;
    if (signal.aborted) return;
    const batch = status?.batch;
    const progress = batch ? batch.done / batch.total : (status?.progress ?? 0);
    const reading = status?.state === 'loading' ? `Reading the capture… ${percent(progress)}` : 'Working…';
    bar.hidden = false;
    bar.style.width = `${5 + 90 * progress}%`;
    bar.setAttribute('aria-valuenow', String(Math.round(100 * progress)));
    label.textContent = batch ? `Reading the captures… ${count(batch.done)} of ${count(batch.total)}` : reading;
    if (root.childElementCount === 0) root.append(label);
  }
}

function tokenForm() {
  const input = h('input', { type: 'password', required: true, 'aria-label': 'Token', placeholder: 'Token' });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    location.replace(currentLink(input.value.trim()));
  };
  const advice = 'Open the link that ridgeline printed or a teammate copied, or enter its token.';
  const restart = 'A random token changes each time the server starts.';
  return notice(
    linkToken ? 'That token is not this server’s' : 'This server needs a token',
    h('p', { role: 'alert' }, `${advice} ${restart}`),
    h('form', { class: 'actions', onsubmit }, input, h('button', {}, 'Open')),
  );
}

/** @param {unknown} error */
function errorNotice(error) {
  if (error instanceof ApiError && error.code === 'unauthorized') return tokenForm();
  if (!(error instanceof ApiError)) console.error(error);
  const title = (error instanceof ApiError && ERROR_TITLES[error.code]) || 'This page could not be shown';
  const { session, view, ...rest } = currentState();
  const reset =
    Object.keys(rest).length > 0 && h('a', { href: `?${queryString({ session, view })}` }, 'Open it without filters');
  const key = error instanceof ApiError && error.parameter;
  const drop = key && key in rest && button('Open it without that', () => updateState({ [key]: null }));
  const actions = [
    drop || (embedded ? button('Back', () => history.back()) : button('Try again', reload)),
    reset,
    h('a', { href: '?view=sessions' }, 'Choose another session'),
  ];
  return notice(title, h('p', { role: 'alert' }, messageOf(error)), h('div', { class: 'actions' }, actions));
}

/**
 * Redirects an XProf link, or an address without a session, to the right page. Returns whether it redirected.
 * @param {AbortSignal} signal
 */
async function redirect(signal) {
  const link = { ...parseQuery(location.hash.slice(1)), ...currentState() };
  if (link.session || link.view === 'sessions') return false;
  const { sessions } = /** @type {Catalog} */ (await getJson('sessions', {}, signal));
  if (link.run) {
    const { params, remark } = translateLink(link, sessions);
    if (remark) toast(remark);
    navigate(queryString(params), { replace: true });
  } else {
    const [only] = sessions;
    const params =
      sessions.length === 1 ? { session: only.id, view: firstView(only), ...currentState() } : { view: 'sessions' };
    navigate(queryString(params), { replace: true });
  }
  return true;
}

/** @param {HTMLElement} root @param {AbortSignal} signal */
async function renderView(root, signal) {
  const session = loaded;
  const name = viewName();
  if (await redirect(signal)) return;
  if (!Object.hasOwn(pages, name)) {
    throw new ApiError('not_found', `There is no page "${name}". The pages are ${Object.keys(pages).join(', ')}.`);
  }
  if (pages[name].ignoresSelection && SELECTION_KEYS.some((key) => currentState()[key]))
    showWidenings([{ part: 'all', message: 'This page covers whole sessions.' }]);
  const { render } = await pages[name].load();
  signal.throwIfAborted();
  // The page starts rendering without waiting for the session. A notice replaces the page if the session has no times.
  if (!pages[name].needsNoTimes)
    session?.promise.then(
      (timeline) => isDump(timeline) && !signal.aborted && root.replaceWith(h('div', { class: 'view' }, dumpNotice())),
      () => {},
    );
  await render({
    root,
    signal,
    state: currentState(),
    timeline: async () => {
      const timeline = /** @type {Timeline} */ (await session?.promise);
      signal.throwIfAborted();
      return timeline;
    },
    watch: async (keys, apply) => {
      signal.throwIfAborted();
      watchers.push({ keys, apply });
      await apply(currentState());
    },
  });
}

async function openView() {
  const signal = nextSignal();
  const root = h('div', { class: 'view', 'data-view': viewName() });
  const progress = new AbortController();
  signal.addEventListener('abort', () => progress.abort());
  watchers = [];
  loadSession(currentState().session);
  const session = loaded?.promise.catch(() => null);
  closePanel();
  hideTip();
  clearWidenings();
  embedded?.pageOpened(viewName());
  redrawTopbar();
  fill(byId('view'), root);
  showProgress(root, progress.signal);
  try {
    await renderView(root, signal);
    await Promise.race([session, new Promise((resolve) => (signal.aborted ? resolve(0) : (signal.onabort = resolve)))]);
  } catch (error) {
    if (!signal.aborted) fill(root, errorNotice(error));
  }
  progress.abort();
}

function reload() {
  loaded = null;
  whileBusy(openView);
}

/** @param {string[]} changed @param {State} previous */
function onStateChange(changed, previous) {
  if (changed.includes('view') || changed.includes('session')) keepView(previous);
  const watched = changed.every((key) => watchers.some(({ keys }) => keys.includes(key)));
  if (!watched || watchers.length === 0) return void whileBusy(openView);
  if (changed.some((key) => SELECTION_KEYS.includes(key))) clearWidenings();
  redrawTopbar();
  for (const { keys, apply } of watchers) {
    if (keys.some((key) => changed.includes(key))) whileBusy(() => apply(currentState()));
  }
}

// A file that is still being written changes again and again, so reloads are spaced out.
let nextReloadAt = 0;
serverEvents.addEventListener('changed', () => {
  if (nextReloadAt === Infinity) return;
  const delay = Math.max(0, nextReloadAt - performance.now());
  nextReloadAt = Infinity;
  whileBusy(async () => {
    await new Promise((resolve) => setTimeout(resolve, delay));
    toast('The files changed on disk, so the session was read again.');
    nextReloadAt = performance.now() + RELOAD_PAUSE_MS;
    reload();
  });
});

serverEvents.addEventListener('widened', (event) => {
  const { widened, signal } = /** @type {CustomEvent} */ (event).detail;
  showWidenings(widened, signal);
});

addEventListener('unhandledrejection', (event) => {
  if (event.reason instanceof ApiError) toast(event.reason.message);
  if (event.reason instanceof ApiError || isAbort(event.reason)) event.preventDefault();
});

addEventListener('keydown', (event) => {
  if (event.key !== 'Escape' || document.querySelector(':popover-open')) return;
  if (isTyping(event)) {
    event.preventDefault();
    /** @type {HTMLElement} */ (event.target).blur();
  } else dismissPanel();
});

addEventListener('focus', checkVersion);

/**
 * Opens the page that the URL names, and follows the URL from then on.
 * @param {PageTable} table
 */
export function startApp(table) {
  pages = table;
  installTabs(pages);
  installTooltips();
  installPanel();
  watchUrl(onStateChange, () => refreshTabs(viewName(), loaded?.timeline ?? null));
  whileBusy(openView);
}
