// sessions.js - the list of every session and file that the server found.
// URL state: q, sort.

/** @import { Catalog, Page, ProfileFile, Session, Skipped } from '../../base/types.js' */
/** @import { Column } from '../../widgets/table.js' */
import { getJson, signalFactory } from '../../base/api.js';
import { queryString } from '../../base/query.js';
import { navigate } from '../../base/url.js';
import { firstView } from '../../shell/tabs.js';
import { button, fill, h, notice } from '../../widgets/dom.js';
import { plural, units } from '../../widgets/format.js';
import { Table } from '../../widgets/table.js';
import { standaloneLogs } from '../power/power.js';

/**
 * A session, or one of its files.
 * @typedef {{id: string, name: string, files: ProfileFile[], missing?: Skipped[], modified?: number,
 *   children?: Entry[]}} Entry
 */

const CHECK_BATCH_BYTES = 32 * 2 ** 20;
const LEAST_PAUSE_MS = 2000;
/** A scan of a large folder or a bucket is slow, so the pause is at least this many times as long as the last scan. */
const PAUSE_PER_SCAN = 20;
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** @param {string} id @param {string | null} [view] */
const sessionUrl = (id, view) => `?${queryString({ session: id, view })}`;

/** @param {string[]} values */
const distinct = (values) => [...new Set(values)].join(', ');

/** @param {Session} session @returns {Entry} */
const toEntry = (session) => ({
  ...session,
  children: session.files.map((file) => ({ id: file.id, name: file.name, files: [file] })),
});

const damageWords = { cut_short: 'cut short', damaged: 'damaged' };

/** Says what is wrong with an entry's files, such as "1 cut short, 2 missing". @param {Entry} entry */
function problems({ files, missing = [], children }) {
  const words = [
    ...files.flatMap(({ damage }) => (damage ? damageWords[damage] : [])),
    ...files.flatMap(({ unchecked }) => (unchecked ? 'not checked' : [])),
    ...missing.map(() => 'missing'),
  ];
  /** @param {string} word */
  const counted = (word) => `${words.filter((each) => each === word).length} ${word}`;
  return distinct(children ? words.map(counted) : words);
}

/** @param {Entry} entry */
const problemDetails = ({ files, missing = [] }) =>
  [
    ...files.flatMap(({ name, damage }) => (damage ? `${name} is ${damageWords[damage]}.` : [])),
    ...missing.map(({ path, reason }) => `${path}: ${reason}`),
  ]
    .slice(0, 8)
    .join('\n');

/** @param {(entry: Entry) => HTMLElement} tickBox @returns {Column<Entry>[]} */
const columns = (tickBox) => [
  {
    key: 'name',
    title: 'Session',
    tip: 'A folder of profiles. Unfold it to open one file alone.',
    width: 280,
    grow: 3,
    cell: (entry) => [
      tickBox(entry),
      h('a', { href: sessionUrl(entry.id, firstView(entry)), tip: !entry.children && entry.files[0].path }, entry.name),
    ],
  },
  {
    key: 'hosts',
    title: 'Hosts',
    tip: 'Each file is one host or rank.',
    grow: 2,
    value: ({ files }) => distinct(files.map((file) => file.host)),
  },
  {
    key: 'problems',
    title: 'Problems',
    tip: 'Files that are cut short, damaged or empty. Damage in the middle of a file shows only once the session has been opened.',
    width: 160,
    value: problems,
    cell: (entry) => h('span', { class: 'file-problems', tip: problemDetails(entry) }, problems(entry)),
  },
  {
    key: 'format',
    title: 'Format',
    tip: 'Told from the first bytes of each file.',
    width: 100,
    value: ({ files }) => distinct(files.map((file) => file.format)),
  },
  {
    key: 'files',
    title: 'Files',
    tip: 'How many profiles it holds.',
    unit: units.count,
    width: 64,
    value: ({ files }) => files.length,
  },
  {
    key: 'size_bytes',
    title: 'Size',
    tip: 'On disk.',
    unit: units.bytes,
    width: 84,
    value: ({ files }) => files.reduce((sum, file) => sum + file.size_bytes, 0),
  },
  {
    key: 'modified',
    title: 'Modified',
    tip: 'When its newest file was written.',
    unit: units.count,
    width: 170,
    cell: ({ modified }) => (modified === undefined ? '' : dates.format(modified * 1000)),
  },
];

/** @param {{path: string}} file */
const isInBucket = ({ path }) => /^(gs|s3):\/\//.test(path);

/**
 * Has the server decompress the unchecked files, a batch at a time, and writes the results into `sessions`.
 * @param {Session[]} sessions @param {() => void} onChange @param {AbortSignal} signal
 */
async function checkFiles(sessions, onChange, signal) {
  let left = sessions.flatMap(({ files }) => files).filter(({ unchecked }) => unchecked);
  while (left.length > 0) {
    const params = { check_bytes: Math.max(CHECK_BATCH_BYTES, left[0].size_bytes) };
    const catalog = /** @type {Catalog} */ (await getJson('sessions', params, signal));
    const found = new Map(catalog.sessions.flatMap(({ files }) => files.map((file) => [file.id, file])));
    for (const file of left) Object.assign(file, found.get(file.id));
    onChange();
    // The first file always fits in the batch, so if nothing was checked, that file cannot be. Nor can any that is left
    // in a bucket, where the server checks only small files.
    const unchecked = left.filter((file) => file.unchecked);
    left = unchecked.length < left.length ? unchecked : left.slice(1).filter((file) => !isInBucket(file));
  }
}

/**
 * Builds the table, and a function that lists some sessions in it while keeping what is ticked and unfolded.
 * @param {AbortSignal} signal
 */
