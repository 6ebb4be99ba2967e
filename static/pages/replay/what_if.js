// what_if.js - the What if page: sliders that make work faster, and the step that a replay then predicts.
// URL state: the parameters of the view what_if, and group, which says what the costliest work is listed by.

/** @import { Page, State } from '../../base/types.js' */
/** @import { Child } from '../../widgets/dom.js' */
/** @import { CriticalPath, PathRow, WhatIf } from './types.js' */
import { getJson, isAbort, messageOf, signalFactory } from '../../base/api.js';
import { ceilingParams, currentState, scopeParams, stateParams, updateState } from '../../base/url.js';
import { colorDot } from '../../widgets/colors.js';
import { OP_LIMIT } from '../../widgets/columns.js';
import { button, card, fill, h, heading, notes, notice, segmented, stat, symbolButton } from '../../widgets/dom.js';
import { duration, percent, plural, shorten, units } from '../../widgets/format.js';
import { dropdown } from '../../widgets/select.js';
import { Table } from '../../widgets/table.js';
import { figure } from '../../widgets/values.js';
import { factorText, nearestStop, parseFactors, STOPS, withFactor } from './factors.js';
import { kindBar, kindLegend, KINDS, pathColumns, pathName } from './kinds.js';

const CHANGE_KEYS = ['faster', 'faster_row', 'faster_kind', 'stragglers', 'syncs', 'ops_at', 'on_chip'];
const LISTED_ROWS = 8;

/** @type {[string, string][]} */
const GROUPS = [
  ['name', 'Name'],
  ['op', 'Op'],
  ['category', 'Category'],
  ['scope', 'Scope'],
];

/** @type {{key: string, label: string, options: [string, string, string?][]}[]} */
const SWITCHES = [
  {
    key: 'stragglers',
    label: 'Stragglers',
    options: [
      ['keep', 'As measured'],
      ['remove', 'None', 'No host or device spends longer on any work than the median one.'],
      ['spread', 'Spread', 'All that do some work spend their mean time on it.'],
    ],
  },
  {
    key: 'syncs',
    label: 'Synchronisations',
    options: [
      ['keep', 'As measured'],
      ['remove', 'None', 'No thread waits for a device’s results.'],
    ],
  },
  {
    key: 'ops_at',
    label: 'Ops',
    options: [
      ['measured', 'As measured'],
      ['roofline', 'At their roofline', 'Each op whose cost is known takes the least time that its ceilings allow.'],
    ],
  },
];

/** A list of sliders for one parameter. A slider stays in place while the URL changes, so that a drag goes on. */
class Sliders {
  element = h('div', { class: 'sliders' });
  /** @type {Map<string, {row: HTMLElement, input: HTMLInputElement, output: HTMLElement}>} */
  #sliders = new Map();

  /**
   * @param {string} key @param {string[]} listed What always has a slider.
   * @param {(what: string) => {name: string, label: Child[]}} describe
   */
  constructor(key, listed, describe) {
    this.key = key;
    this.listed = listed;
    this.describe = describe;
  }

  /** @param {State} state */
  show(state) {
    const factors = parseFactors(state[this.key]);
    const wanted = new Set([...this.listed, ...factors.keys()]);
    for (const [what, { row }] of this.#sliders) {
      if (wanted.has(what)) continue;
      row.remove();
      this.#sliders.delete(what);
    }
    for (const what of wanted) {
      const { input, output } = this.#sliders.get(what) ?? this.#add(what);
      const factor = factors.get(what) ?? 1;
      input.value = String(nearestStop(factor));
      input.setAttribute('aria-valuetext', factorText(factor));
      output.textContent = factorText(factor);
      output.classList.toggle('changed', factor !== 1);
    }
  }

