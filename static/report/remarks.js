// remarks.js - the line above each page of a report, which says what the report covers and what it leaves out.

/** @import { Answer } from './answers.js' */
/** @import { ReportSource } from './source.js' */
import { byId, fill, h } from '../widgets/dom.js';
import { count, duration, plural, shorten } from '../widgets/format.js';

/** @param {ReportSource} source */
function timelineSentences({ excerpt }) {
  if (!excerpt) return [];
  const {
    step,
    bucket_ns: bucket,
    omitted_count: omitted,
    is_part: isPart,
    start_ns: start,
    end_ns: end,
  } = excerpt.reply;
  const { hosts } = excerpt.timeline;
  const drawn = hosts.filter(({ shown }) => shown).length;
  const part = isPart ? `a crowded ${duration(end - start)} of` : step ? '' : 'all';
  return [
    step
      ? `The timeline holds ${part} one typical step, “${shorten(step.name, 60)}”, of ${duration(step.duration_ns)}.`
      : `No steps were found, so the timeline holds ${part} the time that is analysed.`,
    drawn < hosts.length && `It holds ${count(drawn)} of ${plural(hosts.length, 'host')}.`,
    bucket > 0 &&
      `Events that start within ${duration(bucket)} of each other are drawn as one, and cannot be searched.`,
    omitted > 0 && `${plural(omitted, 'event is', 'events are')} left out, on the last tracks and the deepest lanes.`,
  ];
}

/** @param {Answer} answer @param {number} [rowCount] Of the whole table, of which the answer was already a page. */
const cutSentences = ({ view, cuts, has_shortened_texts: isShortened }, rowCount) => [
  ...cuts.map(({ list, kept, total }) => {
    const items = list === 'rows' || list === 'children' ? `rows of “${view}”` : list.replaceAll('_', ' ');
    const all = list === 'rows' ? Math.max(total, rowCount ?? 0) : total;
    return `It holds ${count(kept)} of ${count(all)} ${items}; totals cover all.`;
  }),
  isShortened && 'Long texts are shortened.',
];

export class Remarks {
  #line = h('p', { id: 'report-remarks', role: 'note' });
  /** @type {Set<string | false>} */ #sentences = new Set();
  #source;

  /** @param {ReportSource} source */
  constructor(source) {
    this.#source = source;
    byId('view').before(this.#line);
  }

  /** @param {string} view The page that opens. */
  show(view) {
    const { parameters, notes, pages } = this.#source.description;
    const given = Object.entries(parameters).map(([key, value]) => `${key}=${shorten(value, 80)}`);
    const trackList = view === 'timeline' && this.#source.answers.find('timeline');
    this.#sentences = new Set([
      given.length > 0 && `It was made with ${given.join(' ')}.`,
      ...(view === pages[0] ? notes : []),
      ...(trackList ? [...timelineSentences(this.#source), ...cutSentences(trackList)] : []),
      view === 'memory_profile' && 'The curve gets no finer when it is zoomed.',
    ]);
    this.#draw();
  }

  /** @param {Answer} answer One that the current page has been given. @param {{total?: number}} reply */
  noteCuts(answer, reply) {
    for (const sentence of cutSentences(answer, reply.total)) this.#sentences.add(sentence);
    this.#draw();
  }

  #draw() {
    const tip =
      'This file holds the main figures of each page, and the details of the first rows. Paths are cut down to file ' +
      'names. Open the capture in Ridgeline for the rest.';
    const title = h(
      'span',
      { tip, tabindex: 0 },
      `A report by Ridgeline ${this.#source.description.ridgeline_version}.`,
    );
    fill(this.#line, title, ' ', [...this.#sentences].filter(Boolean).join(' '));
  }
}
