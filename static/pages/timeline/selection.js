// selection.js - keeps the selected event or area, and the details panel, in step with the URL.

/** @import { Params, State } from '../../base/types.js' */
/** @import { EventDetails } from '../../widgets/types.js' */
/** @import { Stage } from './stage.js' */
import { getJson } from '../../base/api.js';
import { parseRange, roundTime, splitList } from '../../base/query.js';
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

export class Selection {
  /**
   * The event to scroll into view once it has loaded, and how to zoom to it.
   * @type {{id?: string, zoom: Zoom}}
   */
  #wanted;
  /** @type {Promise<void>} */ #shown = Promise.resolve();
  #stage;
  #scope;

  /** @param {Stage} stage @param {Params} scope @param {State} state */
  constructor(stage, scope, state) {
    this.#stage = stage;
    this.#scope = scope;
    this.#wanted = { id: state.y ? undefined : state.event, zoom: state.from_ns ? 'keep' : 'fit' };
    if (stage.timeline.event_count > MANY_EVENTS) stage.canvas.addEventListener('pointermove', this.#warmUpLinks);
  }

  /**
   * Requests an event as soon as a click is likely. The server builds its index of links on the first such request,
   * which is slow for a large capture.
   */
  #warmUpLinks = () => {
    const { hovered, timeline, canvas } = this.#stage;
    if (!hovered || timeline.tracks.find(({ id }) => id === hovered.track)?.derived) return;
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
    this.#wanted = { id, zoom: 'follow' };
    if (id === currentState().event) return this.apply(currentState());
    updateState({ event: id }, { replace });
    return this.#shown;
  }

  /** @param {State} state */
  apply(state) {
    const stage = this.#stage;
    const range = parseRange(state.start_ns, state.end_ns);
    const area = (stage.area = range && { ...range, tracks: state.tracks ? splitList(state.tracks) : null });
    const { event: id } = state;
    if (stage.selected?.id !== id) stage.selected = null;
    stage.redraw();
    if (id)
      this.#shown = openPanel(
        (signal) => this.#loadEvent(id, signal),
        () => updateState({ event: null }),
      );
    else if (area)
      this.#shown = openPanel(
        (signal) => areaDetails(stage, area, this.#scope, (each) => this.goTo(each), signal),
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

  fit() {
    if (this.range) this.#stage.frame(this.range.start_ns, this.range.end_ns, 0.1);
    if (this.#stage.selected) this.#stage.revealLane(this.#stage.selected.track, this.#stage.selected.lane);
  }

  toggleMark() {
    const text = this.range && `${roundTime(this.range.start_ns)},${roundTime(this.range.end_ns)}`;
    const mark = text === currentState().mark ? null : text;
    recordState({ mark });
    this.#stage.mark = mark ? this.range : null;
    this.#stage.redraw();
  }

  /** @param {string} id @param {AbortSignal} signal */
  async #loadEvent(id, signal) {
    const { session, version } = this.#scope;
    const event = /** @type {EventDetails} */ (
      await getJson('event', { session, version, id, ...ceilingParams() }, signal)
    );
    const stage = this.#stage;
    stage.selected = event;
    if (this.#wanted.id === id) this.#scrollIntoView(event, this.#wanted.zoom);
    else stage.scrollClearOfPanel(event.track, event.lane);
    this.#wanted = { zoom: 'keep' };
    // The zoom is recorded, or a reload would zoom to the event.
    if (!currentState().from_ns) stage.moved();
    stage.redraw();
    const asArea = {
      start_ns: roundTime(event.start_ns),
      end_ns: roundTime(event.start_ns + event.duration_ns),
      tracks: null,
      event: null,
    };
    const hasStreams = stage.timeline.tracks.some(({ role }) => role === 'stream');
    // A range on the host may end long before the work that it launched. So only steps and ranges on a device get a
    // link to their ops.
    const onDevice = stage.timeline.tracks.some((track) => track.id === event.track && track.device);
    const isPhase = event.kind === 'step' || (onDevice && ['span', 'annotation', 'module'].includes(event.kind));
    const within = pageUrl({ ...asArea, view: hasStreams ? 'kernels' : 'op_profile' });
    const actions = [
      isPhase &&
        event.duration_ns > 0 &&
        h(
          'a',
          { class: 'button', href: within, tip: 'Those that ran during it' },
          hasStreams ? 'Its kernels' : 'Its ops',
        ),
      button('Zoom to it', () => this.fit(), { tip: 'F' }),
      event.duration_ns > 0 &&
        button('Select its range', () => updateState(asArea), { tip: 'To analyse everything that ran during it' }),
    ];
    return eventDetails(event, (each) => this.goTo(each), actions);
  }

  /** @param {EventDetails} event @param {Zoom} zoom */
  #scrollIntoView({ track, lane, start_ns: start, duration_ns: length }, zoom) {
    const stage = this.#stage;
    const { view } = stage;
    stage.revealLane(track, lane);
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
