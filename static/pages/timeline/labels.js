// labels.js - the names of the tracks, with their fold and pin buttons. Only visible labels are in the DOM.

/** @import { Row } from './layout.js' */
/** @import { Stage } from './stage.js' */
import { h, icon } from '../../widgets/dom.js';
import { duration, plural, shorten } from '../../widgets/format.js';
import { hostLabel } from '../../widgets/host_labels.js';
import { cutAtStart } from '../../widgets/values.js';
import { canFold, LANE_PX, RULER_PX } from './layout.js';

/** @param {Row} row */
function describe({ item: { track, title, detail, host } }) {
  if (host) return `${title}\n${plural(host.devices.length, 'device')}. The row shows how busy the host is.`;
  if (!track) return `${title}\n${detail}`.trim();
  const busy = track.busy_ns ? `, busy for ${duration(track.busy_ns)}` : '';
  const origin = track.derived ? '\nDerived from the other tracks; it is not in the file.' : '';
  const events = plural(track.event_count, track.role === 'counter' ? 'sample' : 'event');
  return `${title}\n${hostLabel(track.host)} · ${track.process}\n${events}${busy}${origin}`;
}

export class Labels {
  #corner = h('div', { class: 'corner' });
  element = h('div', { class: 'labels' }, this.#corner);
  /** @type {Map<Row, HTMLElement>} */ #drawn = new Map();
  #stage;

  /** @param {Stage} stage */
  constructor(stage) {
    this.#stage = stage;
  }

  /** @param {Row[]} rows */
  draw(rows) {
    const stage = this.#stage;
    const focused = this.element.contains(document.activeElement) && document.activeElement?.getAttribute('data-key');
    const span = `${duration(stage.view.span)} in view`;
    if (this.#corner.textContent !== span) this.#corner.textContent = span;
    for (const [row, element] of this.#drawn) {
      if (rows.includes(row)) continue;
      element.remove();
      this.#drawn.delete(row);
    }
    /** @type {Element} */
    let previous = this.#corner;
    for (const row of rows) {
      const element = this.#drawn.get(row) ?? this.#label(row);
      if (!element.isConnected) previous.after(element);
      this.#drawn.set(row, element);
      // The name of a tall track stays visible while its lanes scroll past.
      const top = stage.rowTop(row);
      const lift = Math.max(0, Math.min((row.pinned ? RULER_PX : stage.scrollEdge) - top, row.height - LANE_PX - 3));
      const height = Math.max(0, Math.min(row.height, row.pinned ? stage.scrollEdge - top : Infinity) - lift);
      element.style.top = `${top + lift}px`;
      element.style.height = `${height}px`;
      element.hidden = height === 0;
      previous = element;
    }
    if (focused && !this.element.contains(document.activeElement)) {
      /** @type {HTMLElement | null} */ (this.element.querySelector(`[data-key="${CSS.escape(focused)}"]`))?.focus({
        preventScroll: true,
      });
    }
  }

  /** @param {Row} row */
  #label(row) {
    const { item, open, pinned, depth } = row;
    const foldable = canFold(row);
    const { track } = item;
    const host = pinned && track && this.#stage.list.namesHosts ? hostLabel(track.host) : '';
    const detail = pinned && track ? track.process : item.detail;
    // The host has an element of its own, so that a long title cannot push it out of sight.
    const rank = host && host !== item.title && h('small', { class: 'rank' }, cutAtStart(host));
    const title = h('span', { class: 'cut' }, shorten(item.title, 200), detail && h('small', {}, `  ${detail}`));
    const content = [h('span', { class: 'twisty' }, foldable && icon(open ? 'down' : 'right')), title, rank];
    const fold = {
      'aria-expanded': String(open),
      'data-key': `fold${item.key}`,
      onclick: () => this.#stage.fold(item, open),
    };
    const name = h(foldable ? 'button' : 'span', { class: 'name', tip: describe(row), ...(foldable && fold) }, content);
    const isPinned = this.#stage.choices.pins.has(item.key);
    const pinLabel = isPinned ? 'Unpin' : 'Pin to the top';
    const onclick = () => this.#stage.pin(item.key, !isPinned);
    const pin =
      (track || item.host) &&
      h(
        'button',
        { class: 'pinner', tip: pinLabel, 'aria-label': pinLabel, 'data-key': `pin${item.key}`, onclick },
        icon('pin'),
      );
    const classes = ['label', item.kind, pinned && 'pinned', item.track?.derived && 'derived']
      .filter(Boolean)
      .join(' ');
    return h(
      'div',
      { class: classes, 'data-track': item.track?.id, style: { 'padding-left': `${6 + depth * 10}px` } },
      name,
      pin,
    );
  }
}
