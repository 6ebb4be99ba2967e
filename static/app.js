// app.js - the shell: picks the view that the URL names, and owns loading, failure and cancellation.
/** @import { Catalog, State, Timeline } from './types.js' */
import { ApiError, getJson, isAbort, latest, messageOf, serverEvents } from './api.js';
import { button, byId, fill, h, isTyping, notice, toast } from './dom.js';
import { percent } from './format.js';
import { firstView, PAGES } from './pages.js';
import { closePanel, dismissPanel, installPanel } from './panel.js';
import { dumpNotice, isDump } from './program/dump.js';
import { working } from './ready.js';
import { linkToken } from './token.js';
import { hideTip, installTooltips } from './tooltip.js';
import { drawTopbar } from './topbar.js';
import { currentLink, currentState, listen, navigate, parse, queryString } from './url.js';
import { translateLink } from './xprof.js';

/** @type {Record<string, string>} */
const FAILURES = {
  corrupt: 'This capture is damaged',
  not_a_profile: 'This file is not a profile',
  limit: 'This is past a limit',
  no_memory: 'There is not enough memory',
  not_found: 'Not found',
  bad_request: 'This link is not valid',
  busy: 'The server is busy',
  too_large: 'This link is too long',
  unreachable: 'No connection',
};

/** The pages that have something to show for an XLA dump. */
const TIMELESS = ['sessions', 'memory_viewer', 'graph', 'runs', 'trend'];

const POLL_MS = 200;
const RELOAD_PAUSE_MS = 2000;

const nextSignal = latest();
/** @type {{keys: string[], apply: (state: State) => unknown}[]} */
let watchers = [];
/** @type {{id: string, clocks?: string, promise: Promise<Timeline>, timeline: Timeline | null} | null} */
let loaded = null;

const viewName = () => (currentState().session ? (currentState().view ?? 'overview') : 'sessions');

const redrawTopbar = () => drawTopbar(viewName(), loaded?.timeline ?? null);

/** The server goes on answering for a version that it still holds, so a change on disk has to be asked after. */
async function checkVersion() {
  const entry = loaded;
  if (!entry?.timeline) return;
  const now = await getJson('timeline', { session: entry.id, hosts: 'auto' }).catch(() => null);
  if (now && loaded === entry && now.version !== entry.timeline.version)
    serverEvents.dispatchEvent(new Event('changed'));
}

/** Starts to load a session, unless it is the one already open. @param {string | undefined} id */
function loadSession(id) {
  const { clocks } = currentState();
  if (loaded?.id === id && loaded?.clocks === clocks) return void checkVersion();
  loaded = null;
  if (!id) return;
  const promise = getJson('timeline', { session: id, hosts: 'auto' });
  const entry = (loaded = { id, clocks, promise, timeline: null });
  entry.promise.then(
    (timeline) => {
      entry.timeline = timeline;
      if (loaded === entry) redrawTopbar();
    },
    () => loaded === entry && (loaded = null),
  );
}

/** Shows how far the load is, until `signal` aborts. @param {HTMLElement} root @param {AbortSignal} signal */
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
    const reading = status?.state === 'loading';
    bar.hidden = false;
    bar.style.width = `${5 + 90 * (status?.progress ?? 0)}%`;
    bar.setAttribute('aria-valuenow', String(Math.round(100 * (status?.progress ?? 0))));
    label.textContent = reading ? `Reading the capture… ${percent(status.progress)}` : 'Working…';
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
function failure(error) {
  if (error instanceof ApiError && error.code === 'unauthorized') return tokenForm();
  if (!(error instanceof ApiError)) console.error(error);
  const title = (error instanceof ApiError && FAILURES[error.code]) || 'This page could not be shown';
  const { session, view, ...rest } = currentState();
  const reset =
    Object.keys(rest).length > 0 && h('a', { href: `?${queryString({ session, view })}` }, 'Open it without filters');
  const ways = [button('Try again', reload), reset, h('a', { href: '?view=sessions' }, 'Choose another session')];
  return notice(title, h('p', { role: 'alert' }, messageOf(error)), h('div', { class: 'actions' }, ways));
}

/** Sends a link from XProf, or a bare address with one session to show, on to its page. @param {AbortSignal} signal */
async function redirect(signal) {
  const link = { ...parse(location.hash.slice(1)), ...currentState() };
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
  if (!Object.hasOwn(PAGES, name)) {
    throw new ApiError('not_found', `There is no page "${name}". The pages are ${Object.keys(PAGES).join(', ')}.`);
  }
  const { render } = await PAGES[name].load();
  signal.throwIfAborted();
  // The page starts at once. It is replaced if the session turns out to have no times.
  if (!TIMELESS.includes(name))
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
  redrawTopbar();
  fill(byId('view'), root);
  showProgress(root, progress.signal);
  try {
    await renderView(root, signal);
    await Promise.race([session, new Promise((resolve) => (signal.aborted ? resolve(0) : (signal.onabort = resolve)))]);
  } catch (error) {
    if (!signal.aborted) fill(root, failure(error));
  }
  progress.abort();
}

function reload() {
  loaded = null;
  working(openView);
}

/** @param {string[]} changed */
function follow(changed) {
  const watched = changed.every((key) => watchers.some(({ keys }) => keys.includes(key)));
  if (!watched || watchers.length === 0) return void working(openView);
  redrawTopbar();
  for (const { keys, apply } of watchers) {
    if (keys.some((key) => changed.includes(key))) working(() => apply(currentState()));
  }
}

// A file that is still being written changes again and again, so reloads are spaced out.
let nextReloadAt = 0;
serverEvents.addEventListener('changed', () => {
  if (nextReloadAt === Infinity) return;
  const delay = Math.max(0, nextReloadAt - performance.now());
  nextReloadAt = Infinity;
  working(async () => {
    await new Promise((resolve) => setTimeout(resolve, delay));
    toast('The files changed on disk, so the session was read again.');
    nextReloadAt = performance.now() + RELOAD_PAUSE_MS;
    reload();
  });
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

installTooltips();
installPanel();
listen(follow);
working(openView);
