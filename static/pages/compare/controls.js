// controls.js - the URL parameters and toolbar controls that the comparison pages share.

/** @import { Catalog, Params, Session } from '../../base/types.js' */
/** @import { Child } from '../../widgets/dom.js' */
import { getJson } from '../../base/api.js';
import { queryString } from '../../base/query.js';
import {
  ceilingParams,
  currentState,
  markerParams,
  navigate,
  scopeParams,
  stateParams,
  updateState,
} from '../../base/url.js';
import { pageSwitch } from '../../shell/tabs.js';
import { button, fill, h, popup } from '../../widgets/dom.js';
import { dropdown } from '../../widgets/select.js';

/** @type {[key: string, title: string, hint: string][]} */
const SETTINGS = [
  ['warmup', 'Warm-up steps', '10'],
  ['target_steps', 'Target steps', ''],
  ['tokens_per_step', 'Tokens per step', ''],
  ['samples_per_step', 'Samples per step', ''],
  ['price_per_hour', 'Price per hour', ''],
  ['watts', 'Watts', ''],
  ['prefill', 'Word that names a prefill', 'prefill'],
  ['decode', 'Word that names a decode', 'decode'],
  ['prefill_tokens', 'Tokens per prefill', ''],
  ['decode_tokens', 'Tokens per decode', ''],
];
const SETTING_KEYS = SETTINGS.map(([key]) => key);
const SCOPE_KEYS = ['host', 'device', 'start_ns', 'end_ns'];
const BASELINE_KEYS = ['baseline', 'baseline_repeats', ...SCOPE_KEYS.map((key) => `baseline_${key}`)];
const LISTED_SESSIONS = 300;

export const settingParams = () => ({ ...ceilingParams(), ...markerParams(), ...stateParams(SETTING_KEYS) });
export const runParams = () => ({ ...scopeParams(), ...settingParams(), ...stateParams(['repeats']) });
export const compareParams = () => ({ ...runParams(), ...stateParams([...BASELINE_KEYS, 'fail_above']) });

/** @param {string | undefined} text */
export const splitSessions = (text) => (text ? text.split(';') : []);

/**
 * Fetches the sessions that have times, newest first. XLA dumps are left out.
 * @param {AbortSignal} signal
 */
export async function listSessions(signal) {
  const { sessions } = /** @type {Catalog} */ (await getJson('sessions', {}, signal));
  return sessions.filter(({ files }) => files[0].format !== 'hlo');
}

/** @param {...(Child | Child[])} tools */
export const toolbar = (...tools) =>
  h(
    'div',
    { class: 'toolbar' },
    pageSwitch(stateParams([...BASELINE_KEYS, ...SETTING_KEYS, 'repeats', 'sessions', 'fail_above'])),
    ...tools,
  );

function swapRuns() {
  const state = currentState();
  /** @type {Params} */
  const swapped = { session: state.baseline, baseline: state.session };
  for (const key of ['repeats', ...SCOPE_KEYS])
    Object.assign(swapped, { [key]: state[`baseline_${key}`], [`baseline_${key}`]: state[key] });
  navigate(queryString({ view: state.view, ...settingParams(), ...swapped }));
}

/** @param {Session[]} sessions */
export function baselinePicker(sessions) {
  const { baseline, session } = currentState();
  const others = sessions.filter(({ id }) => id !== session || id === baseline);
  const isListed = others.some(({ id }) => id === baseline);
  const select = h(
    'select',
    { 'aria-label': 'Baseline', class: 'baseline' },
    h('option', { value: '' }, others.length > 0 ? 'No baseline' : 'There is no other session'),
    baseline && !isListed && h('option', { value: baseline, selected: true }, baseline),
    others.map(({ id, name }) => h('option', { value: id, selected: id === baseline }, name)),
  );
  const cleared = Object.fromEntries([...BASELINE_KEYS, 'baseline_step', 'from_ns', 'to_ns'].map((key) => [key, null]));
  select.onchange = () => updateState({ ...cleared, baseline: select.value });
  const swap = baseline && button('Swap', swapRuns, { class: 'quiet', tip: 'Make this session the baseline' });
  return [h('span', { class: 'note' }, 'Against'), select, swap];
}

/** Builds the menu for the regression gate, which works like `ridgeline compare --fail-above`. */
export function gatePicker() {
  const { fail_above: chosen = '' } = currentState();
  const limits = [...new Set(['', '1%', '2%', '5%', '10%', chosen])];
  return dropdown(
    'Gate',
    limits.map((limit) => [limit, limit ? `Fail above ${limit}` : 'No gate']),
    chosen,
    (limit) => updateState({ fail_above: limit }),
  );
}

/** @param {() => void} apply @param {...(Child | Child[])} body */
function form(apply, ...body) {
  const element = h('form', { class: 'compare-form' }, ...body, h('button', { type: 'submit' }, 'Apply'));
  element.onsubmit = (event) => {
    event.preventDefault();
    /** @type {HTMLElement} */ (element.parentElement).hidePopover();
    apply();
  };
  return element;
}

/**
 * Builds a button that opens a checklist of sessions, and stores the choice in the URL parameter `key`.
 * @param {string} label @param {string} tip @param {string} key @param {Session[]} sessions @param {string[]} chosen
 */
export function sessionChooser(label, tip, key, sessions, chosen) {
  const open = () => {
    const picked = new Set(chosen);
    const search = h('input', { type: 'search', placeholder: 'Search sessions', 'aria-label': 'Search sessions' });
    const list = h('div', { class: 'menu' });
    /** @param {Session} session */
    const choice = ({ id, name }) => {
      const box = h('input', { type: 'checkbox', checked: picked.has(id) });
      box.onchange = () => picked[box.checked ? 'add' : 'delete'](id);
      return h('label', {}, box, h('span', { class: 'cut' }, name));
    };
    const show = () => {
      const matches = sessions.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
      fill(list, matches.slice(0, LISTED_SESSIONS).map(choice));
    };
    search.oninput = show;
    show();
    const apply = () => updateState({ [key]: [...picked].join(';') });
    popup(anchor, form(apply, search, list));
  };
  const anchor = button(chosen.length > 0 ? `${label} (${chosen.length})` : label, open, { class: 'quiet', tip });
  return sessions.length > 0 && anchor;
}

export function settingsEditor() {
  const open = () => {
    const inputs = SETTINGS.map(([key, , hint]) => {
      const numeric = { type: 'number', min: key === 'warmup' ? 0 : 1e-9, step: 'any' };
      const kind = key === hint ? { type: 'text' } : numeric;
      return h('input', { ...kind, placeholder: hint, value: currentState()[key] });
    });
    const fields = SETTINGS.map(([, title], at) => h('label', {}, title, inputs[at]));
    const apply = () => updateState(Object.fromEntries(SETTING_KEYS.map((key, at) => [key, inputs[at].value.trim()])));
    const hint = 'These hold for every run here. For one run alone, put them in a ridgeline.ini beside its profile.';
    popup(anchor, form(apply, h('div', { class: 'fields' }, fields), h('p', { class: 'note' }, hint)));
  };
  const given = SETTING_KEYS.filter((key) => currentState()[key]).length;
  const tip = 'What a profile cannot know: warm-up, tokens, prices and the names of phases';
  const anchor = button(given ? `Settings (${given})` : 'Settings', open, { class: 'quiet', tip });
  return anchor;
}
