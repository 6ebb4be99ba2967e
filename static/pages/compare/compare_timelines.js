// compare_timelines.js - the Timelines page: the baseline's timeline above this session's, lined up at the start of a
// step in each.
// URL state: baseline, at and baseline_at (indexes of steps), from_ns and to_ns (relative to the steps' starts),
// and y, fold, unfold and pin, with "baseline_" in front for the upper timeline.

/** @import { Page, Params, State, Timeline } from '../../base/types.js' */
/** @import { Comparison, Run, RunStep } from './types.js' */
import { getJson } from '../../base/api.js';
import { parseQuery, parseRange, queryString, roundTime } from '../../base/query.js';
import { navigate, pageUrl, recordState, updateState } from '../../base/url.js';
import { button, fill, h, heading, notice } from '../../widgets/dom.js';
import { duration, shorten } from '../../widgets/format.js';
import { clamp } from '../../widgets/math.js';
import { installKeys } from '../timeline/keys.js';
import { Pointer } from '../timeline/pointer.js';
import { LABELS_PX, Stage } from '../timeline/stage.js';
import { Viewport } from '../timeline/viewport.js';
import { zoomButtons } from '../timeline/zoom_buttons.js';
import { baselinePicker, compareParams, getOrRefusal, listSessions, toolbar } from './controls.js';
import { BASELINE, sessionScope, TIMELINE_PARTS } from './sides.js';

const MARGIN = 0.04;

/** A viewport that may go past the session's ends, so that two timelines stay lined up there. */
class OpenViewport extends Viewport {
  /** The duration of the longer session. */
  reach = this.duration;

  /** @override @param {number} from @param {number} to @param {boolean} eased */
  show(from, to, eased = false) {
    this.target = { from, to };
    if (!eased) Object.assign(this, this.target);
  }

  /** @override @param {number} factor @param {number} x */
  zoom(factor, x) {
    const { from, to } = this.target;
    const span = clamp((to - from) * factor, this.leastSpan, 2 * this.reach);
    const start = from + (x / this.width) * (to - from - span);
    this.show(start, start + span, true);
  }
}

/** @typedef {{prefix: string, scope: State, timeline: Timeline, steps: RunStep[], place: number, name: string}} Side */

/** @param {string} prefix @param {Run} run @param {State} state @param {AbortSignal} signal @returns {Promise<Side>} */
async function loadSide(prefix, run, state, signal) {
  const scope = parseQuery(pageUrl(sessionScope(prefix, run.repeats[0])));
  const timeline = await getJson('timeline', { session: scope.session, hosts: 'auto' }, signal);
  const steps = run.steps.rows;
  const distance = (/** @type {RunStep} */ step) =>
    step.status === 'kept' ? Math.abs(step.duration_ns - run.median_ns) : Infinity;
  const typical = steps.reduce((best, step, at) => (distance(step) < distance(steps[best]) ? at : best), 0);
  const chosen = Number(state[`${prefix}at`]);
  return { prefix, scope, timeline, steps, place: steps[chosen] ? chosen : typical, name: run.name };
}

/**
 * Returns the chosen step. A capture without steps counts as one step.
 * @param {Side} side
 */
function stepOf({ steps, place, timeline: { focus } }) {
  return steps[place] ?? { start_ns: focus.start_ns, duration_ns: focus.end_ns - focus.start_ns };
}

/** @param {Side} side */
function sideBar({ prefix, steps, place, name }) {
  const options = steps.map(({ name: step, duration_ns: length, status }, at) =>
    h(
      'option',
      { value: at, selected: at === place },
      `${shorten(step, 40)} · ${duration(length)}${status === 'kept' ? '' : ` · ${status}`}`,
    ),
  );
  const select = h('select', { 'aria-label': prefix ? 'Step of the baseline' : 'Step' }, options);
  select.onchange = () => updateState({ [`${prefix}at`]: select.value, from_ns: null, to_ns: null });
  const title = heading(prefix ? 'Baseline' : 'This run', 'At first, the kept step that is nearest to the median.');
  return h('div', { class: 'toolbar side' }, title, h('b', { class: 'cut' }, name), steps.length > 0 && select);
}