  /** @param {string} what */
  #add(what) {
    const { name, label } = this.describe(what);
    const isListed = this.listed.includes(what);
    const input = h('input', { type: 'range', min: 0, max: STOPS.length - 1, 'aria-label': shorten(name, 200) });
    /** @param {number | null} factor @param {boolean} replace */
    const set = (factor, replace) =>
      updateState({ [this.key]: withFactor(currentState()[this.key], what, factor) }, { replace });
    // One drag is one entry in the history.
    let isDragged = false;
    input.oninput = () => {
      const factor = STOPS[Number(input.value)];
      set(isListed && factor === 1 ? null : factor, isDragged);
      isDragged = true;
    };
    input.onchange = () => (isDragged = false);
    const output = h('span', { class: 'factor' });
    const remove = isListed ? h('span') : symbolButton('×', 'Remove this change', () => set(null, false));
    const row = h('div', { class: 'slider' }, h('span', { class: 'what' }, label), input, output, remove);
    this.element.append(row);
    this.#sliders.set(what, { row, input, output });
    return { input, output };
  }
}

function kindSliders() {
  const changeable = KINDS.filter(({ key }) => key !== 'unexplained');
  return new Sliders(
    'faster_kind',
    changeable.map(({ key }) => key),
    (what) => {
      const { label = what, color, tip } = KINDS.find(({ key }) => key === what) ?? {};
      return { name: label, label: [colorDot(color), h('span', { tip }, label)] };
    },
  );
}

/** @param {PathRow[]} rows */
function rowSliders(rows) {
  const listed = rows.flatMap(({ id }) => id ?? []).slice(0, LISTED_ROWS);
  return new Sliders('faster_row', listed, (id) => {
    const row = rows.find((each) => each.id === id);
    return row ? { name: row.name, label: pathName(row) } : { name: id, label: [`Row ${id}`] };
  });
}

function nameForm() {
  const label = 'Part of the name of an op, kernel, scope or function';
  const input = h('input', { type: 'search', placeholder: label, 'aria-label': label });
  const form = h('form', { class: 'add-name' }, input, h('button', { type: 'submit' }, 'Add'));
  form.onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) updateState({ faster: withFactor(currentState().faster, input.value.trim(), 2) });
    input.value = '';
  };
  return form;
}

/** @param {State} state @param {{key: string, name: string}[]} chips */
function switches(state, chips) {
  /** @type {[string, string][]} */
  const options = chips.map(({ key, name }) => [key, name]);
  const tip = 'Each op whose cost is known reaches the same share of this chip’s ceilings as it did of its own.';
  return [
    ...SWITCHES.flatMap(({ key, label, options: choices }) => [
      h('span', {}, label),
      segmented(label, choices, state[key] ?? choices[0][0], (value) =>
        updateState({ [key]: value === choices[0][0] ? null : value }),
      ),
    ]),
    h('span', { tip }, 'On another chip'),
    dropdown('On another chip', [['', 'As measured'], ...options], state.on_chip ?? '', (value) =>
      updateState({ on_chip: value }),
    ),
  ];
}

/** @param {WhatIf} reply @param {CriticalPath} path */
function predictionView(reply, path) {
  const { measured_ns: measured, predicted_ns: predicted, gain_ns: gain, gain_share: share, refusal } = reply;
  const what = reply.step_count ? 'step' : 'time';
  const longest = Math.max(measured, predicted ?? 0);
  const measuredKinds = path.kinds.map((row) => ({ ...row, on_path_ns: (row.share ?? 0) * measured }));
  /** @param {string} label @param {number} length @param {PathRow[]} kinds */
  const bar = (label, length, kinds) => [
    h('span', {}, label),
    h('div', { style: { width: `${(100 * length) / longest}%` } }, kindBar(kinds)),
  ];
  return [
    h(
      'div',
      { class: 'stats' },
      stat(
        `Predicted ${what}`,
        'The mean step of a replay with the changes.',
        figure(predicted, units.time, refusal ?? undefined),
        gain !== null &&
          share !== null &&
          (gain === 0
            ? 'no change'
            : `${duration(Math.abs(gain))} (${percent(Math.abs(share))}) ${gain > 0 ? 'shorter' : 'longer'}`),
      ),
      stat(
        `Measured ${what}`,
        'The mean step in the capture.',
        figure(measured, units.time),
        reply.step_count > 0 && `over ${plural(reply.step_count, 'step')}`,
      ),
      stat(
        'Unchanged replay',
        'The replay without any change. It leaves out waits whose cause is unknown, so its error shows how much is not understood.',
        figure(reply.replayed_ns, units.time),
        `${percent(reply.error)} off`,
      ),
    ),
    predicted !== null &&
      h('div', { class: 'bars' }, bar('Measured', measured, measuredKinds), bar('Predicted', predicted, reply.kinds)),
    predicted !== null && kindLegend(reply.kinds),
    ...notes([...(refusal ? [refusal] : []), ...reply.notes]),
  ];
}

