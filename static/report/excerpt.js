// excerpt.js - the events that a report holds, as tiles at any zoom, as the hits of a search, and one by one. The rows
// come from server/report/step_timeline.c. This module does not use the DOM.

/** @import { Params, Range, Timeline, Track } from '../base/types.js' */
/** @import { TileLane } from '../pages/timeline/types.js' */
import { roundTime, splitList } from '../base/query.js';
import { BAND_LANES, BUCKET_POSITIONS, TILE_POSITIONS } from '../pages/timeline/tile_grid.js';

const BUCKETS = TILE_POSITIONS / BUCKET_POSITIONS;
const FULL_BUCKET = 255;

/**
 * An event, or the longest of the `count` events of a lane that start in one of the excerpt's buckets.
 * @typedef {{start: number, ps: number, othersPs: number, count: number, index: number, name: number, lane: number,
 *   track: string}} Span
 */
/** @typedef {{start: number, values: (number | null)[]}} Sample The values are the least, the greatest and the last. */
/** @typedef {{lanes: Span[][], samples: Sample[], before: number | null}} TrackEvents */
/**
 * @typedef {Range & {bucket_ns: number, is_part: boolean, omitted_count: number, names: [name: string, kind: string, activity: string][],
 *   step?: {name: string, start_ns: number, duration_ns: number},
 *   tracks: {id: string, is_counter: boolean, before: number | null, lanes: number[][]}[]}} ExcerptReply
 */

/** @param {Span} span */
const endOf = ({ start, ps }) => start + ps / 1000;

/**
 * Returns the position of the first item that starts at `ns` or later.
 * @param {{start: number}[]} items @param {number} ns
 */
function firstFrom(items, ns) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].start < ns) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {number} ns @param {Range} tile */
const positionOf = (ns, { start_ns: start, end_ns: end }) =>
  Math.min(TILE_POSITIONS, Math.floor(((ns - start) / (end - start)) * TILE_POSITIONS));

/**
 * Groups the items that start in a tile by their bucket.
 * @template {{start: number}} T @param {T[]} items
 * @param {Range & {isLast?: boolean}} tile The last tile includes the session's end.
 */
function bucketsOf(items, tile) {
  /** @type {Map<number, T[]>} */
  const buckets = new Map();
  const end = tile.isLast ? items.length : firstFrom(items, tile.end_ns);
  for (const item of items.slice(firstFrom(items, tile.start_ns), end)) {
    const bucket = Math.min(BUCKETS - 1, Math.floor(positionOf(item.start, tile) / BUCKET_POSITIONS));
    buckets.get(bucket)?.push(item) ?? buckets.set(bucket, [item]);
  }
  return buckets;
}

/** @param {Span[]} spans @param {number} lane @param {Range} tile @returns {TileLane} */
function tileLane(spans, lane, tile) {
  const width = (tile.end_ns - tile.start_ns) / BUCKETS;
  const earlier = spans[firstFrom(spans, tile.start_ns) - 1];
  let reach = earlier ? endOf(earlier) : -Infinity;
  const before = reach > tile.start_ns ? [earlier.index, earlier.name, earlier.ps, positionOf(reach, tile)] : null;
  const rows = [];
  let previous = 0;
  for (const [bucket, inside] of bucketsOf(spans, tile)) {
    const from = tile.start_ns + bucket * width;
    let [longest, count, busy] = [inside[0], 0, Math.max(0, reach - from)];
    for (const span of inside) {
      if (span.ps > longest.ps) longest = span;
      count += span.count;
      reach = endOf(span);
      busy += Math.min(reach, from + width) - span.start + span.othersPs / 1000;
    }
    const fill = Math.round(FULL_BUCKET * Math.min(1, busy / width));
    rows.push(positionOf(longest.start, tile), longest.index - previous, longest.name, longest.ps, count, fill);
    previous = longest.index;
  }
  return { lane, before, rows };
}

/** @param {TrackEvents} counter @param {Range} tile */
function tileCounter({ samples, before }, tile) {
  const earlier = samples[firstFrom(samples, tile.start_ns) - 1];
  const rows = [...bucketsOf(samples, tile).values()].flatMap((inside) => {
    /** @param {number} at @param {(a: number, b: number) => number} pick */
    const extreme = (at, pick) =>
      inside.map(({ values }) => values[at]).reduce((a, b) => (a === null || b === null ? (a ?? b) : pick(a, b)));
    const last = inside[inside.length - 1].values[2];
    return [positionOf(inside[0].start, tile), extreme(0, Math.min), extreme(1, Math.max), last];
  });
  return { before: earlier ? earlier.values[2] : before, samples: rows };
}

/** @param {ExcerptReply['tracks'][number]} track @param {number} originNs @returns {TrackEvents} */
function decodeTrack({ id, is_counter: isCounter, before, lanes }, originNs) {
  /** @type {TrackEvents} */
  const events = { lanes: isCounter ? [] : lanes.map(() => []), samples: [], before };
  lanes.forEach((numbers, lane) => {
    for (let at = 0, startPs = 0, index = 0; at < numbers.length; at += isCounter ? 4 : 6) {
      const start = originNs + (startPs += numbers[at]) / 1000;
      if (isCounter) events.samples.push({ start, values: numbers.slice(at + 1, at + 4) });
      else {
        const [step, name, ps, count, othersPs] = numbers.slice(at + 1, at + 6);
        events.lanes[lane].push({ start, ps, othersPs, count, index: (index += step), name, lane, track: id });
      }
    }
  });
  return events;
}

