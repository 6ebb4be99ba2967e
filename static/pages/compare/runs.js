// runs.js - the Many runs page: one metric by workload and hardware, and a table of all metrics.
// URL state: sessions, pool, figure, the settings, sort and q.

/** @import { Page } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
/** @import { RunRow } from './types.js' */
import { getJson } from '../../base/api.js';
import { queryString } from '../../base/query.js';
import { navigate, stateParams, updateState } from '../../base/url.js';
import { ROW_LIMIT } from '../../widgets/columns.js';
import { card, fill, h, heading, notes, notice } from '../../widgets/dom.js';
import { count, shareChange, units } from '../../widgets/format.js';
import { selectBox } from '../../widgets/select.js';
import { Table } from '../../widgets/table.js';
import { cutAtStart, unknown } from '../../widgets/values.js';
import { listSessions, sessionChooser, settingParams, settingsEditor, splitSessions, toolbar } from './controls.js';
import { intervalText, marginText, METRICS, metricValue, ONE_STEP } from './metrics.js';

/**
 * The server loads every session that is shown, so by default the page shows only the open session and the newest ones.
 */
const DEFAULT_SESSIONS = 24;

/**
 * Returns the address of the page that compares a run with its baseline.
 * @param {RunRow} run @param {RunRow[]} rows
 */
function runUrl(run, rows) {
  const first = rows.find(({ workload }) => workload === run.workload);
  const [session, ...repeats] = splitSessions(run.sessions);
  const [baseline, ...others] = splitSessions(run.baseline ? first?.sessions : '');
  const pooled = { repeats: repeats.join(';'), baseline_repeats: others.join(';') };
  return `?${queryString({ session, view: 'compare', baseline, ...pooled, ...settingParams(), ...stateParams(['fail_above']) })}`;
}

/**
 * @param {(typeof METRICS)[number]} column @param {RunRow} run @param {RunRow[]} peers The runs of the same workload.
 * @param {RunRow[]} rows
 */
function matrixEntry(column, run, peers, rows) {
  const { key, best, unit } = column;
  const values = peers.map((peer) => peer[key]).filter((value) => value != null);
  // A run is surely the best only if its own figure cannot be worse than it seems, and no other can be better.
  const [mayBeWorse, mayBeBetter] = best > 0 ? ['at_most', 'at_least'] : ['at_least', 'at_most'];
  const isSure = peers.every((peer) => !peer[peer === run ? mayBeWorse : mayBeBetter].includes(key));
  const isBest = best !== 0 && isSure && values.length > 1 && values.every((value) => best * (run[key] - value) >= 0);
  const share = unit && run[key] != null ? run[key] / (Math.max(...values) || 1) : 0;
  const details = [
    key === 'step_ns' && marginText(run.step_ns, run.step_high_ns),
    run.quotable === 'no' && 'not fit to quote',
  ];
  const sharesCell = peers.some((peer) => peer !== run && peer.hardware === run.hardware);
  return h(
    'a',
    { href: runUrl(run, rows), class: isBest && run[key] != null && 'best', style: { '--fill': share } },
    h('b', {}, metricValue(column, run)),
    h('small', { class: 'cut', tip: run.remarks }, [sharesCell && run.name, ...details].filter(Boolean).join(' · ')),
  );
}

/** @param {RunRow[]} rows @param {string | undefined} chosen */
function matrix(rows, chosen) {
  const known = METRICS.filter(({ key }) => key === chosen || rows.some((run) => run[key] != null));
  const column = known.find(({ key }) => key === chosen) ?? METRICS[0];
  const select = selectBox(
    'Figure',
    known.map(({ key, title }) => [key, title]),
    column.key,
    (figure) => updateState({ figure }),
  );
  const title = h(
    'div',
    { class: 'title' },
    heading('Workload by hardware', 'The best of each workload is marked. Click a figure to compare that run in full.'),
    select,
    h('small', { class: 'cut' }, column.tip),
  );
  const stated = rows.filter(({ workload }) => workload);
  if (stated.length === 0) {
    const how =
      'No run states its workload. Put a ridgeline.ini with a line such as “workload = dense training” beside each profile. Runs of one workload on the same hardware are then pooled as repeats.';
    return [title.firstElementChild, ...notes([how])];
  }
  const hardware = [...new Set(stated.map((run) => run.hardware))];
  const lines = [...new Set(stated.map((run) => run.workload))].map((workload) => {
    const peers = stated.filter((run) => run.workload === workload);
    const cells = hardware.map((name) => {
      const entries = peers.filter((run) => run.hardware === name).map((run) => matrixEntry(column, run, peers, rows));
      return h('td', {}, entries.length > 0 ? entries : unknown('There is no such run.'));
    });
    return h('tr', {}, h('th', {}, workload), cells);
  });
  const head = h(
    'tr',
    {},
    h('th'),
    hardware.map((name) => h('th', {}, name ?? 'Unknown hardware')),
  );
  return [title, h('div', { class: 'matrix' }, h('table', {}, head, lines))];
}

