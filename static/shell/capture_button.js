// capture_button.js - the top bar's Capture button and its form. The button exists only if the server may record from
// running jobs.

import { getJson, messageOf, postJson } from '../base/api.js';
import { queryString } from '../base/query.js';
import { whileBusy } from '../base/ready.js';
import { navigate } from '../base/url.js';
import { button, fill, h, popup, toast } from '../widgets/dom.js';
import { duration, plural, units } from '../widgets/format.js';

/**
 * @typedef {{target: string, state: string, received_bytes: number, expected_bytes: number | null,
 *   message: string | null}} HostProgress
 * @typedef {{number: number, running: boolean, duration_ns: number, recorded_ns: number, session: string | null,
 *   message: string | null, hosts: HostProgress[]}} Capture
 * @typedef {{targets: string[], defaults: Record<string, number>, latest: Capture | null}} CaptureStatus
 */

const POLL_MS = 200;
const DURATIONS_S = [0.5, 1, 2, 5, 10, 30, 60];
/** @type {[key: string, label: string, levels: string[]][]} */
const TRACERS = [
  ['host_tracer_level', 'Host tracer', ['Off', 'Annotations', 'Annotations and costly ops', 'Everything']],
  ['device_tracer_level', 'Device tracer', ['Off', 'On']],
  ['python_tracer_level', 'Python tracer', ['Off', 'Every call (slows the job)']],
];

/** @param {string} name @param {string} label @param {Map<number, string>} options @param {number} chosen */
function field(name, label, options, chosen) {
  const choices = [...options].map(([value, text]) => h('option', { value, selected: value === chosen }, text));
  const id = `capture-${name}`;
  return [h('label', { for: id }, label), h('select', { id, name }, choices)];
}

/** @param {CaptureStatus['defaults']} defaults */
function settingFields(defaults) {
  const seconds = defaults.duration_ns / 1e9;
  const durations = new Map([...DURATIONS_S, seconds].sort((a, b) => a - b).map((each) => [each, `${each} s`]));
  const tracers = TRACERS.flatMap(([key, label, levels]) => {
    const options = new Map(levels.entries());
    if (!options.has(defaults[key])) options.set(defaults[key], `Level ${defaults[key]}`);
    return field(key, label, options, defaults[key]);
  });
  return [...field('duration', 'Duration', durations, seconds), ...tracers];
}

/** @param {string} target */
function targetRow(target) {
  const box = h('input', { type: 'checkbox', checked: true });
  const [state, message] = [h('small'), h('p', { class: 'note' })];
  const element = h('li', {}, h('label', { class: 'cut' }, box, target), state, message);
  /** @param {HostProgress | undefined} host */
  const show = (host) => {
    const size = units.bytes.short(host?.received_bytes ?? 0);
    /** @type {Record<string, string>} */
    const texts = { done: `done, ${size}`, receiving: `${size} of ${units.bytes.short(host?.expected_bytes ?? 0)}` };
    state.textContent = host ? (texts[host.state] ?? host.state) : '';
    message.textContent = host?.message ?? '';
    element.classList.toggle('failed', Boolean(host?.message));
  };
  return { target, box, element, show };
}

/** @param {Capture} capture */
function summary({ running, hosts, recorded_ns: recorded, duration_ns: whole, message }) {
  const done = hosts.filter(({ state }) => state === 'done').length;
  if (!running)
    return message ?? (done ? `Captured ${done} of ${plural(hosts.length, 'host')}.` : 'Nothing was captured.');
  if (hosts.some(({ state }) => state === 'connecting')) return 'Connecting…';
  return recorded < whole ? `Recording for ${duration(whole)}…` : 'Receiving…';
}

