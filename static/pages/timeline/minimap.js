// minimap.js - a strip that shows the whole session: steps, the busiest device track and the busiest thread, or for a
// fleet how busy its hosts are. A drag outside the highlighted window zooms to a new range.
// A drag inside the window, or a click, moves the window.

/** @import { Track } from '../../base/types.js' */
/** @import { Stage } from './stage.js' */
import { prepareCanvas } from '../../widgets/canvas.js';
import { h } from '../../widgets/dom.js';
import { duration, plural } from '../../widgets/format.js';
import { drawBusyShare } from './counters.js';
import { Scanlines } from './lanes.js';
import { workTracks } from './layout.js';
import { Viewport } from './viewport.js';

const HEIGHT_PX = 28;

/** @param {Track[]} tracks */
function summaryTracks(tracks) {
  const ranked = tracks.toSorted((a, b) => (b.busy_ns ?? 0) - (a.busy_ns ?? 0));
  const work = new Set(workTracks(tracks));
  const chosen = [
    ranked.find(({ role }) => role === 'steps'),
    ranked.find((track) => work.has(track)),
    ranked.find(({ lead }) => lead) ?? ranked.find(({ role }) => role === 'thread'),
  ].filter((track) => track !== undefined);
  return chosen.length > 0 ? chosen : ranked.filter(({ role }) => role !== 'counter').slice(0, 1);
}

export class Minimap {
  #canvas = h('canvas', { 'aria-label': 'The whole session' });
  #scanlines = new Scanlines();
  /** @type {{x: number, from: number, to: number, inside: boolean} | null} */ #drag = null;
  #stage;
  #view;
  #summary = h('small', { class: 'cut' });
  /** @type {Track[]} */ #tracks = [];

  /** @param {Stage} stage */
  constructor(stage) {
    const { timeline } = stage;
    this.#stage = stage;
    this.#view = new Viewport(timeline.duration_ns, timeline.excerpt);
    this.element = h('div', { class: 'minimap' }, this.#summary, this.#canvas);
    this.update();
    this.#canvas.onpointerdown = (event) => this.#pressed(event);
    this.#canvas.onpointermove = (event) => this.#dragged(event.offsetX);
    this.#canvas.onpointerup = (event) => this.#released(event.offsetX);
    this.#canvas.onpointercancel = () => (this.#drag = null);
  }

  /** Call this method when tracks have arrived. */
  update() {
    const { list } = this.#stage;
    const tracks = list.hasHostRows ? [] : list.tracks;
    const recorded = tracks.filter(({ derived, role }) => !derived && role !== 'counter');
    const events = recorded.reduce((sum, track) => sum + track.event_count, 0);
    const size = list.hasHostRows ? plural(list.hosts.length, 'host') : plural(events, 'event');
    this.#summary.textContent = `${duration(this.#view.mostSpan)} · ${size}`;
    this.#tracks = summaryTracks(tracks);
  }

  draw() {
    const { view, tiles, palette, timeline, query, list, choices } = this.#stage;
    const map = this.#view;
    map.width = view.width;
    if (!this.#drag) map.show(Math.min(timeline.focus.start_ns, view.from), Math.max(timeline.focus.end_ns, view.to));
    const context = prepareCanvas(this.#canvas, map.width, HEIGHT_PX);
    context.fillStyle = palette.surface;
    context.fillRect(0, 0, map.width + 1, HEIGHT_PX);
    this.#scanlines.begin(this.#canvas.width, devicePixelRatio);
    const height = (HEIGHT_PX - 4) / this.#tracks.length;
    this.#tracks.forEach((track, position) => {
      const { id, lanes } = track;
      const pieces = tiles.pieces(id, 0, '', map);
      const hits = query && choices.filter.keeps(track) ? tiles.pieces(id, 0, query, map) : [];
      this.#scanlines.add(2 + position * height, height - 1);
      for (let lane = 0; lane < Math.min(lanes, 4); lane++)
        this.#scanlines.paint(pieces, lane, map, palette, query ? 'dimmed' : 'plain');
      for (let lane = 0; lane < Math.min(lanes, 64); lane++) this.#scanlines.paint(hits, lane, map, palette, 'hits');
    });
    this.#scanlines.flush(context);
    if (list.hasHostRows)
      drawBusyShare(
        context,
        tiles.pieces(timeline.busy_track, 0, '', map),
        map,
        { top: 0, height: HEIGHT_PX },
        palette,
      );
    if (view.span > map.span * 0.999) return;
    const [left, right] = [Math.round(map.x(view.from)), Math.round(map.x(view.to))];
    context.fillStyle = `${palette.surface}aa`;
    context.fillRect(0, 0, left, HEIGHT_PX);
    context.fillRect(right, 0, map.width - right, HEIGHT_PX);
    context.strokeStyle = palette.accent;
    context.lineWidth = 2;
    context.strokeRect(left, 1, Math.max(1, right - left), HEIGHT_PX - 2);
  }

  /** @param {PointerEvent} event */
  #pressed({ offsetX: x, pointerId }) {
    const { from, to } = this.#stage.view;
    const map = this.#view;
    const inside = to - from < map.span * 0.9 && x >= map.x(from) - 4 && x <= map.x(to) + 4;
    this.#drag = { x, from, to, inside };
    this.#canvas.setPointerCapture(pointerId);
  }

  /** @param {number} x */
  #dragged(x) {
    if (!this.#drag) return;
    const { from, to, inside } = this.#drag;
    const [pressed, now] = [this.#view.time(this.#drag.x), this.#view.time(x)];
    if (inside) this.#stage.show(from + now - pressed, to + now - pressed);
    else if (Math.abs(x - this.#drag.x) > 2) this.#stage.show(Math.min(pressed, now), Math.max(pressed, now));
  }

  /** @param {number} x */
  #released(x) {
    if (this.#drag && !this.#drag.inside && Math.abs(x - this.#drag.x) <= 2) {
      const half = (this.#drag.to - this.#drag.from) / 2;
      this.#stage.show(this.#view.time(x) - half, this.#view.time(x) + half);
    }
    this.#drag = null;
  }
}
