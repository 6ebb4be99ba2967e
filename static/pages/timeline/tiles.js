// tiles.js - fetches and caches tiles. While a tile is loading, a coarser or finer tile is drawn in its place.
//
// A frame asks for the tiles that it draws, between begin() and end(). Only tiles that the latest frame lacked are
// requested, so no queue of stale requests builds up during a zoom.

/** @import { Timeline } from '../../base/types.js' */
/** @import { Tile, TileLane, TileTrack } from './types.js' */
/** @import { Viewport } from './viewport.js' */
import { getJson, isAbort } from '../../base/api.js';
import { parseQuery } from '../../base/query.js';
import { coveringTiles } from './tile_grid.js';

const MOST_REQUESTS = 4;
const MOST_REQUESTS_IN_MOTION = 2;
const TRACKS_PER_REQUEST = 64;
const CACHE_LIMIT_NUMBERS = 12e6;
const RETRY_MS = 3000;

/**
 * The names in a reply, with their colours once they have been drawn.
 * @typedef {{names: string[], activities: string[], colors?: Uint32Array, palette?: object}} Names
 */
/**
 * One band of one track in one tile.
 * @typedef {{names: Names, lanes: Map<number, TileLane>, track?: TileTrack}} TileCell
 */
/**
 * A cell, the time that its tile covers (start to end), and the part to draw (from, to).
 * @typedef {{cell: TileCell, start: number, end: number, from: number, to: number}} TilePiece
 */
/**
 * `q` is the query string of a search, or empty for all events.
 * @typedef {{level: number, index: number, band: number, q: string, tracks: Set<string>}} TileRequest
 */
/** @typedef {{cells: Map<string, TileCell>, asked: Set<string>, size: number, usedAt: number}} CacheEntry */

/** @param {Omit<TileRequest, 'tracks'>} address */
const keyOf = ({ level, index, band, q }) => `${level}/${index}/${band}/${q}`;

/**
 * Decodes the event indexes of a lane in place. The server sends each index as a difference from the previous one.
 * @param {number[]} rows
 */
function decodeIndexes(rows) {
  for (let at = 7; at < rows.length; at += 6) rows[at] += rows[at - 6];
}

export class TileCache {
  /** @type {Map<string, CacheEntry>} */ #entries = new Map();
  /** @type {Map<string, TileRequest>} */ #needed = new Map();
  /** @type {Map<string, TileRequest>} */ #prefetches = new Map();
  #requests = 0;
  #size = 0;
  #frame = 0;
  #failed = false;
  #timeline;
  #session;
  #signal;
  #listener;

  /**
   * @param {Timeline} timeline @param {string} session @param {AbortSignal} signal
   * @param {{arrived: () => void, failed: (error: unknown) => void}} listener
   */
  constructor(timeline, session, signal, listener) {
    this.#timeline = timeline;
    this.#session = session;
    this.#signal = signal;
    this.#listener = listener;
  }

  begin() {
    this.#frame++;
    this.#needed.clear();
    this.#prefetches.clear();
  }

