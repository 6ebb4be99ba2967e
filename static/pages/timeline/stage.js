// stage.js - the state of the timeline's canvas, and the loop that draws it. The stage records zoom, scroll, folds and
// pins in the URL. Selections come from the URL, through selection.js.

/** @import { Host, Params, Range, State, Timeline } from '../../base/types.js' */
/** @import { EventDetails } from '../../widgets/types.js' */
/** @import { LayoutOptions, Row, TrackNode } from './layout.js' */
import { isAbort, messageOf } from '../../base/api.js';
import { parseRange, roundTime, splitList } from '../../base/query.js';
import { markBusy, whileBusy } from '../../base/ready.js';
import { hostOfId } from '../../base/selection.js';
import { recordState, updateState } from '../../base/url.js';
import { h, onResize, toast } from '../../widgets/dom.js';
import { clamp } from '../../widgets/math.js';
import { Labels } from './labels.js';
import { arrangeRows, buildTrackTree, LANE_PX, pathTo, RULER_PX } from './layout.js';
import { Minimap } from './minimap.js';
import { paint } from './painter.js';
import { readPalette } from './palette.js';
import { TileCache } from './tiles.js';
import { TrackFilter } from './track_filter.js';
import { TrackList } from './track_list.js';
import { Viewport } from './viewport.js';

export const LABELS_PX = 232;
const PINNED_SHARE = 0.6;

/** @typedef {Range & {tracks: string[] | null}} Area Null `tracks` means all tracks. */

export class Stage {
  canvas = h('canvas', { role: 'img', 'aria-label': 'Events by track and time' });
  palette = readPalette();
  height = 1;
  scroll = 0;
  /** How far the pinned rows are scrolled, if they are too tall for their share of the height. */
  pinnedScroll = 0;
  moving = false;
  /** The search whose hits are highlighted, as the query string of its parameters. */
  query = '';
  /** @type {EventDetails | null} */ selected = null;
  /** @type {{track: string, lane: number, start_ns: number, duration_ns: number} | null} */ hovered = null;
  /** @type {Area | null} */ area = null;
  /** @type {Range | null} */ mark = null;
  /**
   * This hook is called before each frame, and returns whether another frame is needed.
   * @type {(elapsedMs: number) => boolean}
   */
  beforeFrame = () => false;
  /** This hook is called after each frame, for what follows the zoom outside the stage. */
  afterFrame = () => {};
  /**
   * This hook draws over the events of some rows.
   * @type {(context: CanvasRenderingContext2D, rows: Row[]) => void}
   */
  overRows = () => {};
  /** This hook is called when the filter has changed other than through the URL. */
  onFilter = () => {};
  /** These hooks write the view and the selection to the URL. A page with two stages replaces them. */
  record = recordState;
  select = updateState;

  #spacer = h('div');
  #frameRequest = 0;
  #lastFrameAt = 0;
  /** @type {(() => void) | null} */ #release = null;
  #restores = 0;
  #items;
  #labels;

