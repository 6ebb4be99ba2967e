// later.js - figures that need the dependency graph, and so join a page after it has been drawn.

/** @import { Page, Params } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { CriticalPath, Gain, Gains, PathRow } from './types.js' */
import { getJson, isAbort, messageOf } from '../../base/api.js';
import { embedded } from '../../base/embedded.js';
import { parseQuery } from '../../base/query.js';
import { ceilingParams, goTo, scopeParams } from '../../base/url.js';
import { ROW_LIMIT, timeColumn } from '../../widgets/columns.js';
import { button, fill, h } from '../../widgets/dom.js';
import { duration, percent } from '../../widgets/format.js';
import { SLACK_TIP } from './kinds.js';

/** The graph of a session with fewer events is built at once, so the page counts as ready only with its figures. */
const MOST_AWAITED_EVENTS = 200_000;
/** The whole graph of a session with more events takes seconds of a core, so no page builds it unasked. */
const MOST_UNASKED_EVENTS = 4_000_000;
const TOO_LARGE = 'This capture is large. Select a step or a range of time to get this figure.';
/** A smaller share of a step is no gain. */
const LEAST_GAIN = 0.001;

/** The graph covers whole hosts, whatever devices and tracks are selected. @returns {Params} */
export const graphScope = () => ({ ...scopeParams(), device: null, tracks: null });

/**
 * Fetches a view and passes its reply, or else why there is none, to `show`.
 * @param {Pick<Page, 'signal' | 'timeline'>} page @param {string} view @param {Params} params
 * @param {(reply: any, failure?: string) => void} show
 */
async function loadLater({ signal, timeline }, view, params, show) {
  const events = (await timeline().catch(() => null))?.event_count ?? Infinity;
  if (!embedded && events > MOST_UNASKED_EVENTS && !params.step && !params.start_ns && !params.end_ns)
    return show(null, TOO_LARGE);
  const shown = getJson(view, params, signal).then(show, (error) => isAbort(error) || show(null, messageOf(error)));
  if (embedded || events < MOST_AWAITED_EVENTS) await shown;
}

/** The columns that a table of ops or kernels takes from the critical path. */
export class PathColumns {
  /** @type {Map<string | null, PathRow> | null} */
  #rows = null;

  /**
   * @param {string} group As in the view critical_path.
   * @param {(row: any) => (string | undefined)[] | null} idsOf The ids whose figures add up to a row's, or null if none do.
   */
  constructor(group, idsOf = (row) => [row.id]) {
    this.group = group;
    /** @param {unknown} row */
    const partsOf = (row) => (this.#rows && idsOf(row)?.flatMap((id) => this.#rows?.get(id ?? '') ?? [])) ?? null;
    const missing = 'The critical path is still being found.';
    /** @type {Column<unknown>[]} */
    this.columns = [
      {
        ...timeColumn('on_path_ns', 'On path', 'Its self time on the critical path. Only that time delays the steps.'),
        value: (/** @type {unknown} */ row) => partsOf(row)?.reduce((sum, part) => sum + part.on_path_ns, 0),
      },
      {
        ...timeColumn('slack_ns', 'Slack', SLACK_TIP),
        value: (/** @type {unknown} */ row) => {
          const least = partsOf(row)?.reduce((before, part) => Math.min(before, part.slack_ns ?? Infinity), Infinity);
          return least === Infinity ? null : least;
        },
      },
    ].map((column) => ({ ...column, width: 76, comesLater: true, missing }));
  }

  /** @param {Pick<Page, 'signal' | 'timeline'>} page @param {{refresh: () => void}} table */
  load(page, table) {
    const params = { ...graphScope(), group: this.group, only: 'all', limit: ROW_LIMIT };
    return loadLater(page, 'critical_path', params, (/** @type {CriticalPath | null} */ path, failure) => {
      const problem = failure ?? path?.unavailable;
      if (path && !problem) this.#rows = new Map(path.rows.map((row) => [row.id, row]));
      for (const column of this.columns)
        column.missing = problem ?? 'It did no work of its own in the steps, or holds only a part of an op’s runs.';
      table.refresh();
    });
  }
}

/**
 * Adds the columns of the critical path after the column of shares.
 * @template T @param {Column<T>[]} columns @param {PathColumns | null} path
 */
export const withPath = (columns, path) =>
  columns.flatMap((column) => (path && column.key === 'share' ? [column, ...path.columns] : [column]));

/**
 * Whether the path's figures hold for the rows of a table. They are for whole rows on all devices, in all phases.
 * @param {Params} params The table's request.
 */
export const fitsPath = ({ device, tracks, within, scope, side, phase }) =>
  !device && !tracks && !phase && !within && !scope && side !== 'host';

/** @param {Gain} gain @param {Gains} baseline */
function gainSentence({ change, what_if: query, reason, gain_ns: gain, gain_share: share }, baseline) {
  if (gain === null || share === null) return change && h('span', { tip: reason }, 'No gain can be predicted.');
  const whole = baseline.step_count ? 'a step' : 'the run';
  const result =
    share < LEAST_GAIN
      ? `${whole} is no shorter`
      : [`${whole} is `, h('b', {}, `${duration(gain)} (${percent(share)})`), ' shorter'];
  const tip = [
    `Without the change, the replay is ${percent(baseline.error)} off the measured time.`,
    ...baseline.notes,
  ];
  return [
    h('span', { tip: tip.join('\n') }, `Predicted: if ${change}, `, result, '. '),
    query && !embedded && button('Try it', () => goTo({ view: 'what_if', ...parseQuery(query) }), { class: 'quiet' }),
  ];
}

/**
 * Writes each finding's predicted gain into the element for its code.
 * @param {Pick<Page, 'signal' | 'timeline'>} page @param {Map<string, HTMLElement>} slots
 */
export async function showGains(page, slots) {
  // A replay covers all phases, so its gains are not those of the findings on one phase.
  if (slots.size === 0 || scopeParams().phase) return;
  for (const slot of slots.values()) fill(slot, 'Predicting the gain…');
  await loadLater(
    page,
    'gains',
    { ...scopeParams(), ...ceilingParams() },
    (/** @type {Gains | null} */ gains, failure) => {
      for (const [code, slot] of slots) {
        const gain = gains?.rows.find((row) => row.code === code);
        const other = embedded ? 'This report holds no predicted gain.' : 'No gain can be predicted.';
        const none = failure === TOO_LARGE ? 'Select a step or a range to predict the gain.' : other;
        fill(slot, gains ? gain && gainSentence(gain, gains) : h('span', { tip: failure }, none));
      }
    },
  );
}
