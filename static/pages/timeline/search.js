// search.js - searches the tracks that the filter keeps, at any time, and steps through the hits in order.

/** @import { Params, Rows, State } from '../../base/types.js' */
/** @import { EventRow } from '../../widgets/types.js' */
/** @import { Stage } from './stage.js' */
import { getJson, isAbort, messageOf, signalFactory } from '../../base/api.js';
import { queryString } from '../../base/query.js';
import { debounced, whileBusy } from '../../base/ready.js';
import { currentState, recordState } from '../../base/url.js';
import { h, symbolButton } from '../../widgets/dom.js';
import { count, duration, plural } from '../../widgets/format.js';

const PAGE = 50;

/**
 * Returns the parameters that match names. Spaces around a typed text are slips, but an exact name may have them.
 * @param {State} state
 */
function nameParams({ q = '', match }) {
  const text = match === 'exact' ? q : q.trim();
  return { q: text, match: text && match === 'exact' ? match : null };
}

export class Search {
  input = h('input', { type: 'search', placeholder: 'Search events   /', 'aria-label': 'Search events' });
  #status = h('span', { class: 'hits cut', role: 'status' });
  /** Searches again after a pause in typing, unless the text and the filter are as they were. */
  refresh = debounced(150, () => this.#start());
  /** The parameters of the current search, or null if that failed. @type {Params | null} */ #params = {};
  /** @type {Map<number, EventRow>} */ #hits = new Map();
  /** @type {Promise<unknown>} */ #queue = Promise.resolve();
  #total = 0;
  #totalNs = 0;
  #position = -1;
  #derived = false;
  #stage;
  #scope;
  #select;
  #nextSignal;
  #signal;

  /** @param {Stage} stage @param {Params} scope @param {(id: string) => unknown} select @param {AbortSignal} signal */
  constructor(stage, scope, select, signal) {
    this.#stage = stage;
    this.#scope = scope;
    this.#select = select;
    this.#nextSignal = signalFactory(signal);
    this.#signal = this.#nextSignal();
    signal.addEventListener('abort', this.refresh.cancel);
    this.input.oninput = () => {
      recordState({ q: this.input.value, match: null });
      this.refresh();
    };
    this.input.onkeydown = (event) => {
      if (event.key !== 'Enter') return;
      event.preventDefault();
      // W, A, S and D need the focus to leave the field.
      stage.element.focus({ preventScroll: true });
      this.step(event.shiftKey ? -1 : 1);
    };
    const arrows = [
      symbolButton('‹', 'Previous hit (Shift+Enter)', () => this.step(-1)),
      symbolButton('›', 'Next hit (Enter)', () => this.step(1)),
    ];
    this.elements = [this.input, h('span', { class: 'actions' }, arrows), this.#status];
  }

  /** @param {State} state */
  show(state) {
    this.input.value = state.q ?? '';
    return this.#start();
  }

  /**
   * Selects the next or previous hit. Calls are queued, so that fast presses of Enter are handled in order.
   * @param {1 | -1} direction
   */
  step(direction) {
    this.refresh.flush();
    if (!this.#params) this.#start();
    const signal = this.#signal;
    return this.#enqueue(async () => {
      if (this.#total === 0 || signal.aborted) return;
      const from = this.#position >= 0 ? this.#position : await this.#startingPoint(direction);
      this.#position = (from + direction + this.#total) % this.#total;
      if (!this.#hits.has(this.#position)) await this.#loadAround(this.#position);
      this.#report();
      const hit = this.#hits.get(this.#position);
      if (hit) await this.#select(hit.id);
    });
  }

  /** @param {() => Promise<void>} work */
  #enqueue(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return whileBusy(() => done);
  }

  async #start() {
    const names = nameParams(currentState());
    const params = names.q ? { ...this.#stage.drawnScope(this.#scope), ...names } : {};
    if (this.#params && queryString(params) === queryString(this.#params)) return;
    this.#params = params;
    const signal = (this.#signal = this.#nextSignal());
    this.#stage.query = queryString(names);
    this.#stage.redraw();
    this.#hits.clear();
    this.#total = 0;
    this.#position = -1;
    this.#status.textContent = names.q && 'Searching…';
    if (!names.q) return;
    await this.#enqueue(async () => {
      // Derived tracks repeat the file's events, so they are counted only when nothing else matches.
      signal.throwIfAborted();
      this.#derived = false;
      let reply = await this.#events({ limit: PAGE });
      this.#derived = reply.total === 0;
      if (this.#derived) reply = await this.#events({ limit: PAGE });
      this.#total = reply.total;
      this.#totalNs = reply.total_ns;
      reply.rows.forEach((row, position) => this.#hits.set(position, row));
      this.#report();
    }).catch((error) => {
      if (isAbort(error) || signal.aborted) return;
      this.#params = null;
      this.#status.textContent = `The search failed; Enter tries again. ${messageOf(error)}`;
    });
  }

  /** @param {Params} params @returns {Promise<Rows<EventRow> & {total_ns: number}>} */
  #events(params) {
    return getJson('events', { ...this.#params, derived: this.#derived ? 1 : null, ...params }, this.#signal);
  }

  /**
   * Returns the position to step from, so that the first step forwards finds a hit at the view's left edge, and the
   * first step backwards finds one at its right edge.
   * @param {1 | -1} direction
   */
  async #startingPoint(direction) {
    const { view, timeline } = this.#stage;
    const edge = direction > 0 ? view.from : view.to;
    const atEnd = edge <= timeline.focus.start_ns || edge >= timeline.focus.end_ns;
    const earlier = atEnd ? 0 : (await this.#events({ end_ns: edge.toFixed(3), limit: 1 })).total;
    return direction > 0 ? earlier - 1 : earlier;
  }

  /**
   * Loads the page of hits around a position. Hits in the second half are requested in reverse order, so that the
   * server skips fewer.
   * @param {number} position
   */
  async #loadAround(position) {
    const backwards = position > this.#total / 2;
    const flip = (/** @type {number} */ at) => (backwards ? this.#total - 1 - at : at);
    const offset = Math.floor(flip(position) / PAGE) * PAGE;
    const { rows } = await this.#events({ offset, limit: PAGE, sort: backwards ? '-start_ns' : null });
    rows.forEach((row, at) => this.#hits.set(flip(offset + at), row));
  }

  #report() {
    const place = this.#position >= 0 ? `${count(this.#position + 1)} of ` : '';
    const exactly = this.#params?.match ? ' of exactly this name' : '';
    const where = this.#stage.choices.filter.text.trim() && ' on the filtered tracks';
    this.#status.textContent = this.#total
      ? `${place}${plural(this.#total, 'hit')}${exactly}${where} · ${duration(this.#totalNs)} in all`
      : `No hits${exactly}${where}`;
  }
}
