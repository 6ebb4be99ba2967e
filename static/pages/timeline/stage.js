// stage.js - the state of the timeline's canvas, and the loop that draws it. The stage records zoom, scroll, folds and
// pins in the URL. Selections come from the URL, through selection.js.

/** @import { Range, State, Timeline } from '../../base/types.js' */
/** @import { EventDetails } from '../../widgets/types.js' */
/** @import { LayoutOptions, Row, TrackNode } from './layout.js' */
import { messageOf } from '../../base/api.js';
import { parseRange, roundTime, splitList } from '../../base/query.js';
import { markBusy } from '../../base/ready.js';
import { currentState, recordState, updateState } from '../../base/url.js';
import { h, onResize, toast } from '../../widgets/dom.js';
import { clamp } from '../../widgets/math.js';
import { Labels } from './labels.js';
import { arrangeRows, buildTrackTree, LANE_PX, passesFilter, pathTo, RULER_PX } from './layout.js';
import { Minimap } from './minimap.js';
import { paint } from './painter.js';
import { readPalette } from './palette.js';
import { TileCache } from './tiles.js';
import { Viewport } from './viewport.js';

export const LABELS_PX = 232;
const PINNED_SHARE = 0.6;

/** @typedef {Range & {tracks: string[] | null}} Area Null `tracks` means all tracks. */

export class Stage {
  canvas = h('canvas', { role: 'img', 'aria-label': 'Events by track and time' });
  palette = readPalette();
  height = 1;
  scroll = 0;
  moving = false;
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
  onFilterCleared = () => {};
  /** These hooks write the view and the selection to the URL. A page with two stages replaces them. */
  record = recordState;
  select = updateState;

  #spacer = h('div');
  #frameRequest = 0;
  #lastFrameAt = 0;
  /** @type {(() => void) | null} */ #release = null;
  #signal;
  #items;
  #labels;

