// selection.js - keeps the selected event or area, and the details panel, in step with the URL.

/** @import { Params, Range, State } from '../../base/types.js' */
/** @import { EventDetails } from '../../widgets/types.js' */
/** @import { Stage } from './stage.js' */
import { getJson } from '../../base/api.js';
import { embedded } from '../../base/embedded.js';
import { roundTime, splitList } from '../../base/query.js';
import { whileBusy } from '../../base/ready.js';
import { hostOfId } from '../../base/selection.js';
import { ceilingParams, currentState, pageUrl, recordState, updateState } from '../../base/url.js';
import { button, h } from '../../widgets/dom.js';
import { eventDetails } from '../../widgets/event_details.js';
import { closePanel, openPanel } from '../../widgets/panel.js';
import { areaDetails } from './area.js';
import { NO_AREA } from './pointer.js';

/**
 * How to zoom to an event: leave the zoom, fit the event, or move just enough to show it.
 * @typedef {'keep' | 'fit' | 'follow'} Zoom
 */

const LEAST_EVENT_PX = 3;
const MANY_EVENTS = 5_000_000;

/**
 * Builds the link to the work of a step, or of a range on a device. Any other range on the host gets none, because it
 * may end long before the work that it launched.
 * @param {Stage} stage @param {EventDetails} event @param {Range} range
 */
function workLink({ list }, event, range) {
  const track = list.byId.get(event.track);
  const isPhase = event.kind === 'step' || (track?.device && ['span', 'annotation', 'module'].includes(event.kind));
  if (!track || !(event.step || (isPhase && event.duration_ns > 0))) return null;
  const hasStreams = list.byHost.get(track.host)?.some(({ role }) => role === 'stream');
  const isDevice = list.hostsById.get(hostOfId(track.id))?.devices.includes(track.process);
  const device = isDevice ? { device: track.process } : {};
  const place = track.role === 'stream' ? { tracks: track.id } : { host: track.host, ...device };
  const part = event.step ? { step: event.step, ...device } : { ...range, ...place };
  const href = pageUrl({ ...NO_AREA, ...part, view: hasStreams ? 'kernels' : 'op_profile' });
  const tip = event.step ? 'Those that the step launched' : 'Those that ran during it';
  return h('a', { class: 'button', href, tip }, hasStreams ? 'Its kernels' : 'Its ops');
}

export class Selection {
  /**
   * The event to scroll into view once it has loaded, how to zoom to it, and whether it undoes a fold or a filter that
   * hides it. Only a link to an event and a move by the user have one: a reload or Back shows the view as it was left.
   * @type {{id: string, zoom: Zoom, overrides: boolean} | null}
   */
  #wanted = null;
  /** The host of a fleet that was unfolded only to show the event before this one. @type {string | null} */
  #openedHost = null;
  /** @type {Promise<void>} */ #shown = Promise.resolve();
  #stage;
  #scope;

