// source.js - answers the pages' requests from a report's answers. It chooses among rows and among answers, and computes
// no figure. This module does not use the DOM.

/** @import { Params, Timeline } from '../base/types.js' */
/** @import { Answer, Answers } from './answers.js' */
import { Excerpt } from './excerpt.js';

/** A report has one session, so its addresses need no real id. */
export const SESSION = 'report';

/** @typedef {{name: string, ridgeline_version: string, pages: string[], parameters: Record<string, string>, notes: string[]}} Description */

export const NOT_HELD = 'This report does not hold that. Open the capture in Ridgeline to see it.';

/** The parameters of the roofline that only choose among its rows. */
export const ROOFLINE_FILTERS = ['kind', 'category', 'bound', 'within'];

/** @param {any} row @param {Params} params */
const passesRooflineFilters = (row, { kind, category, bound, within }) =>
  (!kind || row.kind === kind) &&
  (!category || row.category === category) &&
  (!bound || (row.bound ?? 'unknown') === bound) &&
  (!within || row.id === within || row.op_id === within);

export class ReportSource {
  /** The side that the views of ops take by default. */
  #side;

  /** @param {Answers} answers */
  constructor(answers) {
    this.answers = answers;
    /** @type {Description} */
    this.description = answers.reply('report');
    /** @type {Timeline} A comparison has no session, but the top bar asks for one. */
    this.timeline = { hosts: [], diagnostics: [], ...answers.reply('timeline'), name: this.description.name };
    const events = answers.reply('excerpt');
    this.excerpt = events ? new Excerpt(events, this.timeline) : null;
    this.#side = answers.reply('ops', { group: 'category' })?.side;
  }

  /**
   * Returns the reply to a request, and the answer that it came from if there is one.
   * @param {string} view @param {Params} params @returns {{reply: any, answer?: Answer}}
   */
  answer(view, params) {
    const answer = this.#find(view, params);
    if (!answer) return { reply: this.#make(view, params) ?? { error: { code: 'not_in_report', message: NOT_HELD } } };
    const reply = JSON.parse(answer.text);
    if (view === 'roofline' && ROOFLINE_FILTERS.some((key) => params[key])) {
      reply.rows = reply.rows.filter((/** @type {unknown} */ row) => passesRooflineFilters(row, params));
      reply.total = reply.rows.length;
    }
    return { reply, answer };
  }

  /** @param {string} view @param {Params} asked */
  #find(view, asked) {
    const params = { ...asked, side: asked.side === this.#side ? null : asked.side };
    switch (view) {
      case 'timeline':
        return undefined;
      case 'op':
        return this.#findCard(params);
      case 'roofline':
        return this.answers.find(view, { only: asked.only });
      case 'compare':
        return this.answers.find(view, { group: asked.group ?? 'op' });
      case 'runs':
        return this.answers.find(view);
      default:
        return this.answers.find(view, params);
    }
  }

  /**
   * A card that is asked for a part of an op's runs gets the card of all its runs, which says nothing of a part.
   * @param {Params} params
   */
  #findCard({ id, op: name, program_id: programId, side }) {
    if (id) return this.answers.find('op', { id, side });
    // The cards of whole ops come before those of the roofline's rows, which may hold only some runs.
    return this.answers.all.find(({ view, parameters, text }) => {
      const card = view === 'op' && (parameters.side ?? null) === (side ?? null) && JSON.parse(text);
      return card.name === name && card.id === parameters.id && (!programId || card.program_id === programId);
    });
  }

  /** @param {string} view @param {Params} params */
  #make(view, params) {
    switch (view) {
      case 'timeline':
        return this.excerpt?.timeline ?? this.timeline;
      case 'sessions':
        return { sessions: [] };
      case 'tile':
        return this.excerpt?.tile(params);
      case 'events':
        return this.excerpt?.search(params);
      case 'event':
        return this.excerpt?.event(String(params.id));
      case 'hlo':
        // A buffer's details are shown without the text of its instruction.
        return {};
      default:
        return null;
    }
  }
}
