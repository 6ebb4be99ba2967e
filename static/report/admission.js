// admission.js - decides which states of the pages a report can show, and takes away the links to all others.

/** @import { State } from '../base/types.js' */
/** @import { ReportSource } from './source.js' */
import { parseQuery, parseRange, splitList } from '../base/query.js';
import { SELECTION_KEYS } from '../base/selection.js';
import { ROOFLINE_FILTERS, SESSION } from './source.js';

/** A page sends these parameters to the server, so a state may have only the values that an answer was asked with. */
const ASKED_KEYS = [
  ...SELECTION_KEYS,
  ...['clocks', 'power_zone', 'step_marker', 'input_marker', 'chip', 'peak', 'roof'],
  ...['within', 'scope', 'cause', 'only', 'module', 'stage', 'memory_space', 'point', 'at_ns', 'since_ns'],
];

/** @param {State} state @param {string[]} keys */
const without = (state, keys) => Object.fromEntries(Object.entries(state).filter(([key]) => !keys.includes(key)));

export class Admission {
  #source;
  #asked;

  /** @param {ReportSource} source */
  constructor(source) {
    this.#source = source;
    const parameters = source.answers.all.flatMap((answer) => Object.entries(answer.parameters));
    this.#asked = new Set(parameters.map(([key, value]) => `${key}=${value}`));
  }

  /**
   * Returns a state as the report can show it, or else null.
   * @param {State} next @param {State} now
   */
  admit(next, now) {
    const { pages, parameters } = this.#source.description;
    const view = next.view ?? 'overview';
    if (next.session !== SESSION || !pages.includes(view)) return null;
    // Every answer has the parameters that the report was made with, so a link need not repeat them.
    const implied = Object.keys(parameters).filter((key) => next[key] === parameters[key]);
    // A finding about memory names a moment in `alive`, and here leads to the allocator's peak instead.
    const state = without(next, ['origin', 'alive', ...implied]);
    if (view === 'timeline') return this.#admitToTimeline(state, now);
    const free = view === 'roofline' ? ROOFLINE_FILTERS : [];
    const isAsked = (/** @type {string} */ key) =>
      !state[key] || free.includes(key) || this.#asked.has(`${key}=${state[key]}`);
    const asksForOpInPlan = view === 'memory_viewer' && state.op;
    return ASKED_KEYS.every(isAsked) && !asksForOpInPlan ? state : null;
  }

  /** @param {State} state @param {State} now */
  #admitToTimeline(state, now) {
    const { excerpt } = this.#source;
    if (!excerpt || state.op || state.path || state.query) return null;
    const { step, start_ns: start, end_ns: end, bucket_ns: bucket } = excerpt.reply;
    const [from, to] = step
      ? [Math.max(start, step.start_ns), Math.min(end, step.start_ns + step.duration_ns)]
      : [start, end];
    // A link to a neighbouring step touches this one, by no more than the rounding of its times.
    const mark = state.mark !== now.mark && parseRange(...splitList(state.mark));
    const zoom = now.view && now.view !== 'timeline' && parseRange(state.from_ns, state.to_ns);
    const isElsewhere = mark
      ? mark.end_ns <= from + 1 || mark.start_ns >= to - 1
      : zoom && (zoom.end_ns <= start || zoom.start_ns >= end);
    const drawn = excerpt.timeline.hosts.filter(({ shown }) => shown);
    const named = state.host ? [state.host] : splitList(state.hosts);
    const isOtherHost = named.length > 0 && !drawn.some(({ id, name }) => named.includes(id) || named.includes(name));
    if (isElsewhere || isOtherHost || (state.event && !excerpt.event(state.event))) return null;
    if (state.q && state.q !== now.q && now.view && now.view !== 'timeline') {
      const { total } = excerpt.search({ q: state.q, match: state.match, derived: 1, limit: 0 });
      if (bucket || !total) return null;
    }
    return without(state, ASKED_KEYS);
  }

  /**
   * A link that cannot be followed becomes plain text if it is a name, and is hidden if it is an
   * action, since its text would then promise something.
   */
  watchLinks() {
    /** @param {Element} link */
    const check = (link) => {
      if (link.closest('nav')) return;
      const now = parseQuery(location.search);
      if (this.admit(parseQuery(link.getAttribute('href') ?? ''), now)) return;
      link.removeAttribute('href');
      link.classList.add('not-in-report');
      const isAction = link.closest('.button, .links, .actions, .notice, .toolbar') || link.textContent?.endsWith('→');
      link.toggleAttribute('hidden', Boolean(isAction));
    };
    new MutationObserver((changes) => {
      for (const { target } of changes)
        if (target instanceof Element) target.querySelectorAll('a[href^="?"]').forEach(check);
    }).observe(document.body, { childList: true, subtree: true });
  }
}