/** @param {RunRow[]} rows */
function runTable(rows) {
  const [step, ...figures] = METRICS;
  /** @type {Column<RunRow>[]} */
  const columns = [
    {
      key: 'name',
      title: 'Run',
      tip: 'Click a run for its statistics, and its comparison with its baseline.',
      width: 200,
      grow: 1,
      cell: ({ name }) => cutAtStart(name),
    },
    { key: 'workload', title: 'Workload', tip: 'As its ridgeline.ini states it.', width: 120 },
    { key: 'hardware', title: 'Hardware', tip: 'As stated, or else as recognised.', width: 150 },
    { key: 'device_count', title: 'Devices', tip: 'Those that computed.', unit: units.count, width: 70 },
    {
      key: 'repeat_count',
      title: 'Repeats',
      tip: 'The sessions that are pooled.',
      unit: units.count,
      width: 70,
      hidden: rows.every((run) => run.repeat_count === 1),
    },
    {
      key: 'step_count',
      title: 'Steps',
      tip: 'Those kept, without warm-up and outliers.',
      unit: units.count,
      width: 60,
    },
    step,
    {
      key: 'step_high_ns',
      title: '95%',
      tip: 'The interval of the mean step.',
      unit: units.time,
      cell: (run) => marginText(run.step_ns, run.step_high_ns),
      missing: ONE_STEP,
    },
    {
      key: 'quotable',
      title: 'Quotable',
      tip: 'At least 30 steps, an interval within ±3%, and variation under 5%.',
      width: 76,
      cell: (run) => h('span', { tip: run.remarks }, run.quotable),
    },
    {
      key: 'change_share',
      title: 'Change',
      tip: 'In step time, from the first run of its workload.',
      unit: shareChange,
      missing: 'It has no baseline.',
      cell: (run) =>
        run.change_share == null
          ? null
          : h(
              'span',
              {
                tip: `Against ${run.baseline}: ${intervalText(run.change_low_share, run.change_high_share, shareChange) ?? 'no interval'}`,
              },
              shareChange.short(run.change_share),
            ),
    },
    ...figures.map((column) => (column.unit === units.flopRate ? { ...column, width: 124 } : column)),
    { key: 'instance_type', title: 'Instance', tip: 'As its ridgeline.ini states it.' },
    { key: 'driver', title: 'Driver', tip: 'As its ridgeline.ini states it.' },
    { key: 'compiler_commit', title: 'Compiler commit', tip: 'As its ridgeline.ini states it.' },
  ];
  const tools = [heading('Runs', 'Rates are those of one device. A column in which nothing is known is hidden.')];
  const onOpen = (/** @type {RunRow} */ run) => navigate(runUrl(run, rows));
  return new Table({ name: 'runs', columns, rows, maxRows: 24, urlPrefix: '', tools, onOpen }).element;
}

/** @param {Page} page */
export async function render({ root, signal, state, watch }) {
  const sessions = await listSessions(signal);
  const newest = sessions
    .toSorted((a, b) => Number(b.id === state.session) - Number(a.id === state.session))
    .slice(0, DEFAULT_SESSIONS)
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  const chosen = state.sessions ? splitSessions(state.sessions) : newest.map(({ id }) => id);
  const params = { ...settingParams(), sessions: chosen.join(';'), pool: state.pool, limit: ROW_LIMIT };
  /** @type {{rows: RunRow[], failures: {name: string, message: string}[], unavailable?: string}} */
  const { rows, failures, unavailable } = await getJson('runs', params, signal);
  const pooled = h('input', { type: 'checkbox', checked: state.pool !== '0' });
  pooled.onchange = () => updateState({ pool: pooled.checked ? null : 0 });
  const isPart = !state.sessions && sessions.length > newest.length;
  const bar = toolbar(
    h('span', { class: 'tally' }, isPart && `The newest ${newest.length} of ${count(sessions.length)} sessions`),
    h(
      'label',
      { tip: 'Take the sessions of one workload, label and hardware as repeats of one run' },
      pooled,
      'Pool repeats',
    ),
    sessionChooser('Sessions', 'Choose the sessions to compare', 'sessions', sessions, chosen),
    settingsEditor(),
  );
  const failed = notes(failures.map(({ name, message }) => `${name}: ${message}`));
  if (unavailable) return fill(root, bar, notice('Nothing to compare', h('p', {}, unavailable), failed));
  const grid = card();
  const cards = [grid, card(runTable(rows)), failed.length > 0 && card(heading('Could not be read', null), failed)];
  fill(root, bar, h('div', { class: 'cards compare' }, cards));
  await watch(['figure'], ({ figure }) => {
    const hadFocus = grid.contains(document.activeElement);
    fill(grid, matrix(rows, figure));
    if (hadFocus) grid.querySelector('select')?.focus();
  });
}
