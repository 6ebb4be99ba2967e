// timeline.js - the Timeline page: every event, by track and time.
// URL state: from_ns, to_ns, y, pin_y, fold, unfold, pin, filter, mark, q, match, path and event. The selection's hosts and
// device say which tracks are drawn, and its range, step and tracks are the selected area.
// With query, the rows of that SQL query are a track above the others.
// A link with op and program_id leads to that op's longest run.

/** @import { Page, Range } from '../../base/types.js' */
import { getJson } from '../../base/api.js';
import { embedded } from '../../base/embedded.js';
import { queryString } from '../../base/query.js';
import { currentState, navigate, scopeParams, updateState } from '../../base/url.js';
import { button, download, fill, h, notice, popup, symbolButton } from '../../widgets/dom.js';
import { PathOverlay } from '../replay/path_overlay.js';
import { exportUrl } from './area.js';
import { hostButton, linkCorrections } from './hosts.js';
import { installKeys, keyList } from './keys.js';
import { Pointer } from './pointer.js';
import { QueryTrack } from './query_track.js';
import { Search } from './search.js';
import { Selection } from './selection.js';
import { LABELS_PX, Stage } from './stage.js';
import { zoomButtons } from './zoom_buttons.js';

const VIEW_KEYS = ['from_ns', 'to_ns', 'y', 'pin_y', 'fold', 'unfold', 'pin', 'filter', 'mark'];
const SELECTION_KEYS = ['event', 'start_ns', 'end_ns', 'tracks', 'step'];

/**
 * Returns whether the work fills less than a quarter of the recording. Starting and stopping a profiler can take much
 * longer than the work that it records.
 * @param {Range | null} work @param {Range} focus @returns {work is Range}
 */
const isBrief = (work, focus) => work !== null && 4 * (work.end_ns - work.start_ns) < focus.end_ns - focus.start_ns;

/**
 * Zooms to the session's focus range. If the view is already there, zooms out to include outlying events.
 * @param {Stage} stage
 */
function resetZoom(stage) {
  const { focus, duration_ns: end } = stage.timeline;
  const atFocus = stage.view.from === focus.start_ns && stage.view.to === focus.end_ns;
  stage.show(atFocus ? 0 : focus.start_ns, atFocus ? end : focus.end_ns);
}

/** @param {Stage} stage */
function viewButtons(stage) {
  const foldTip = stage.list.hasHostRows ? 'Fold every host' : 'Fold or unfold every device and process';
  return [
    button('Fold all', () => stage.foldAll(), { class: 'quiet', tip: foldTip }),
    zoomButtons(stage),
    button('Reset', () => resetZoom(stage), { class: 'quiet', tip: 'Show the whole session (0)' }),
  ];
}

/**
 * Zooms to what a link without a zoom is about: its area, or else the accelerators' work.
 * @param {Stage} stage
 */
function frameSubject(stage) {
  const { area, timeline } = stage;
  const { from_ns: zoom, event, start_ns: start, end_ns: end, step } = currentState();
  if (zoom || event) return;
  if (area && (start || end || step)) area.end_ns > 0 && stage.frame(area.start_ns, area.end_ns, 0.25);
  else if (isBrief(timeline.work, timeline.focus)) stage.frame(timeline.work.start_ns, timeline.work.end_ns, 0.1);
}

/**
 * @param {Stage} stage @param {Selection} selection @param {Search} search
 * @returns {Record<string, (event: KeyboardEvent) => unknown>}
 */
function commands(stage, selection, search) {
  /** @param {string} direction */
  const follow = (direction) => () =>
    selection.goTo(stage.selected?.links.find((link) => link.direction === direction)?.id);
  return {
    f: () => selection.fit(),
    m: () => selection.toggleMark(),
    0: () => resetZoom(stage),
    '/': () => {
      search.input.focus();
      search.input.select();
    },
    enter: (event) => search.step(event.shiftKey ? -1 : 1),
    ',': () => selection.goTo(stage.selected?.previous, true),
    '.': () => selection.goTo(stage.selected?.next, true),
    u: () => selection.goTo(stage.selected?.parent),
    '[': follow('in'),
    ']': follow('out'),
  };
}