  /**
   * Sends the requests for missing tiles. Returns true if the frame was complete, or if requests are paused after an
   * error.
   * @param {boolean} moving
   */
  end(moving) {
    if (this.#failed) return true;
    const complete = this.#needed.size === 0;
    const most = moving ? MOST_REQUESTS_IN_MOTION : complete ? 1 : MOST_REQUESTS;
    for (const want of (complete && !moving ? this.#prefetches : this.#needed).values()) {
      const { asked } = this.#entry(want);
      const tracks = [...want.tracks].filter((track) => !asked.has(track));
      while (tracks.length > 0 && this.#requests < most) this.#request(want, tracks.splice(0, TRACKS_PER_REQUEST));
    }
    return complete;
  }

  /**
   * Returns the cached parts of a track that cover the view, left to right, and notes which tiles are missing.
   * @param {string} track @param {number} band @param {string} q @param {Viewport} view
   */
  pieces(track, band, q, view) {
    const { level, first, last } = coveringTiles(view, this.#timeline.max_level);
    /** @type {TilePiece[]} */
    const pieces = [];
    for (let index = first; index <= last; index++) {
      const address = { level, index, band, q };
      if (this.#cell(address, track)) this.#add(pieces, address, address, track);
      else {
        // A zoom passes through levels too quickly to show each, so only even levels are requested until the zoom ends.
        const wanted =
          view.zooming && level % 2 === 1 ? { ...address, level: level - 1, index: Math.floor(index / 2) } : address;
        if (!this.#cell(wanted, track)) this.#queueRequest(this.#needed, wanted, track);
        this.#addFallback(pieces, address, track);
      }
    }
    return pieces;
  }

  /**
   * Notes the tiles that a pan or a zoom out would need. They are fetched only when no visible tile is missing.
   * @param {string} track @param {number} band @param {Viewport} view
   */
  prefetch(track, band, view) {
    const { level, first, last } = coveringTiles(view, this.#timeline.max_level);
    const coarser = Math.max(0, level - 3);
    const above = (/** @type {number} */ index) => [coarser, Math.floor(index / 2 ** (level - coarser))];
    for (const [atLevel, index] of [above(first), above(last), [level, first - 1], [level, last + 1], [0, 0]]) {
      const address = { level: atLevel, index, band, q: '' };
      if (index >= 0 && index < 2 ** atLevel && !this.#cell(address, track))
        this.#queueRequest(this.#prefetches, address, track);
    }
  }

  /** @param {Omit<TileRequest, 'tracks'>} address @param {string} track */
  #cell(address, track) {
    const slot = this.#entries.get(keyOf(address));
    if (slot) slot.usedAt = this.#frame;
    return slot?.cells.get(track);
  }

  /**
   * @param {TilePiece[]} pieces @param {Omit<TileRequest, 'tracks'>} source @param {Omit<TileRequest, 'tracks'>} part
   * @param {string} track
   */
  #add(pieces, source, part, track) {
    const cell = this.#cell(source, track);
    if (!cell) return false;
    /** @param {{level: number, index: number}} tile @param {number} step */
    const edge = ({ level, index }, step) => ((index + step) / 2 ** level) * (this.#timeline.duration_ns || 1);
    pieces.push({ cell, start: edge(source, 0), end: edge(source, 1), from: edge(part, 0), to: edge(part, 1) });
    return true;
  }

  /**
   * Fills each half of a missing tile from the next finer tile, or else from the nearest coarser tile.
   * @param {TilePiece[]} pieces @param {Omit<TileRequest, 'tracks'>} address @param {string} track
   */
  #addFallback(pieces, address, track) {
    for (const side of [0, 1]) {
      const half = { ...address, level: address.level + 1, index: address.index * 2 + side };
      const source = { ...half };
      while (source.level >= 0 && !this.#add(pieces, source, half, track)) {
        source.level--;
        source.index = Math.floor(source.index / 2);
      }
    }
  }

  /** @param {Map<string, TileRequest>} wants @param {Omit<TileRequest, 'tracks'>} address @param {string} track */
  #queueRequest(wants, address, track) {
    const key = keyOf(address);
    wants.get(key)?.tracks.add(track) ?? wants.set(key, { ...address, tracks: new Set([track]) });
  }

  /** @param {TileRequest} want */
  #entry(want) {
    const slot = this.#entries.get(keyOf(want)) ?? { cells: new Map(), asked: new Set(), size: 0, usedAt: this.#frame };
    this.#entries.set(keyOf(want), slot);
    return slot;
  }

  /** @param {TileRequest} want @param {string[]} tracks */
  async #request(want, tracks) {
    const { level, index, band, q } = want;
    const slot = this.#entry(want);
    const params = {
      session: this.#session,
      version: this.#timeline.version,
      level,
      index,
      band: band || null,
      ...parseQuery(q),
    };
    for (const track of tracks) slot.asked.add(track);
    this.#requests++;
    try {
      const tile = await getJson('tile', { ...params, tracks: tracks.join(',') }, this.#signal);
      if (this.#entries.get(keyOf(want)) === slot) this.#store(slot, tracks, tile);
    } catch (error) {
      if (isAbort(error)) return;
      for (const track of tracks) slot.asked.delete(track);
      this.#pause(error);
    }
    this.#requests--;
    this.#listener.arrived();
  }

  /**
   * Stops requests for a while after an error. The first frame after the pause tries again.
   * @param {unknown} error
   */
  #pause(error) {
    if (this.#failed) return;
    this.#failed = true;
    this.#listener.failed(error);
    setTimeout(() => (this.#failed = false), RETRY_MS);
  }

  /** @param {CacheEntry} slot @param {string[]} tracks @param {Tile} tile */
  #store(slot, tracks, tile) {
    const names = { names: tile.names, activities: tile.activities };
    let size = tile.names.reduce((sum, name) => sum + name.length / 8, tracks.length * 32);
    for (const track of tracks) slot.cells.set(track, { names, lanes: new Map() });
    for (const track of tile.tracks) {
      const lanes = track.lanes ?? [];
      for (const { rows = [] } of lanes) {
        decodeIndexes(rows);
        size += rows.length + 16;
      }
      size += track.samples?.length ?? 0;
      slot.cells.set(track.id, { names, lanes: new Map(lanes.map((lane) => [lane.lane, lane])), track });
    }
    slot.size += size;
    this.#size += size;
    if (this.#size > CACHE_LIMIT_NUMBERS) this.#evict();
  }

  #evict() {
    for (const [key, slot] of [...this.#entries].sort(([, a], [, b]) => a.usedAt - b.usedAt)) {
      if (this.#size < CACHE_LIMIT_NUMBERS * 0.75 || slot.usedAt === this.#frame) break;
      this.#size -= slot.size;
      this.#entries.delete(key);
    }
  }
}
