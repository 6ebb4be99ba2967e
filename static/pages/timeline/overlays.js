// overlays.js - draws what lies around and over the events: the ruler, selections, flows, and ranges with lost events.

/** @import { Range } from '../../base/types.js' */
/** @import { Row } from './layout.js' */
/** @import { Stage } from './stage.js' */
/** @import { Viewport } from './viewport.js' */
import { hostOfId } from '../../base/selection.js';
import { duration, instant } from '../../widgets/format.js';
import { clamp, roundStep } from '../../widgets/math.js';
import { RULER_PX } from './layout.js';

/** Shapes are clipped this far outside the canvas, to keep coordinates small. */
const MARGIN_PX = 4;

/** @param {Viewport} view */
export function ticks(view) {
  const room = Math.max(100, 7 * instant(view.to, view.span / 10).length + 16);
  const step = roundStep((view.span / view.width) * room);
  const first = Math.ceil(view.from / step);
  const length = Math.max(0, Math.floor(view.to / step) - first + 1);
  return { step, times: Array.from({ length }, (_, at) => (first + at) * step) };
}

/** @param {Viewport} view @param {number} startNs @param {number} endNs */
const edges = (view, startNs, endNs) =>
  [startNs, endNs].map((ns) => Math.round(clamp(view.x(ns), -MARGIN_PX, view.width + MARGIN_PX)));

/** @param {CanvasRenderingContext2D} context @param {Stage} stage */
export function drawRuler(context, { view, palette }) {
  const { step, times } = ticks(view);
  context.fillStyle = palette.surface;
  context.fillRect(0, 0, view.width, RULER_PX);
  context.fillStyle = palette.line;
  context.fillRect(0, RULER_PX - 1, view.width, 1);
  for (const ns of times) context.fillRect(Math.round(view.x(ns)), 4, 1, RULER_PX - 4);
  context.fillStyle = palette.muted;
  for (const ns of times) context.fillText(instant(ns, step), Math.round(view.x(ns)) + 5, RULER_PX / 2);
}

/**
 * Draws a line at each end of a range, and the range's length on the ruler.
 * @param {CanvasRenderingContext2D} context @param {Stage} stage @param {Range} range @param {string} color
 */
function drawMeasure(context, { view, height, palette }, { start_ns: start, end_ns: end }, color) {
  const [left, right] = edges(view, start, end);
  if (right < 0 || left > view.width) return;
  const label = duration(end - start);
  const width = context.measureText(label).width + 12;
  const x = clamp((left + right - width) / 2, 0, view.width - width);
  context.fillStyle = color;
  context.fillRect(left, RULER_PX - 3, right - left, 2);
  for (const edge of [left, right]) context.fillRect(edge, RULER_PX - 6, 1, height);
  context.beginPath();
  context.roundRect(x, 3, width, RULER_PX - 5, 3);
  context.fill();
  context.fillStyle = palette.surface;
  context.fillText(label, x + 6, RULER_PX / 2 + 1);
}

/**
 * Returns the rows that show a track, or all the tracks of a host if the id is that of the host's row.
 * @param {Stage} stage @param {string} id
 */
function rowsOf(stage, id) {
  const host = stage.list.hostsById.get(hostOfId(id));
  const tracks = host?.track === id ? (stage.list.byHost.get(host.name) ?? []) : [];
  return [id, ...tracks.map((track) => track.id)].flatMap((each) => stage.rowOf(each) ?? []);
}

/**
 * Returns the ids of the chosen device's tracks, which are all that an area without tracks covers. Returns null if no
 * device is chosen, or if its work lies on the host's threads or inside folded hosts.
 * @param {Stage} stage
 */
function deviceTracks({ list }) {
  const tracks = list.device && !list.hasHostRows ? list.tracks.filter(({ device }) => device) : [];
  return tracks.some(({ derived }) => !derived) ? tracks.map(({ id }) => id) : null;
}

/**
 * Draws the selected area and the marked range.
 * @param {CanvasRenderingContext2D} context @param {Stage} stage
 */