function sessionTable(signal) {
  /** @type {Set<string>} */
  const ticked = new Set();
  const together = button('', () => navigate(sessionUrl([...ticked].join(','))), { class: 'primary' });
  const label = () => {
    together.disabled = ticked.size === 0;
    together.textContent = ticked.size
      ? `Open ${plural(ticked.size, 'file')} as one session`
      : 'Tick files to open them together';
  };
  /** @param {Entry} entry */
  const tickBox = ({ name, files }) => {
    const chosen = files.filter(({ id }) => ticked.has(id)).length;
    const box = h('input', { type: 'checkbox', checked: chosen === files.length, 'aria-label': `Tick ${name}` });
    box.indeterminate = chosen > 0 && chosen < files.length;
    box.onchange = () => {
      for (const { id } of files) ticked[box.checked ? 'add' : 'delete'](id);
      const position = box.closest('[role=row]')?.getAttribute('aria-rowindex');
      label();
      table.refresh();
      /** @type {HTMLElement | null} */ (table.element.querySelector(`[aria-rowindex="${position}"] input`))?.focus();
    };
    return box;
  };
  const title = h('h2');
  const tip = 'Step time, busy share and memory over a series of sessions';
  const trend = h('a', { tip }, 'Trend');
  /** @type {Table<Entry>} */
  const table = new Table({
    name: 'sessions',
    columns: columns(tickBox),
    rows: [],
    children: (entry) => entry.children,
    urlPrefix: '',
    tools: [title, together, trend],
    onOpen: (entry) => navigate(sessionUrl(entry.id, firstView(entry))),
  });
  /** @type {Map<string, Entry>} */
  let entries = new Map();
  const nextSignal = signalFactory(signal);
  /** @param {Session[]} sessions */
  const show = (sessions) => {
    const before = entries;
    entries = new Map(sessions.map((each) => [each.id, Object.assign(before.get(each.id) ?? {}, toEntry(each))]));
    const fileIds = new Set(sessions.flatMap(({ files }) => files.map(({ id }) => id)));
    for (const id of ticked) if (!fileIds.has(id)) ticked.delete(id);
    const captures = sessions.filter(({ files }) => files[0].format !== 'hlo');
    trend.hidden = captures.length < 2;
    trend.href = sessionUrl(captures[0]?.id, 'trend');
    title.textContent = plural(sessions.length, 'session');
    label();
    table.setRows([...entries.values()]);
    // Files that could not be checked keep saying so.
    checkFiles(sessions, () => table.refresh(), nextSignal()).catch(() => {});
  };
  return { element: table.element, show };
}

/** @param {Catalog} catalog */
function skippedFiles({ skipped, sessions }) {
  if (skipped.length === 0) return null;
  const table = new Table({
    name: 'skipped files',
    rows: skipped,
    maxRows: 8,
    columns: [
      { key: 'path', title: 'File', tip: 'A file that could not be listed as a profile.', grow: 1 },
      { key: 'reason', title: 'Why it was skipped', tip: 'What the file is, and what to do about it.', grow: 1 },
    ],
  });
  const summary = h('summary', {}, `${plural(skipped.length, 'file')} skipped`);
  return h('details', { class: 'skipped', open: sessions.length === 0 }, summary, table.element);
}

/** @param {Catalog} catalog */
function nothingFound({ searched, patterns }) {
  /** @param {string[]} items */
  const list = (items) =>
    h(
      'ul',
      {},
      items.map((item) => h('li', {}, h('code', {}, item))),
    );
  return notice(
    'No profiles found',
    h('p', {}, 'Ridgeline looked at every depth under:'),
    list(searched),
    h('p', {}, 'for files named:'),
    list(patterns),
    h(
      'p',
      {},
      'Record one there with ',
      h('code', {}, 'jax.profiler.trace(folder)'),
      ' or PyTorch’s ',
      h('code', {}, 'export_chrome_trace(file)'),
      '. It then appears here by itself.',
    ),
  );
}

/**
 * Scans again and again while the browser's tab is in sight, and calls `show` with each catalog that differs.
 * @param {string} shown The first catalog, as JSON. @param {(catalog: Catalog) => unknown} show
 * @param {AbortSignal} signal
 */
async function followCatalog(shown, show, signal) {
  for (let scanMs = 0; !signal.aborted;) {
    await new Promise((resolve) => setTimeout(resolve, Math.max(LEAST_PAUSE_MS, PAUSE_PER_SCAN * scanMs)));
    if (document.hidden) continue;
    const startMs = performance.now();
    const catalog = await getJson('sessions', {}, signal).catch(() => null);
    scanMs = performance.now() - startMs;
    const text = JSON.stringify(catalog);
    if (!catalog || text === shown) continue;
    shown = text;
    await show(catalog);
  }
}

/** @param {Page} page */
export async function render({ root, signal }) {
  const table = sessionTable(signal);
  const [empty, skipped] = [h('div', { class: 'contents' }), h('div', { class: 'contents' })];
  let skippedText = '';
  /** @param {Catalog} catalog */
  const show = async (catalog) => {
    const isEmpty = catalog.sessions.length === 0;
    fill(empty, isEmpty && [await standaloneLogs(signal).catch(() => null), nothingFound(catalog)]);
    const content = isEmpty ? empty : table.element;
    if (!content.isConnected) fill(root, content, skipped);
    table.show(catalog.sessions);
    const text = JSON.stringify(catalog.skipped);
    if (text !== skippedText) fill(skipped, skippedFiles(catalog));
    skippedText = text;
  };
  const catalog = /** @type {Catalog} */ (await getJson('sessions', {}, signal));
  followCatalog(JSON.stringify(catalog), show, signal);
  await show(catalog);
}