/** @param {WhatIf} reply */
const pathView = ({ path: rows }) =>
  rows.length > 0 &&
  new Table({
    name: 'predicted path',
    columns: pathColumns('Name', 'Its self time on the path, in a mean step.'),
    rows,
    sort: '-on_path_ns',
    maxRows: 10,
    small: true,
    tools: [heading('The critical path after the changes', 'What to make faster next.')],
  }).element;

/** @param {Page} page */
export async function render({ root, state, signal, watch }) {
  const { group = 'name' } = state;
  /** @type {[CriticalPath, {chips?: {key: string, name: string}[]}]} */
  const [path, { chips = [] }] = await Promise.all([
    getJson('critical_path', { ...scopeParams(), group, only: 'all', limit: OP_LIMIT }, signal),
    getJson('ceilings', scopeParams(), signal),
  ]);
  if (path.unavailable) return fill(root, notice('Nothing to replay', h('p', {}, path.unavailable)));
  const byKind = kindSliders();
  const byRow = rowSliders(path.rows);
  const byName = new Sliders('faster', [], (name) => ({ name, label: [h('span', { class: 'cut' }, `“${name}”`)] }));
  const [prediction, after, others] = [card(), card(), h('div', { class: 'switches' })];
  prediction.classList.add('prediction');
  const reset = button('Reset all', () => updateState(Object.fromEntries(CHANGE_KEYS.map((key) => [key, null]))));
  const controls = h(
    'div',
    { class: 'changes' },
    card(heading('Kinds of work', 'Drag a slider to make all work of a kind faster.'), byKind.element, others, reset),
    card(
      heading('The costliest work on the critical path', 'Drag a slider to make that work faster.'),
      segmented('Group by', GROUPS, group, (value) => updateState({ group: value })),
      byRow.element,
      byName.element,
      nameForm(),
    ),
  );
  fill(root, h('div', { class: 'cards' }, prediction, controls, after));
  const nextSignal = signalFactory(signal);
  await watch(CHANGE_KEYS, async (now) => {
    for (const sliders of [byKind, byRow, byName]) sliders.show(now);
    const focused = [...others.querySelectorAll('button, select')].indexOf(
      /** @type {Element} */ (document.activeElement),
    );
    fill(others, switches(now, chips));
    /** @type {HTMLElement | undefined} */ (others.querySelectorAll('button, select')[focused])?.focus();
    reset.disabled = !CHANGE_KEYS.some((key) => now[key]);
    try {
      const params = { ...scopeParams(), ...ceilingParams(), ...stateParams(CHANGE_KEYS) };
      const reply = /** @type {WhatIf} */ (await getJson('what_if', params, nextSignal()));
      fill(prediction, predictionView(reply, path));
      fill(after, pathView(reply));
      after.hidden = reply.path.length === 0;
    } catch (error) {
      if (isAbort(error)) return;
      fill(prediction, notes([messageOf(error)]));
      after.hidden = true;
    }
  });
}