  /** @param {Timeline} timeline @param {State} state @param {AbortSignal} signal */
  constructor(timeline, state, signal) {
    this.timeline = timeline;
    this.signal = signal;
    this.list = new TrackList(timeline, state, signal);
    /** @type {LayoutOptions} */
    this.choices = { folds: new Map(), pins: new Set(), filter: new TrackFilter('', this.list) };
    this.#items = buildTrackTree(this.list, timeline.focus);
    this.layout = arrangeRows([], this.choices);
    this.view = new Viewport(timeline.duration_ns, timeline.excerpt);
    this.tiles = new TileCache(timeline, state.session ?? '', signal, {
      arrived: () => this.redraw(),
      failed: (error) => toast(`Some tracks could not be drawn. ${messageOf(error)}`),
    });
    this.minimap = new Minimap(this);
    this.#labels = new Labels(this);
    const stage = h('div', { class: 'stage' }, this.#labels.element, this.canvas);
    this.element = h('div', { class: 'tracks', tabindex: 0, 'aria-label': 'Tracks' }, stage, this.#spacer);
    this.element.onscroll = () => this.#scrolled();
    onResize(this.element, () => this.#resized());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#recolor(), { signal });
    signal.addEventListener('abort', () => {
      cancelAnimationFrame(this.#frameRequest);
      this.#release?.();
    });
  }

  /**
   * Narrows a session's parameters to the tracks that the stage draws and the filter keeps, at any time.
   * @param {Params} scope @returns {Params}
   */
  drawnScope(scope) {
    const anyTime = { start_ns: null, end_ns: null, step: null, tracks: null };
    return { ...scope, ...anyTime, threads: scope.device && 1, ...this.choices.filter.params };
  }

  /** The y coordinate at which the pinned rows end and the scrolling rows begin. */
  get scrollEdge() {
    return RULER_PX + Math.min(this.layout.pinnedHeight, Math.round(this.height * PINNED_SHARE));
  }

  /** @param {Row} row */
  rowTop(row) {
    return row.top + (row.pinned ? RULER_PX - this.pinnedScroll : this.scrollEdge - this.scroll);
  }

  /** @param {Row} row @param {number} lane */
  laneTop(row, lane) {
    return this.rowTop(row) + 1 + lane * row.laneHeight;
  }

  /** @param {number} y */
  rowAt(y) {
    const rows = y < this.scrollEdge ? this.layout.pinned : this.layout.rows;
    return rows.find((row) => y >= this.rowTop(row) && y < this.rowTop(row) + row.height);
  }

  /**
   * Returns the row that shows a track, or else the row of the track's host if that is folded.
   * @param {string} track
   */
  rowOf(track) {
    const hostRow = this.layout.byTrack.get(hostOfId(track));
    const isWholeHost = hostRow && (!hostRow.open || hostRow.item.host?.track === track);
    return this.layout.byTrack.get(track) ?? (isWholeHost ? hostRow : undefined);
  }

  /** @param {Row} row */
  blindRanges({ item: { track } }) {
    return this.list.blindRanges.filter(
      (range) =>
        range.host === track?.host &&
        (range.process_id === null ? track.device : range.process_id === track.process_id),
    );
  }

  /**
   * Takes the zoom, scroll, folds, pins, filter and mark from the URL. The rows wait for any tracks that they lack.
   * @param {State} state
   */
  async restore(state) {
    const turn = ++this.#restores;
    const folds = [
      ...splitList(state.fold).map((key) => [key, true]),
      ...splitList(state.unfold).map((key) => [key, false]),
    ];
    this.choices.folds = new Map(/** @type {[string, boolean][]} */ (folds));
    this.choices.pins = new Set(splitList(state.pin));
    this.choices.filter = new TrackFilter(state.filter ?? '', this.list);
    this.mark = parseRange(...splitList(state.mark));
    const range = parseRange(state.from_ns, state.to_ns) ?? this.timeline.focus;
    this.view.show(range.start_ns, range.end_ns);
    const pinnedTracks = [...this.choices.pins].filter((key) => !this.list.hostsById.has(key));
    const missing = this.list.missing([
      ...splitList(state.unfold).filter((key) => this.list.hostsById.has(key)),
      ...pinnedTracks.map(hostOfId),
    ]);
    if (missing.length > 0) await this.#fetch(missing);
    if (turn !== this.#restores) return;
    this.pinnedScroll = Number(state.pin_y) || 0;
    this.#layOut(Number(state.y) || 0);
  }

  /** @param {number} from @param {number} to @param {boolean} eased */
  show(from, to, eased = false) {
    this.view.show(from, to, eased);
    this.moved();
  }

  /**
   * Shows a range with a margin on both sides. `room` is the margin as a fraction of the range.
   * @param {number} start @param {number} end @param {number} room
   */
  frame(start, end, room) {
    const margin = end > start ? (end - start) * room : 500;
    this.show(start - margin, end + margin);
  }

  /** Records the zoom and redraws. Call this method after giving the viewport a new target. */
  moved() {
    const { from, to } = this.view.target;
    this.record({ from_ns: roundTime(from), to_ns: roundTime(to) });
    this.hovered = null;
    this.redraw();
  }

  /** @param {TrackNode} item @param {boolean} folded */
  async fold(item, folded) {
    const isDefault = folded === item.folded && !(item.kind === 'pool' && this.choices.filter.narrowsTracks);
    if (isDefault) this.choices.folds.delete(item.key);
    else this.choices.folds.set(item.key, folded);
    this.#rearrange();
    if (!folded && item.host) await this.#openHosts([item.key]);
  }

  /**
   * Folds a host of a fleet.
   * @param {string} id
   */
  foldHost(id) {
    if (this.choices.folds.delete(id)) this.#rearrange();
  }

  /** Folds the open hosts of a fleet. Otherwise it folds or unfolds every device and process. */
  foldAll() {
    const { folds } = this.choices;
    if (this.list.hasHostRows) for (const { id } of this.list.hosts) folds.delete(id);
    else {
      const groups = this.layout.rows.filter(({ item }) => item.kind === 'group');
      const folded = groups.some(({ open }) => open);
      for (const { item } of groups) folded ? folds.set(item.key, true) : folds.delete(item.key);
    }
    this.#rearrange();
  }

  /** @param {string} key The id of a track or a host. @param {boolean} pinned */
  pin(key, pinned) {
    this.choices.pins[pinned ? 'add' : 'delete'](key);
    this.#rearrange();
  }

  /** @param {string} text */
  filter(text) {
    this.choices.filter = new TrackFilter(text, this.list);
    this.#rearrange();
    this.onFilter();
  }

  /**
   * Fetches the tracks of the hosts that some tracks belong to, without unfolding those hosts.
   * @param {string[]} tracks The id of a host's own row needs no tracks.
   */
  openHostsOf(tracks) {
    const { hostsById } = this.list;
    return this.#openHosts(tracks.filter((id) => hostsById.get(hostOfId(id))?.track !== id).map(hostOfId));
  }

  /**
   * Unfolds and scrolls until a lane is visible.
   * @param {string} id A track's id. @param {number} lane
   * @param {boolean} overrides Whether to undo a filter or a fold of the user's that hides the track.
   */
  async revealLane(id, lane, overrides = true) {
    await this.openHostsOf([id]);
    const { folds, pins, filter } = this.choices;
    const track = this.list.byId.get(id);
    if (!track) return;
    if (!filter.keeps(track) && !pins.has(id)) {
      if (!overrides) return;
      this.filter('');
    }
    const before = this.layout.byTrack.get(id);
    if (before?.item.key !== id || !before.open) {
      for (const item of pathTo(this.#items, id).slice(pins.has(id) ? -1 : 0))
        if (overrides || !folds.get(item.key)) item.folded ? folds.set(item.key, false) : folds.delete(item.key);
      this.#rearrange();
    }
    this.#measure();
    const row = this.layout.byTrack.get(id);
    if (!row) return;
    const y = this.laneTop(row, Math.min(lane, Math.max(0, row.lanes - 1)));
    const [top, bottom] = row.pinned ? [RULER_PX, this.scrollEdge] : [this.scrollEdge, this.height];
    if (y < top || y + LANE_PX > bottom) this.scrollBy(y - (top + bottom) / 2, row.pinned);
  }

  /**
   * Scrolls what has just been selected back into view, if the details panel has opened over it.
   * @param {number} top @param {number} bottom The y coordinates of the selection. If it is too tall, its top stays.
   */
  scrollClearOfPanel(top, bottom) {
    const pinned = bottom < this.scrollEdge;
    this.#measure();
    const [least, most] = pinned ? [RULER_PX, this.scrollEdge] : [this.scrollEdge, this.height - LANE_PX];
    const distance = Math.min(bottom + LANE_PX / 2 - most, top - LANE_PX - least);
    if (distance > 0) this.scrollBy(distance, pinned);
  }

  /**
   * Scrolls the pinned rows or the others. Returns whether they moved.
   * @param {number} pixels @param {boolean} pinned
   */
  scrollBy(pixels, pinned) {
    const before = this.scroll + this.pinnedScroll;
    if (pinned) this.pinnedScroll += Math.round(pixels);
    this.#measure();
    this.#scrollTo(this.scroll + (pinned ? 0 : pixels));
    this.recordScroll();
    return this.scroll + this.pinnedScroll !== before;
  }

  /** Records the zoom and the scroll. Without them, a reload would move the view to the selection. */
  recordView() {
    this.moved();
    this.recordScroll();
  }

  /** Records the scroll, even if it is 0: a URL with `y` is a view as it was left, and is shown as it stands. */
  recordScroll() {
    this.record({ y: this.scroll, pin_y: this.pinnedScroll || null });
  }

  /** Requests a frame. The page counts as busy until a frame has been drawn without motion and with every tile. */
  redraw() {
    if (this.signal.aborted) return;
    this.#release ??= markBusy();
    this.#frameRequest ||= requestAnimationFrame((now) => this.#draw(now));
  }

  /** Draws at once, so that the requests for tiles do not wait for a frame. */
  drawNow() {
    this.redraw();
    cancelAnimationFrame(this.#frameRequest);
    this.#draw(performance.now());
  }

  /** @param {number} now */
  #draw(now) {
    const elapsedMs = this.moving ? clamp(now - this.#lastFrameAt, 1, 50) : 16;
    const driven = this.beforeFrame(elapsedMs);
    this.#frameRequest = 0;
    this.#lastFrameAt = now;
    this.moving = this.view.advance(elapsedMs) || driven;
    /** @type {(all: Row[], top: number, bottom: number) => Row[]} */
    const between = (all, top, bottom) =>
      all.filter((row) => this.rowTop(row) < bottom && this.rowTop(row) + row.height > top);
    const pinned = between(this.layout.pinned, RULER_PX, this.scrollEdge);
    const rows = between(this.layout.rows, this.scrollEdge, this.height);
    this.tiles.begin();
    paint(this, pinned, rows);
    this.minimap.draw();
    this.afterFrame();
    this.#labels.draw([...pinned, ...rows]);
    const complete = this.tiles.end(this.moving);
    if (this.moving) this.redraw();
    else if (complete) {
      this.#release?.();
      this.#release = null;
    }
  }

  #rearrange() {
    const { folds, pins, filter } = this.choices;
    const keys = (/** @type {boolean} */ folded) =>
      [...folds.keys()].filter((key) => folds.get(key) === folded).join(',');
    this.record({ fold: keys(true), unfold: keys(false), pin: [...pins].join(','), filter: filter.text });
    this.#layOut(this.scroll);
    this.recordScroll();
  }

  /** @param {number} scroll */
  #layOut(scroll) {
    this.layout = arrangeRows(this.#items, this.choices);
    this.#measure();
    this.#scrollTo(scroll);
  }

  /** @param {string[]} ids */
  async #openHosts(ids) {
    const missing = this.list.missing(ids);
    if (missing.length === 0) return;
    await this.#fetch(missing);
    this.#layOut(this.scroll);
  }

  /**
   * Fetches the tracks of some hosts. One host of a fleet that cannot be read leaves the others on screen, and is tried
   * again when it is next unfolded.
   * @param {Host[]} hosts
   */
  #fetch(hosts) {
    return whileBusy(async () => {
      await this.list.fetch(hosts).catch((error) => {
        if (isAbort(error) || !this.list.hasHostRows) throw error;
        toast(`A host could not be opened. ${messageOf(error)}`);
      });
      this.#items = buildTrackTree(this.list, this.timeline.focus);
      this.minimap.update();
    });
  }

  #measure() {
    this.view.width = Math.max(1, this.element.clientWidth - LABELS_PX);
    this.height = Math.max(1, this.element.clientHeight);
    this.pinnedScroll = clamp(this.pinnedScroll, 0, RULER_PX + this.layout.pinnedHeight - this.scrollEdge);
    this.#spacer.style.height = `${Math.max(0, this.scrollEdge + this.layout.height + LANE_PX - this.height)}px`;
  }

  /** @param {number} y */
  #scrollTo(y) {
    this.element.scrollTop = y;
    this.scroll = Math.round(this.element.scrollTop);
    this.redraw();
  }

  #scrolled() {
    if (this.signal.aborted) return;
    const before = this.scroll;
    this.scroll = Math.round(this.element.scrollTop);
    if (this.scroll !== before) this.recordScroll();
    this.redraw();
  }

  #resized() {
    this.#measure();
    this.drawNow();
  }

  #recolor() {
    this.palette = readPalette();
    this.redraw();
  }
}
