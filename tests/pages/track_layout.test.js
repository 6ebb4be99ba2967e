import assert from 'node:assert/strict';
import { test } from 'node:test';
import { arrangeRows, buildTrackTree, trackIdsOf } from '../../static/pages/timeline/layout.js';
import { TrackFilter } from '../../static/pages/timeline/track_filter.js';

const DEFAULTS = { host: 'h', lanes: 1, event_count: 1, busy_ns: 0, lead: false, derived: false };
const track = (process, role, name, more) => ({
  ...DEFAULTS,
  id: name,
  name,
  role,
  process,
  process_id: process,
  device: process.startsWith('GPU'),
  ...more,
});

const TRACKS = [
  ...[1, 2, 3, 4].map((number) => track('python', 'thread', `worker/${number}`)),
  track('python', 'thread', 'main', { lead: true, busy_ns: 90, lanes: 3 }),
  track('GPU 0', 'stream', 'stream 7', { busy_ns: 80 }),
  track('GPU 1', 'stream', 'stream 9', { busy_ns: 80 }),
  track('python', 'steps', 'Steps'),
];

const HOSTS = ['h', 'other'].map((name) => ({ id: `${name}_id`, name, label: name, track: `${name}_id-h` }));

/** Only the first host's tracks have been fetched. */
function layOut({ filter = '', hasHostRows = false, ...changes }) {
  const list = { tracks: TRACKS, hosts: HOSTS, byHost: new Map([['h', TRACKS]]), hasHostRows };
  const options = { folds: new Map(), pins: new Set(), filter: new TrackFilter(filter, list), ...changes };
  return arrangeRows(buildTrackTree(list, { start_ns: 0, end_ns: 100 }), options);
}

const titles = (rows) => rows.map(({ item, depth }) => ' '.repeat(depth) + item.title);

test('steps come first, then a device and the thread that drives it, the other devices, and a pool of idle threads', () => {
  const { rows, byTrack } = layOut({});
  assert.deepEqual(titles(rows), ['Steps', 'GPU 0', ' stream 7', 'main', 'GPU 1', ' stream 9', 'python', ' worker']);
  assert.equal(byTrack.get('worker/3').item.title, 'worker');
});

test('a filter opens the pool that holds a match', () => {
  assert.deepEqual(titles(layOut({ filter: 'WORKER/2' }).rows), ['python', ' worker', '  worker/2']);
});

test('a pinned track stays on top, whatever the filter', () => {
  const { pinned, rows } = layOut({ pins: new Set(['main']), filter: 'stream 7' });
  assert.deepEqual(titles(pinned), ['main']);
  assert.deepEqual(titles(rows), ['GPU 0', ' stream 7']);
});

test('a folded track squeezes its lanes into the height of one', () => {
  const size = ({ height, laneHeight }) => ({ height, laneHeight });
  assert.deepEqual(size(layOut({}).byTrack.get('main')), { height: 57, laneHeight: 18 });
  assert.deepEqual(size(layOut({ folds: new Map([['main', true]]) }).byTrack.get('main')), {
    height: 21,
    laneHeight: 6,
  });
});

test('on a fleet, a filter keeps the hosts that it names, or else filters the tracks inside every host', () => {
  const folds = new Map([['h_id', false]]);
  const shown = (filter) => titles(layOut({ hasHostRows: true, folds, filter }).rows);
  assert.deepEqual(shown('OTHER'), ['other']);
  assert.deepEqual(shown('stream 9'), ['h', ' GPU 1', '  stream 9', 'other']);
});

test('rows stand for their tracks, for those folded into them, and for a whole folded host', () => {
  const layout = layOut({ hasHostRows: true, folds: new Map([['h_id', false]]) });
  assert.deepEqual(trackIdsOf(layout, layout.rows.slice(-4)), [
    'stream 9',
    ...[1, 2, 3, 4].map((n) => `worker/${n}`),
    'other_id-h',
  ]);
  assert.deepEqual(trackIdsOf(layout, [layout.rows[2]]), ['stream 7']);
});

/** @returns The rows of one host's tracks. */
function rowsOf(tracks) {
  const list = { tracks, hosts: HOSTS, byHost: new Map([['h', tracks]]), hasHostRows: false };
  const options = { folds: new Map(), pins: new Set(), filter: new TrackFilter('', list) };
  return arrangeRows(buildTrackTree(list, { start_ns: 0, end_ns: 100 }), options).rows;
}

const MAIN = track('python', 'thread', 'main', { lead: true, busy_ns: 90 });

test('the profiler’s own tracks take one folded row at the end', () => {
  const own = ['Spans', 'Traces'].map((name) => track(name, 'thread', name, { bookkeeping: true, busy_ns: 100 }));
  assert.deepEqual(titles(rowsOf([...own, MAIN])), ['python', ' main', 'Profiler']);
});

test('a device with many streams and deep scopes leaves its thread in sight', () => {
  const rows = rowsOf([
    track('GPU 0', 'ops', 'Framework Name Scope', { derived: true, lanes: 8 }),
    track('GPU 0', 'ops', 'Scopes of stream 1', { derived: true, lanes: 8 }),
    track('GPU 0', 'ops', 'Ops of stream 1', { derived: true }),
    track('GPU 0', 'ops', 'Source of stream 1', { derived: true }),
    ...Array.from({ length: 30 }, (_, at) => track('GPU 0', 'stream', `stream ${at}`, { busy_ns: at, lanes: 3 })),
    track('python', 'counter', 'memory'),
    MAIN,
  ]);
  const streams = [26, 27, 28, 29].map((number) => ` stream ${number}`);
  const pools = [' Ops of other streams', ' Other streams'];
  assert.deepEqual(titles(rows).slice(0, 9), ['GPU 0', ' Framework Name Scope', ...streams, ...pools, 'main']);
  assert.equal(rows[1].open, true);
  assert.ok(rows[8].top <= 362);
});

test('the insides of kernels lie under the ops', () => {
  const roles = {
    'XLA Ops': 'ops',
    'LLO Ops': 'inside_kernel',
    'VLD Instructions': 'inside_kernel',
    Async: 'async_ops',
  };
  const rows = rowsOf(Object.entries(roles).map(([name, role]) => track('GPU 0', role, name)));
  assert.deepEqual(titles(rows), ['GPU 0', ' XLA Ops', ' Inside kernels', '  LLO Ops', '  VLD Instructions', ' Async']);
});