export function drawRanges(context, stage) {
  const { area, mark, view, palette } = stage;
  if (mark) drawMeasure(context, stage, mark, palette.muted);
  if (!area) return;
  const [left, right] = edges(view, area.start_ns, area.end_ns);
  context.fillStyle = `${palette.accent}22`;
  const tracks = area.tracks ?? deviceTracks(stage);
  if (!tracks) context.fillRect(left, RULER_PX, right - left, stage.height);
  for (const row of new Set(tracks?.flatMap((id) => rowsOf(stage, id)))) {
    const top = Math.max(stage.rowTop(row), row.pinned ? RULER_PX : stage.scrollEdge);
    const bottom = Math.min(stage.rowTop(row) + row.height, row.pinned ? stage.scrollEdge : Infinity);
    if (bottom > top) context.fillRect(left, top, right - left, bottom - top);
  }
  drawMeasure(context, stage, area, palette.accent);
}

/**
 * Outlines the event under the pointer and the selected event.
 * @param {CanvasRenderingContext2D} context @param {Stage} stage @param {Row[]} rows
 */
export function drawOutlines(context, stage, rows) {
  const { selected, hovered, view, palette } = stage;
  for (const event of [hovered, selected]) {
    const row = rows.find(({ item }) => item.key === event?.track);
    if (!event || !row) continue;
    const [left, right] = edges(view, event.start_ns, event.start_ns + event.duration_ns);
    context.lineWidth = event === selected ? 2 : 1;
    context.strokeStyle = event === selected ? palette.text : palette.muted;
    const inset = event === selected ? 0 : 0.5;
    const top = stage.laneTop(row, Math.min(event.lane, row.lanes - 1));
    context.strokeRect(
      left - inset,
      top - inset,
      Math.max(2, right - left),
      Math.max(2, row.laneHeight - 1 + 2 * inset),
    );
  }
}

/**
 * Hatches the times for which the collector lost events.
 * @param {CanvasRenderingContext2D} context @param {Stage} stage @param {Row[]} rows
 */
export function drawBlindRanges(context, stage, rows) {
  for (const row of rows) {
    const top = stage.rowTop(row);
    for (const range of stage.blindRanges(row)) {
      const [left, right] = edges(stage.view, range.start_ns, range.end_ns);
      if (right < 0 || left > stage.view.width) continue;
      const [from, to] = [Math.max(top, 0), Math.min(top + row.height, stage.height)];
      context.save();
      context.beginPath();
      context.rect(left, from, Math.max(2, right - left), to - from);
      context.clip();
      context.beginPath();
      for (let x = Math.floor((left + from) / 8) * 8; x < right + to; x += 8) {
        context.moveTo(x - from, from);
        context.lineTo(x - to, to);
      }
      context.lineWidth = 1;
      context.strokeStyle = `${stage.palette.muted}88`;
      context.stroke();
      context.restore();
    }
  }
}

/** @param {Stage} stage @param {{track: string, lane: number, start_ns: number}} event */
function anchor(stage, { track, lane, start_ns: start }) {
  const row = stage.rowOf(track);
  if (!row) return null;
  const shown = row.lanes > 0 && lane < row.lanes;
  const y = shown ? stage.laneTop(row, lane) + row.laneHeight / 2 : stage.rowTop(row) + row.height / 2;
  return {
    x: clamp(stage.view.x(start), -1e5, 1e5),
    y: row.pinned ? clamp(y, RULER_PX, stage.scrollEdge) : Math.max(y, stage.scrollEdge),
  };
}

/**
 * Draws the arrows to and from the selected event.
 * @param {CanvasRenderingContext2D} context @param {Stage} stage
 */
export function drawFlows(context, stage) {
  const { selected, palette } = stage;
  const here = selected && anchor(stage, selected);
  if (!selected || !here) return;
  context.strokeStyle = context.fillStyle = `${palette.text}${selected.links.length > 20 ? '66' : 'cc'}`;
  context.lineWidth = 1.25;
  for (const link of selected.links) {
    const there = anchor(stage, link);
    if (!there) continue;
    const [from, to] = link.direction === 'in' ? [there, here] : [here, there];
    const bend = clamp(Math.abs(to.x - from.x) / 2, 28, 160);
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.bezierCurveTo(from.x + bend, from.y, to.x - bend, to.y, to.x - 5, to.y);
    context.stroke();
    context.beginPath();
    context.arc(from.x, from.y, 2, 0, 2 * Math.PI);
    context.moveTo(to.x, to.y);
    context.lineTo(to.x - 7, to.y - 3.5);
    context.lineTo(to.x - 7, to.y + 3.5);
    context.fill();
  }
}
