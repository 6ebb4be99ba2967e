// pointer.js - handles hover, click, drag, wheel and pinch on the tracks.

/** @import { Row } from './layout.js' */
/** @import { Stage } from './stage.js' */
import { embedded } from '../../base/embedded.js';
import { roundTime } from '../../base/query.js';
import { swatch } from '../../widgets/colors.js';
import { h } from '../../widgets/dom.js';
import { duration, percent, plural, shorten } from '../../widgets/format.js';
import { clamp } from '../../widgets/math.js';
import { hideTip, showTip } from '../../widgets/tooltip.js';
import { counterColumns, counterUnit } from './counters.js';
import { eventAt } from './lanes.js';
import { RULER_PX, trackIdsOf } from './layout.js';
import { BAND_LANES } from './tile_grid.js';

const DRAG_PX = 4;
const DOUBLE_CLICK_MS = 500;
export const NO_AREA = { start_ns: null, end_ns: null, tracks: null, step: null };

/** @param {Stage} stage @param {number} x @param {number} y */
function pick(stage, x, y) {
  const row = y >= RULER_PX ? stage.rowAt(y) : undefined;
  const track = row?.item.track;
  if (!row || !track || row.lanes === 0) return null;
  const lane = clamp(Math.floor((y - stage.laneTop(row, 0)) / row.laneHeight), 0, row.lanes - 1);
  /** @param {string} q */
  const find = (q) =>
    eventAt(stage.tiles.pieces(track.id, Math.floor(lane / BAND_LANES), q, stage.view), lane, stage.view, x);
  const hit = (stage.query && stage.choices.filter.keeps(track) && find(stage.query)) || find('');
  return hit && { ...hit, id: `${track.id}-${hit.index}`, track: track.id, lane };
}

/**
 * Returns the tooltip for a position without an event: a warning about lost events, a counter's value, or how busy a
 * host is.
 * @param {Stage} stage @param {Row} row @param {number} x
 */
function backgroundTip(stage, row, x) {
  const { track, host } = row.item;
  const ns = stage.view.time(x);
  if (stage.blindRanges(row).some((range) => ns >= range.start_ns && ns <= range.end_ns)) {
    return 'The collector lost events here, so this is not known to be idle.';
  }
  const counter = track?.role === 'counter' ? track.id : host?.track;
  if (!counter) return null;
  const { least, greatest } = counterColumns(stage.tiles.pieces(counter, 0, '', stage.view), stage.view);
  const [low, high] = [least[Math.floor(x)], greatest[Math.floor(x)]];
  if (!Number.isFinite(high)) return null;
  if (!track) return `${host?.label}\nBusy ${[...new Set([low, high].map(percent))].join(' to ')}`;
  const { short, exact } = counterUnit(track);
  return `${track.name}\n${low === high ? `${short(high)} (${exact(high)})` : `${short(low)} to ${short(high)}`}`;
}

/** @param {Stage} stage @param {PointerEvent} event */
function hover(stage, { offsetX: x, offsetY: y, clientX, clientY }) {
  const hit = pick(stage, x, y);
  const row = stage.rowAt(y);
  const remark = !hit && row && backgroundTip(stage, row, x);
  if (hit) {
    const others =
      hit.others > 0 && hit.right - hit.left < DRAG_PX && `The longest of ${plural(hit.others + 1, 'event')} here`;
    showTip(
      clientX,
      clientY,
      h('b', {}, swatch(hit.activity), duration(hit.durationNs)),
      shorten(hit.name, 400),
      h('small', {}, others),
    );
  } else if (remark) showTip(clientX, clientY, remark);
  else hideTip();
  const before = stage.hovered;
  const start = stage.view.time(hit?.left ?? 0);
  stage.hovered = hit && {
    track: hit.track,
    lane: hit.lane,
    start_ns: start,
    duration_ns: stage.view.time(hit.right) - start,
  };
  stage.canvas.style.cursor = hit ? 'pointer' : '';
  if (JSON.stringify(before) !== JSON.stringify(stage.hovered)) stage.redraw();
}

/**
 * Returns the ids of the tracks from one row to another. A drag that begins on the ruler or below the rows takes all
 * tracks that are on screen, which is null if the filter hides none.
 * @param {Stage} stage @param {Row | undefined} first @param {Row | undefined} last
 */
function tracksBetween({ layout, choices }, first, last) {
  const rows = [...layout.pinned, ...layout.rows];
  if (!first || !last) return choices.filter.text.trim() ? trackIdsOf(layout, rows) : null;
  const [from, to] = [rows.indexOf(first), rows.indexOf(last)].sort((a, b) => a - b);
  return trackIdsOf(layout, rows.slice(from, to + 1));
}

export class Pointer {
  /** The pointer's x while it is over the tracks. The keys zoom around it. @type {number | null} */ x = null;
  /**
   * @type {{x: number, y: number, lastX: number, lastY: number, ns: number, row?: Row, pans: boolean,
   *   moved: boolean} | null}
   */
  #drag = null;
  /** The x of each finger. @type {Map<number, number>} */ #touches = new Map();
  /** The latest click that selected an event. @type {PointerEvent | null} */ #selectingClick = null;
  #scrollAtClick = 0;
  #stage;

