// selection_controls.js - the part of the top bar that shows and changes the selection, and the line below it that says
// where a page covers more than was selected.

/** @import { Params, Selection, Timeline, Widening } from '../base/types.js' */
import { getJson } from '../base/api.js';
import { whileBusy } from '../base/ready.js';
import { hostOfId } from '../base/selection.js';
import { currentSelection, currentState, updateState } from '../base/url.js';
import { byId, fill, h, symbolButton } from '../widgets/dom.js';
import { duration, plural, units } from '../widgets/format.js';
import { hostLabel } from '../widgets/host_labels.js';

/**
 * The names of steps, by the version of their session and their id.
 * @type {Map<string, Promise<string>>}
 */
const stepNames = new Map();

/** @param {string} step An id, or already a name. @param {Timeline} timeline */
function stepName(step, timeline) {
  const owner = timeline.hosts.find(({ id }) => id === hostOfId(step));
  if (!owner) return Promise.resolve(step);
  const key = `${timeline.version} ${step}`;
  const name =
    stepNames.get(key) ??
    getJson('steps', { session: currentState().session, hosts: owner.id, step }).then(
      ({ rows }) => rows[0]?.name ?? step,
      () => step,
    );
  stepNames.set(key, name);
  return name;
}

/** @param {HTMLElement} label @param {string} action @param {Params} cleared */
const chip = (label, action, cleared) =>
  h(
    'span',
    { class: 'chip' },
    label,
    symbolButton('×', action, () => updateState(cleared)),
  );

/** @param {Selection} selection */
function rangeChip({ range }) {
  if (!range) return null;
  const tip = `The analyses cover only ${units.instant.short(range.start_ns)} to ${units.instant.short(range.end_ns)}.`;
  const label = h('span', { class: 'cut', tip }, `Range ${duration(range.end_ns - range.start_ns)}`);
  // The range and the tracks are the two sides of one area on the timeline.
  return chip(label, 'Analyse the whole session', { start_ns: null, end_ns: null, tracks: null });
}

/** @param {Selection} selection @param {Timeline | null} timeline */
function stepChip({ step }, timeline) {
  if (!step) return null;
  const label = h(
    'span',
    { class: 'step-name', tip: 'The analyses cover only the work that this step launched.' },
    'Step',
  );
  if (timeline)
    whileBusy(async () => {
      const name = await stepName(step, timeline);
      const text = /step/i.test(name) ? name : `Step ${name}`;
      // The number at the end tells steps apart, so only the text before the number gives way in a narrow bar.
      const numberAt = text.search(/\d{1,12}$|$/);
      fill(label, h('span', { class: 'cut' }, text.slice(0, numberAt)), text.slice(numberAt));
    });
  return chip(label, 'Analyse all steps', { step: null });
}

/** @param {Selection} selection */
function tracksChip({ tracks }) {
  if (!tracks.length) return null;
  const tip = 'The analyses cover only the tracks that were selected on the timeline.';
  return chip(h('span', { class: 'cut', tip }, plural(tracks.length, 'track')), 'Analyse all tracks', { tracks: null });
}

/**
 * @param {'host' | 'device'} key @param {string[]} names @param {string | null} chosen
 * @param {(name: string) => unknown} choose Gets "" for all.
 * @param {string | false} [several] What to show while several are chosen.
 */
function menu(key, names, chosen, choose, several) {
  if (names.length < 2 && !chosen && !several) return null;
  const options = [...new Set(chosen ? [...names, chosen] : names)].map((name) =>
    h('option', { value: name, selected: name === chosen }, key === 'host' ? hostLabel(name) : name),
  );
  const select = h(
    'select',
    { 'aria-label': key },
    h('option', { value: '' }, `All ${plural(names.length, key)}`),
    several && h('option', { disabled: true, selected: true }, several),
    options,
  );
  select.onchange = () => choose(select.value);
  return select;
}

/** @param {Selection} selection @param {Timeline['hosts']} all */
function hostAndDeviceMenus({ host, hosts, device }, all) {
  const listed = all.filter(({ id, number }) => hosts.includes(id) || hosts.includes(String(number)));
  const chosen = host ? all.filter(({ name }) => name === host) : listed.length ? listed : all;
  /** @param {string} name */
  const chooseHost = (name) => {
    const hasDevice = all.some((each) => (!name || each.name === name) && each.devices.includes(device ?? ''));
    updateState({ host: name, hosts: null, device: hasDevice ? device : null });
  };
  const only = host ?? (listed.length === 1 ? listed[0].name : null);
  const several = !only && listed.length > 0 && `${listed.length} of ${plural(all.length, 'host')}`;
  const names = all.map(({ name }) => name);
  const devices = [...new Set(chosen.flatMap((each) => each.devices))];
  return [
    menu('host', names, only, chooseHost, several),
    menu('device', devices, device, (name) => updateState({ device: name })),
  ];
}

/**
 * The phases that a server's capture has, by the version of its session.
 * @type {Map<string, Promise<string[]>>}
 */
const sessionPhases = new Map();

/** @param {Timeline | null} timeline */
function phaseMenu(timeline) {
  const { session, phase } = currentState();
  if (!timeline?.has_serving) return phase && chip(h('span', {}, phase), 'Analyse all phases', { phase: null });
  const select = h('select', { 'aria-label': 'phase', tip: 'Narrows the analyses to the iterations of one phase.' });
  /** @param {string[]} phases */
  const list = (phases) => {
    const names = [...new Set(phase && phase !== 'all' ? [...phases, phase] : phases)];
    const options = names.map((name) =>
      h('option', { value: name, selected: name === phase }, name[0].toUpperCase() + name.slice(1)),
    );
    fill(select, h('option', { value: '' }, 'All phases'), options);
    select.hidden = names.length < 2 && !phase;
  };
  const phases =
    sessionPhases.get(timeline.version) ??
    getJson('iterations', { session, limit: 1 }).then(
      (reply) => reply.phases,
      () => [],
    );
  sessionPhases.set(timeline.version, phases);
  list([]);
  whileBusy(async () => list(await phases));
  select.onchange = () => updateState({ phase: select.value });
  return select;
}

/** @param {Timeline | null} timeline Null until the session has loaded. */
export function selectionControls(timeline) {
  const selection = currentSelection(timeline?.duration_ns);
  return [
    stepChip(selection, timeline),
    rangeChip(selection),
    tracksChip(selection),
    phaseMenu(timeline),
    ...hostAndDeviceMenus(selection, timeline?.hosts ?? []),
  ];
}

/** @type {Set<Widening[]>} */
const widenings = new Set();

function drawWidenings() {
  // The sentences are sorted, because replies arrive in any order.
  const sentences = [...new Set([...widenings].flat().map(({ message }) => message))].sort();
  const line = byId('widened');
  line.hidden = sentences.length === 0;
  fill(line, !line.hidden && [h('strong', {}, 'Wider than the selection. '), sentences.join(' ')]);
}

/**
 * @param {Widening[]} added
 * @param {AbortSignal} [signal] Aborts when what was widened leaves the screen, such as a card that is closed.
 */
export function showWidenings(added, signal) {
  widenings.add(added);
  signal?.addEventListener('abort', () => widenings.delete(added) && drawWidenings());
  drawWidenings();
}

export function clearWidenings() {
  widenings.clear();
  drawWidenings();
}