export class Excerpt {
  /** @type {Map<string, TrackEvents>} */ #events;
  /** @type {Map<string, Track>} */ #tracks;
  /** @type {Map<string, Span> | undefined} */ #spansById;
  #names;
  #activities;

  /** @param {ExcerptReply} reply @param {Timeline} timeline */
  constructor(reply, timeline) {
    this.reply = reply;
    this.#names = reply.names.map(([name]) => name);
    this.#activities = reply.names.map(([, , activity]) => activity);
    this.#events = new Map(reply.tracks.map((track) => [track.id, decodeTrack(track, reply.start_ns)]));
    const tracks = timeline.tracks.map((track) => this.#narrowed(track));
    this.#tracks = new Map(tracks.map((track) => [track.id, track]));
    // A tile's buckets must be twice as wide as the excerpt's. A narrower one may get no row, and would look idle.
    const finestLevel = Math.floor(Math.log2(timeline.duration_ns / BUCKETS / (2 * reply.bucket_ns)));
    /** @type {Timeline} */
    this.timeline = {
      ...timeline,
      tracks,
      max_level: Math.max(0, Math.min(timeline.max_level, finestLevel)),
      excerpt: { start_ns: reply.start_ns, end_ns: reply.end_ns, is_merged: reply.bucket_ns > 0 },
    };
  }

  /** @param {Track} track @returns {Track} */
  #narrowed(track) {
    const events = this.#events.get(track.id);
    if (!events) return { ...track, event_count: 0 };
    if (track.role === 'counter') return track;
    const count = events.lanes.flat().reduce((sum, span) => sum + span.count, 0);
    return { ...track, lanes: events.lanes.length, event_count: count };
  }

  /**
   * Returns whether each name is one that a search looks for.
   * @param {Params} params
   */
  #matches({ q, match }) {
    const sought = String(q).toLowerCase();
    return this.#names.map((name) => (match === 'exact' ? name === q : name.toLowerCase().includes(sought)));
  }

  /** @param {Params} params As for the view `tile`. */
  tile(params) {
    const length = (this.timeline.duration_ns || 1) / 2 ** Number(params.level);
    const index = Number(params.index);
    const isLast = index + 1 === 2 ** Number(params.level);
    const tile = { start_ns: index * length, end_ns: (index + 1) * length, isLast };
    const firstLane = Number(params.band ?? 0) * BAND_LANES;
    const matches = params.q ? this.#matches(params) : null;
    const tracks = splitList(String(params.tracks)).map((id) => {
      const events = this.#events.get(id);
      if (!events?.lanes.length) return { id, ...(events && !matches && tileCounter(events, tile)) };
      const lanes = events.lanes
        .slice(firstLane, firstLane + BAND_LANES)
        .map((spans, at) =>
          tileLane(matches ? spans.filter(({ name }) => matches[name]) : spans, firstLane + at, tile),
        );
      return { id, lanes: lanes.filter(({ before, rows }) => before || rows?.length) };
    });
    return { ...tile, names: this.#names, activities: this.#activities, tracks };
  }

  get #spans() {
    const all = () => [...this.#events.values()].flatMap(({ lanes }) => lanes.flat());
    return (this.#spansById ??= new Map(all().map((span) => [`${span.track}-${span.index}`, span])));
  }

  /** @param {Span} span */
  #row({ track, index, name, start, ps }) {
    const [text, kind, activity] = this.reply.names[name];
    const times = { start_ns: roundTime(start), duration_ns: ps / 1000 };
    return { id: `${track}-${index}`, track, name: text, kind, activity, ...times };
  }

  /** @param {Params} params As for the view `events`. */
  search(params) {
    const matches = this.#matches(params);
    const labels = new Map(this.timeline.hosts.map(({ name, label }) => [name, label]));
    const kept = [...this.#tracks.values()].filter(
      ({ derived, host, process, name }) =>
        (params.derived || !derived) &&
        `${labels.get(host)} ${host} ${process} ${name}`.toLowerCase().includes(String(params.track_filter ?? '')),
    );
    const hits = kept
      .flatMap(({ id }) => this.#events.get(id)?.lanes.flat() ?? [])
      .filter(({ name, start }) => matches[name] && start < Number(params.end_ns ?? Infinity))
      .sort((a, b) => a.start - b.start);
    if (params.sort === '-start_ns') hits.reverse();
    const offset = Number(params.offset ?? 0);
    return {
      total: hits.length,
      total_ns: hits.reduce((sum, { ps }) => sum + ps, 0) / 1000,
      rows: hits.slice(offset, offset + Number(params.limit)).map((span) => this.#row(span)),
    };
  }

  /**
   * Returns what the excerpt knows of an event, in the shape of the view `event`, or null.
   * @param {string} id
   */
  event(id) {
    const span = this.#spans.get(id);
    const track = span && this.#tracks.get(span.track);
    if (!track) return null;
    const lane = this.#events.get(track.id)?.lanes[span.lane] ?? [];
    const [previous, next] = [-1, 1].map((step) => lane[lane.indexOf(span) + step]);
    return {
      ...this.#row(span),
      host: track.host,
      process: track.process,
      track_name: track.name,
      lane: span.lane,
      previous: previous && this.#row(previous).id,
      next: next && this.#row(next).id,
      chain: [],
      links: [],
      launched: [],
      is_brief: true,
    };
  }
}