/** @param {Page} page */
export async function render(page) {
  const { root, state, signal } = page;
  if (state.op && !state.event) {
    const { runs } = await getJson(
      'op',
      { ...scopeParams(), op: state.op, program_id: state.program_id, limit: 1 },
      signal,
    );
    if (runs?.rows.length)
      return updateState({ op: null, program_id: null, event: runs.rows[0].id }, { replace: true });
  }
  const timeline = await page.timeline();
  const corrections = linkCorrections(timeline, state);
  if (corrections) return navigate(queryString(corrections), { replace: true });
  if (!timeline.folded && !timeline.tracks.some((track) => track.event_count > 0)) {
    return fill(
      root,
      notice(
        'This capture holds no events',
        h('p', {}, 'Nothing was recorded. Check that the work runs between the profiler’s start and stop.'),
      ),
    );
  }
  const eventScope = { ...scopeParams(), version: timeline.version };
  const stage = new Stage(timeline, state, signal);
  const selection = new Selection(stage, eventScope, state);
  const path = new PathOverlay(stage);
  stage.overRows = (context, rows) => path.draw(context, rows);

  const search = new Search(stage, eventScope, (id) => selection.goTo(id, true), signal);
  const filter = h('input', {
    type: 'search',
    class: 'track-filter',
    placeholder: 'Filter tracks',
    'aria-label': 'Filter tracks',
  });
  filter.oninput = () => stage.filter(filter.value);
  filter.onkeydown = (event) => event.key !== 'Enter' || stage.element.focus();
  const exporter = button('Export', () => download(exportUrl(stage, eventScope), 'ridgeline.trace.json'), {
    class: 'quiet',
    tip: 'Download the selected area, or else the time in view, as Chrome trace JSON',
  });
  const showFilter = () => {
    const { list, choices } = stage;
    if (filter.value !== choices.filter.text) filter.value = choices.filter.text;
    exporter.disabled = !list.hasHostRows && !list.tracks.some((track) => choices.filter.keeps(track));
  };
  stage.onFilter = () => {
    showFilter();
    search.refresh();
  };
  const showKeys = () => popup(help, keyList());
  const help = symbolButton('?', 'Keys', showKeys);
  const toolbar = h(
    'div',
    { class: 'toolbar' },
    filter,
    !embedded && hostButton(timeline, stage.list.hosts),
    !timeline.excerpt?.is_merged && search.elements,
    h('span', { class: 'tally' }),
    !embedded && path.button,
    viewButtons(stage),
    !embedded && exporter,
    help,
  );
  root.style.setProperty('--labels', `${LABELS_PX}px`);
  const queryTrack = state.query ? new QueryTrack(stage, state.query, (id) => selection.goTo(id, true)) : null;
  stage.afterFrame = () => queryTrack?.draw();
  fill(root, toolbar, stage.minimap.element, queryTrack?.element, stage.element);
  const pointer = new Pointer(stage, () => selection.fit());
  installKeys(stage, pointer, { ...commands(stage, selection, search), '?': showKeys }, signal);
  stage.element.focus({ preventScroll: true });

  const waits = [
    // The panel opens first, because it takes height from the tracks and so changes how far they scroll.
    page.watch(SELECTION_KEYS, (now) => selection.apply(now)),
    page.watch(VIEW_KEYS, (now) => stage.restore(now).then(showFilter)),
    page.watch(['q', 'match', 'filter'], (now) => search.show(now)),
    queryTrack?.load(scopeParams()),
  ];
  frameSubject(stage);
  stage.drawNow();
  await Promise.all(waits);
  // A step's time is known only now.
  if (state.step) frameSubject(stage);
  await page.watch(['path', 'start_ns', 'end_ns', 'step'], () => path.show());
}