  /** @param {Stage} stage @param {Params} scope @param {State} state */
  constructor(stage, scope, state) {
    this.#stage = stage;
    this.#scope = scope;
    if (state.event && !(state.y && state.from_ns))
      this.#wanted = { id: state.event, zoom: state.from_ns ? 'keep' : 'fit', overrides: false };
    if (!stage.timeline.folded && stage.timeline.event_count > MANY_EVENTS)
      stage.canvas.addEventListener('pointermove', this.#warmUpLinks);
  }

  /**
   * Requests an event as soon as a click is likely. The server builds its index of links on the first such request,
   * which is slow for a large capture.
   */
  #warmUpLinks = () => {
    const { hovered, list, canvas } = this.#stage;
    if (!hovered || list.byId.get(hovered.track)?.derived) return;
    canvas.removeEventListener('pointermove', this.#warmUpLinks);
    const { session, version } = this.#scope;
    // A click will report errors.
    getJson('event', { session, version, id: `${hovered.track}-0` }).catch(() => {});
  };

  /**
   * Selects an event and scrolls it into view.
   * @param {string | null | undefined} id @param {boolean} replace
   */
  goTo(id, replace = false) {
    if (!id) return;
    this.#stage.recordView();
    this.#wanted = { id, zoom: 'follow', overrides: true };
    if (id === currentState().event) return this.apply(currentState());
    updateState({ event: id }, { replace });
    return this.#shown;
  }

  /** @param {State} state */
  apply(state) {
    const stage = this.#stage;
    const tracks = state.tracks ? splitList(state.tracks) : null;
    const hasArea = Boolean(state.start_ns || state.end_ns || state.step || tracks);
    // The time of a step, and of tracks without a range, is not known until the area's table has arrived.
    const end = Number(state.end_ns ?? (state.start_ns ? stage.timeline.duration_ns : 0));
    stage.area = hasArea ? { start_ns: Number(state.start_ns ?? 0), end_ns: end, tracks } : null;
    const { event: id } = state;
    if (stage.selected?.id !== id) stage.selected = null;
    stage.redraw();
    if (id)
      this.#shown = openPanel(
        (signal) => this.#loadEvent(id, signal),
        () => updateState({ event: null }),
      );
    else if (hasArea)
      this.#shown = openPanel(
        (signal) => this.#loadArea(signal),
        () => updateState(NO_AREA),
      );
    else closePanel();
    return this.#shown;
  }

  /** The time range of the selected event, or else of the selected area. */
  get range() {
    const { selected, area } = this.#stage;
    return selected ? { start_ns: selected.start_ns, end_ns: selected.start_ns + selected.duration_ns } : area;
  }

  /** Zooms to the selection, once it has loaded, and scrolls to it. */
  fit() {
    return whileBusy(async () => {
      await this.#shown;
      const { range } = this;
      const { selected } = this.#stage;
      if (range) this.#stage.frame(range.start_ns, range.end_ns, 0.1);
      if (selected) await this.#stage.revealLane(selected.track, selected.lane);
    });
  }

  toggleMark() {
    const text = this.range && `${roundTime(this.range.start_ns)},${roundTime(this.range.end_ns)}`;
    const mark = text === currentState().mark ? null : text;
    recordState({ mark });
    this.#stage.mark = mark ? this.range : null;
    this.#stage.redraw();
  }

  /** @param {AbortSignal} signal */
  async #loadArea(signal) {
    const stage = this.#stage;
    // An area may lie on hosts that are folded, and only their tracks tell which of the area's are derived.
    await stage.openHostsOf(stage.area?.tracks ?? []);
    signal.throwIfAborted();
    const details = await areaDetails(stage, (id) => this.goTo(id), signal);
    if (stage.area?.end_ns === 0) Object.assign(stage.area, details.window);
    stage.redraw();
    return details;
  }

  /** @param {string} id @param {AbortSignal} signal */
  async #loadEvent(id, signal) {
    const { session, version } = this.#scope;
    const event = /** @type {EventDetails} */ (
      await getJson('event', { session, version, id, ...ceilingParams() }, signal)
    );
    const stage = this.#stage;
    stage.selected = event;
    const wanted = this.#wanted;
    this.#wanted = null;
    await stage.openHostsOf([event.track]);
    signal.throwIfAborted();
    if (wanted?.id === id) {
      await this.#scrollIntoView(event, wanted);
      stage.recordView();
    }
    stage.redraw();
    const range = { start_ns: roundTime(event.start_ns), end_ns: roundTime(event.start_ns + event.duration_ns) };
    const actions = [
      workLink(stage, event, range),
      button('Zoom to it', () => this.fit(), { tip: 'F' }),
      !embedded &&
        event.duration_ns > 0 &&
        button('Select its range', () => updateState({ ...NO_AREA, ...range, event: null }), {
          tip: 'To analyse everything that ran during it',
        }),
    ];
    return eventDetails(event, (each) => this.goTo(each), actions);
  }

  /** @param {EventDetails} event @param {{zoom: Zoom, overrides: boolean}} how */
  async #scrollIntoView({ track, lane, start_ns: start, duration_ns: length }, { zoom, overrides }) {
    const stage = this.#stage;
    const { view, choices, list } = stage;
    const host = hostOfId(track);
    // Stepping through the hits of a search would otherwise leave a whole fleet unfolded.
    if (list.hasHostRows && host !== this.#openedHost) {
      if (this.#openedHost) stage.foldHost(this.#openedHost);
      this.#openedHost = overrides && !choices.folds.has(host) ? host : null;
    }
    await stage.revealLane(track, lane, overrides);
    if (zoom === 'keep') return;
    if (zoom === 'fit') stage.frame(start, start + length, 1);
    else if (length > 0 && view.x(start + length) - view.x(start) < LEAST_EVENT_PX)
      stage.frame(start, start + length, 12);
    else if (start + length <= view.from || start >= view.to) {
      const half = Math.max(view.span, length * 1.2) / 2;
      stage.show(start + length / 2 - half, start + length / 2 + half);
    }
  }
}