/** @param {Side[]} sides @param {State} state @param {AbortSignal} signal */
function linkStages(sides, state, signal) {
  const stages = sides.map(({ timeline, scope }) => new Stage(timeline, scope, signal));
  const starts = sides.map((side) => stepOf(side).start_ns);
  const reach = Math.max(...sides.map(({ timeline }) => timeline.duration_ns));
  /**
   * Shows a range on both stages. Times are relative to the start of each stage's step.
   * @param {number} from @param {number} to @param {boolean} eased
   */
  const show = (from, to, eased) => {
    const shift = clamp((from + to) / 2, -reach, reach) - (from + to) / 2;
    stages.forEach((stage, at) => {
      stage.view.show(from + shift + starts[at], to + shift + starts[at], eased);
      stage.redraw();
    });
  };
  stages.forEach((stage, at) => {
    const { prefix, scope } = sides[at];
    stage.view = Object.assign(new OpenViewport(stage.timeline.duration_ns), { reach });
    stage.record = (/** @type {Params} */ changes) => {
      recordState(
        Object.fromEntries(TIMELINE_PARTS.filter((key) => key in changes).map((key) => [prefix + key, changes[key]])),
      );
      if (!('from_ns' in changes)) return;
      const { from, to } = stage.view.target;
      show(from - starts[at], to - starts[at], stage.view.from !== from || stage.view.to !== to);
      recordState({ from_ns: roundTime(from - starts[at]), to_ns: roundTime(to - starts[at]) });
    };
    stage.select = ({ event, start_ns: start, end_ns: end }) => {
      stage.area = null;
      if (event) navigate(queryString({ ...scope, view: 'timeline', event }));
      else if (start != null) stage.show(Number(start), Number(end), true);
    };
  });
  const longest = Math.max(1, ...sides.map((side) => stepOf(side).duration_ns));
  const whole = { start_ns: -MARGIN * longest, end_ns: (1 + MARGIN) * longest };
  const start = () => {
    stages.forEach((stage, at) => {
      const own = Object.fromEntries(TIMELINE_PARTS.map((key) => [key, state[sides[at].prefix + key]]));
      stage.restore({ ...own, mark: `${starts[at]},${starts[at] + stepOf(sides[at]).duration_ns}` });
    });
    const range = parseRange(state.from_ns, state.to_ns) ?? whole;
    show(range.start_ns, range.end_ns, false);
  };
  const reset = () => stages[0].show(starts[0] + whole.start_ns, starts[0] + whole.end_ns, true);
  return { stages, start, reset };
}

/** @param {Page} page */
export async function render({ root, signal, state }) {
  // A bare number is a step's index, as `at` takes it, and not the id of a selected step.
  const indexed = [BASELINE, ''].filter((prefix) => /^\d+$/.test(state[`${prefix}step`] ?? ''));
  if (indexed.length > 0) {
    const changes = indexed.flatMap((prefix) => [
      [`${prefix}at`, state[`${prefix}step`]],
      [`${prefix}step`, null],
    ]);
    return updateState(Object.fromEntries(changes), { replace: true });
  }
  const sessions = listSessions(signal);
  if (!state.baseline) {
    const how = 'Choose a baseline above to see its timeline over this one, lined up at a step.';
    return fill(root, toolbar(baselinePicker(await sessions)), notice('No baseline is chosen', h('p', {}, how)));
  }
  const params = { ...compareParams(), repeats: null, baseline_repeats: null, limit: 0 };
  /** @type {Comparison & {refusal?: HTMLElement}} */
  const comparison = await getOrRefusal('compare', params, signal);
  if (comparison.refusal) return fill(root, toolbar(baselinePicker(await sessions)), comparison.refusal);
  const sides = await Promise.all([
    loadSide(BASELINE, comparison.baseline, state, signal),
    loadSide('', comparison.run, state, signal),
  ]);
  const picker = baselinePicker(await sessions, comparison);
  const { stages, start, reset } = linkStages(sides, state, signal);
  const [upper] = stages;
  const bar = toolbar(
    picker,
    h('small', { class: 'tally cut' }, 'Drag to zoom in; W, A, S and D move both. A click opens an event.'),
    zoomButtons(upper),
    button('Reset', reset, { class: 'quiet', tip: 'Show the two steps (0)' }),
  );
  root.style.setProperty('--labels', `${LABELS_PX}px`);
  fill(
    root,
    bar,
    stages.flatMap((stage, at) => [sideBar(sides[at]), stage.element]),
  );
  const pointers = stages.map((stage) => new Pointer(stage));
  const either = {
    get x() {
      return pointers[0].x ?? pointers[1].x;
    },
  };
  installKeys(upper, either, { 0: reset }, signal);
  start();
}