  /** @param {Timeline} timeline @param {State} state @param {AbortSignal} signal */
  constructor(timeline, state, signal) {
    this.timeline = timeline;
    this.#signal = signal;

    /** @type {LayoutOptions} */
    this.choices = { folds: new Map(), pins: new Set(), filter: '', host: state.host, device: state.device };
    this.#items = buildTrackTree(timeline, this.choices);
    this.layout = arrangeRows([], this.choices);
    this.view = new Viewport(timeline.duration_ns);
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

  /** The ids of the tracks that pass the device and track filters, or null if neither filter is set. */
  get filteredTracks() {
    return this.choices.device || this.choices.filter ? [...this.layout.byTrack.keys()] : null;
  }

  /** The y coordinate at which the pinned rows end and the scrolling rows begin. */
  get scrollEdge() {
    return RULER_PX + Math.min(this.layout.pinnedHeight, Math.round(this.height * PINNED_SHARE));
  }

  /** @param {Row} row */
  rowTop(row) {
    return row.top + (row.pinned ? RULER_PX : this.scrollEdge - this.scroll);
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

  /** @param {Row} row */
  blindRanges({ item: { track } }) {
    return this.timeline.blind_ranges.filter(
      (range) =>
        range.host === track?.host &&
        (range.process_id === null ? track.device : range.process_id === track.process_id),
    );
  }

  /**
   * Takes the zoom, scroll, folds, pins, filter and mark from the URL.
   * @param {State} state
   */
  restore(state) {
    const folds = [
      ...splitList(state.fold).map((key) => [key, true]),
      ...splitList(state.unfold).map((key) => [key, false]),
    ];
    this.choices.folds = new Map(/** @type {[string, boolean][]} */ (folds));
    this.choices.pins = new Set(splitList(state.pin));
    this.choices.filter = state.filter ?? '';
    this.mark = parseRange(...splitList(state.mark));
    const range = parseRange(state.from_ns, state.to_ns) ?? this.timeline.focus;
    this.view.show(range.start_ns, range.end_ns);
    this.layout = arrangeRows(this.#items, this.choices);
    this.#measure();
    this.#scrollTo(Number(state.y) || 0);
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
  fold(item, folded) {
    if (folded === item.folded && !this.choices.filter) this.choices.folds.delete(item.key);
    else this.choices.folds.set(item.key, folded);
    this.#rearrange();
  }

  /** Folds or unfolds every device and process. */
  foldAll() {
    const groups = this.layout.rows.filter(({ item }) => item.kind === 'group');
    const folded = groups.some(({ open }) => open);
    for (const { item } of groups)
      folded ? this.choices.folds.set(item.key, true) : this.choices.folds.delete(item.key);
    this.#rearrange();
  }

  /** @param {string} track @param {boolean} pinned */
  pin(track, pinned) {
    this.choices.pins[pinned ? 'add' : 'delete'](track);
    this.#rearrange();
  }

  /** @param {string} text */
  filter(text) {
    this.choices.filter = text;
    this.#rearrange();
  }

  /**
   * Unfolds and scrolls until a lane is visible.
   * @param {string} track @param {number} lane
   */
  revealLane(track, lane) {
    const path = pathTo(this.#items, track);
    const found = path.at(-1)?.track;
    if (!found) return;
    if (!passesFilter(found, this.choices) && !this.choices.pins.has(track)) {
      this.choices.filter = '';
      this.onFilterCleared();
    }
    const before = this.layout.byTrack.get(track);
    if (before?.item.key !== track || !before.open) {
      for (const item of path)
        item.folded ? this.choices.folds.set(item.key, false) : this.choices.folds.delete(item.key);
      this.#rearrange();
    }
    this.#measure();
    const row = this.layout.byTrack.get(track);
    if (!row || row.pinned) return;
    const y = this.laneTop(row, lane);
    if (y < this.scrollEdge || y + LANE_PX > this.height)
      this.#scrollTo(this.scroll + y - (this.scrollEdge + this.height) / 2);
    this.record({ y: this.scroll || null });
  }

  /**
   * Scrolls a lane back into view if the details panel has just opened over it.
   * @param {string} track @param {number} lane
   */
  scrollClearOfPanel(track, lane) {
    this.#measure();
    const row = this.layout.byTrack.get(track);
    if (!row || row.pinned) return;
    const bottom = this.laneTop(row, lane) + 2 * LANE_PX;
    const covered =
      bottom > this.height && bottom < innerHeight - this.element.getBoundingClientRect().top + 2 * LANE_PX;
    if (covered) this.#scrollTo(this.scroll + bottom - this.height);
  }

  /** Requests a frame. The page counts as busy until a frame has been drawn without motion and with every tile. */
  redraw() {
    if (this.#signal.aborted) return;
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
    const rows = this.layout.rows.filter(
      (row) => this.rowTop(row) < this.height && this.rowTop(row) + row.height > this.scrollEdge,
    );
    this.tiles.begin();
    paint(this, rows);
    this.minimap.draw();
    this.#labels.draw([...this.layout.pinned, ...rows]);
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
    this.record({ fold: keys(true), unfold: keys(false), pin: [...pins].join(','), filter });
    this.layout = arrangeRows(this.#items, this.choices);
    this.#measure();
    this.#scrollTo(this.scroll);
  }

  #measure() {
    this.view.width = Math.max(1, this.element.clientWidth - LABELS_PX);
    this.height = Math.max(1, this.element.clientHeight);
    this.#spacer.style.height = `${Math.max(0, this.scrollEdge + this.layout.height + LANE_PX - this.height)}px`;
  }

  /** @param {number} y */
  #scrollTo(y) {
    this.element.scrollTop = y;
    this.scroll = Math.round(this.element.scrollTop);
    this.redraw();
  }

  #scrolled() {
    if (this.#signal.aborted) return;
    this.scroll = Math.round(this.element.scrollTop);
    if (this.scroll !== Number(currentState().y ?? 0)) this.record({ y: this.scroll || null });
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