  /** @param {Stage} stage @param {() => unknown} onDoubleClick For the selected event. */
  constructor(stage, onDoubleClick = () => {}) {
    const { canvas, signal } = stage;
    this.#stage = stage;
    canvas.onpointerdown = (event) => this.#pressed(event);
    canvas.onpointermove = (event) => this.#moved(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#released(event);
    canvas.onpointerleave = () => this.#left();
    // The first click opens the details panel, which may then lie under the pointer. So the second is caught anywhere.
    /** @param {MouseEvent} event */
    const intercept = (event) => {
      if (event.detail !== 2 || !this.#repeatsClick(event)) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.type === 'click') onDoubleClick();
    };
    addEventListener('mousedown', intercept, { capture: true, signal });
    addEventListener('click', intercept, { capture: true, signal });
    stage.element.addEventListener('wheel', (event) => this.#wheeled(event), { passive: false });
  }

  /** @param {MouseEvent} event */
  #repeatsClick({ clientX, clientY, timeStamp }) {
    const first = this.#selectingClick;
    if (!first || timeStamp - first.timeStamp > DOUBLE_CLICK_MS) return false;
    return Math.hypot(clientX - first.clientX, clientY - first.clientY) <= DRAG_PX;
  }

  /** @param {PointerEvent} event */
  #pressed(event) {
    const { offsetX: x, offsetY: y } = event;
    const stage = this.#stage;
    if (event.button > 1) return;
    if (event.pointerType === 'touch') this.#touches.set(event.pointerId, x);
    // A report cannot add up an area, so there every drag pans.
    const pans = Boolean(embedded) || event.shiftKey || event.button === 1 || event.pointerType === 'touch';
    const row = y >= RULER_PX ? stage.rowAt(y) : undefined;
    this.#drag = { x, y, lastX: x, lastY: y, ns: stage.view.time(x), row, pans, moved: this.#touches.size > 1 };
    stage.canvas.setPointerCapture(event.pointerId);
    stage.element.focus({ preventScroll: true });
    event.preventDefault();
  }

  /** @param {PointerEvent} event */
  #moved(event) {
    const { offsetX: x, offsetY: y } = event;
    const [stage, drag] = [this.#stage, this.#drag];
    this.x = clamp(x, 0, stage.view.width);
    if (this.#touches.size === 2) return this.#pinched(event.pointerId, x);
    if (!drag) return hover(stage, event);
    drag.moved ||= Math.hypot(x - drag.x, y - drag.y) > DRAG_PX;
    if (!drag.moved) return;
    if (drag.pans) {
      stage.view.pan(drag.lastX - x, false);
      stage.scrollBy(drag.lastY - y, drag.row?.pinned ?? false);
      Object.assign(drag, { lastX: x, lastY: y });
      return stage.moved();
    }
    const ns = stage.view.time(this.x);
    const row = stage.rowAt(clamp(y, RULER_PX, stage.height - 1)) ?? stage.layout.rows.at(-1);
    const tracks = tracksBetween(stage, drag.row, row);
    stage.area =
      tracks?.length === 0 ? null : { start_ns: Math.min(drag.ns, ns), end_ns: Math.max(drag.ns, ns), tracks };
    stage.redraw();
  }

  /** @param {number} id @param {number} x */
  #pinched(id, x) {
    const { view } = this.#stage;
    const before = this.#touches.get(id) ?? x;
    const other = [...this.#touches].find(([each]) => each !== id)?.[1] ?? x;
    this.#touches.set(id, x);
    view.zoom(Math.max(20, Math.abs(before - other)) / Math.max(20, Math.abs(x - other)), other);
    this.#stage.moved();
  }

  /** @param {PointerEvent} event */
  #released(event) {
    const [stage, drag] = [this.#stage, this.#drag];
    this.#touches.delete(event.pointerId);
    this.#drag = null;
    if (!drag || event.type === 'pointercancel' || (drag.moved && drag.pans)) return;
    // The first click of two may have scrolled the tracks, so that the second lands on another event.
    if (!drag.moved && this.#repeatsClick(event) && this.#scrollAtClick !== stage.scroll) return;
    stage.recordView();
    if (drag.moved && stage.area) {
      const { start_ns: start, end_ns: end, tracks } = stage.area;
      const area = { start_ns: roundTime(start), end_ns: roundTime(end), tracks: tracks?.join(',') };
      if (area.end_ns > area.start_ns) {
        stage.select({ ...area, event: null });
        return stage.scrollClearOfPanel(Math.min(drag.y, event.offsetY), Math.max(drag.y, event.offsetY));
      }
      stage.area = null;
      stage.redraw();
    }
    const hit = pick(stage, drag.x, drag.y);
    this.#selectingClick = hit && event;
    this.#scrollAtClick = stage.scroll;
    stage.select(hit ? { event: hit.id } : { event: null, ...NO_AREA });
    if (hit) stage.scrollClearOfPanel(drag.y, drag.y);
  }

  #left() {
    this.x = null;
    this.#stage.hovered = null;
    hideTip();
    this.#stage.redraw();
  }

  /** @param {WheelEvent} event */
  #wheeled(event) {
    const { view, canvas, scrollEdge } = this.#stage;
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    if (event.ctrlKey || event.metaKey) {
      const x = clamp(event.clientX - canvas.getBoundingClientRect().left, 0, view.width);
      view.zoom(Math.exp(clamp(event.deltaY * scale, -40, 40) / 100), x);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      view.pan((event.deltaX || event.deltaY) * scale, true);
    } else {
      const isOverPins = event.clientY - canvas.getBoundingClientRect().top < scrollEdge;
      if (isOverPins && this.#stage.scrollBy(event.deltaY * scale, true)) event.preventDefault();
      return;
    }
    event.preventDefault();
    hideTip();
    this.#stage.moved();
  }
}