/** @param {CaptureStatus} offer */
function createButton(offer) {
  const rows = offer.targets.map(targetRow);
  const all = h('input', { type: 'checkbox', checked: true });
  all.onchange = () => rows.forEach(({ box }) => (box.checked = all.checked));
  const choices = h(
    'fieldset',
    {},
    h('div', { class: 'settings' }, settingFields(offer.defaults)),
    rows.length > 2 && h('label', { class: 'all' }, all, `All ${plural(rows.length, 'target')}`),
    h(
      'ul',
      { 'aria-label': 'Targets' },
      rows.map(({ element }) => element),
    ),
  );
  const bar = h('progress', { 'aria-label': 'Recording', hidden: true });
  const status = h('p', { role: 'status' });
  const link = h('a', { hidden: true }, 'Open it');
  const start = h('button', { class: 'primary' }, 'Start');
  const stop = button('Stop', () => pollCapture(postJson('capture/stop', {}), true), { hidden: true });
  const form = h(
    'form',
    { class: 'capture', 'aria-label': 'Capture' },
    h('h2', {}, 'Record from the running job'),
    choices,
    bar,
    h('div', { class: 'actions' }, status, link, stop, start),
  );
  const element = button('Capture', open, { id: 'capture', 'aria-haspopup': 'true' });
  /** @type {HTMLElement | null} */
  let shown = null;
  let currentPoll = 0;

  /** @param {boolean} running */
  function setRunning(running) {
    choices.disabled = start.disabled = running;
    bar.hidden = stop.hidden = !running;
    element.classList.toggle('primary', running);
  }

  /** @param {Capture} capture */
  function show(capture) {
    const hosts = new Map(capture.hosts.map((host) => [host.target, host]));
    for (const row of rows) row.show(hosts.get(row.target));
    setRunning(capture.running);
    const share = capture.recorded_ns / capture.duration_ns;
    if (share > 0 && share < 1) bar.value = share;
    else bar.removeAttribute('value');
    fill(status, summary(capture));
    link.hidden = !capture.session;
    link.href = `?${queryString({ session: capture.session })}`;
  }

  /**
   * Opens the captured session. The form stays open if any host failed, so that the user can read why.
   * @param {Capture} capture
   */
  function finish(capture) {
    if (!shown?.isConnected) return toast(summary(capture));
    if (!capture.session) return;
    if (capture.hosts.every(({ state }) => state === 'done')) shown.hidePopover();
    link.hidden = true;
    navigate(queryString({ session: capture.session }));
  }

  /**
   * Polls a capture and shows its progress until it ends. With `opens`, the captured session is then opened.
   * @param {Promise<CaptureStatus>} first @param {boolean} opens
   */
  const pollCapture = (first, opens) =>
    whileBusy(async () => {
      const poll = ++currentPoll;
      try {
        let { latest } = await first;
        const number = latest?.number;
        while (latest && poll === currentPoll) {
          show(latest);
          if (!latest.running) return void (opens && latest.number === number && finish(latest));
          await new Promise((resolve) => setTimeout(resolve, POLL_MS));
          ({ latest } = await getJson('capture', {}));
        }
        if (!latest) setRunning(false);
      } catch (error) {
        setRunning(false);
        fill(status, messageOf(error));
      }
    });

  function open() {
    shown = popup(element, form);
    if (!start.disabled) pollCapture(getJson('capture', {}), false);
  }

  link.onclick = () => shown?.hidePopover();
  form.onsubmit = (event) => {
    event.preventDefault();
    const chosen = rows.filter(({ box }) => box.checked).map(({ target }) => target);
    link.hidden = true;
    if (chosen.length === 0) return fill(status, 'Tick at least one target.');
    const settings = Object.fromEntries([...form.querySelectorAll('select')].map(({ name, value }) => [name, value]));
    start.disabled = true;
    pollCapture(
      postJson('capture', { ...settings, targets: chosen.length < rows.length ? chosen.join() : null }),
      true,
    );
  };
  return element;
}

/** @returns {Promise<HTMLElement | null>} */
export async function captureButton() {
  const offer = /** @type {CaptureStatus | null} */ (await getJson('capture', {}).catch(() => null));
  return offer?.targets.length ? createButton(offer) : null;
}
