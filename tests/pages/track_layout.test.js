import assert from 'node:assert/strict';
import { test } from 'node:test';
import { arrangeRows, buildTrackTree } from '../../static/pages/timeline/layout.js';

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
  track('python', 'thread', 'silent', { event_count: 0 }),
  track('GPU 0', 'stream', 'stream 7', { busy_ns: 80 }),
  track('GPU 1', 'stream', 'stream 9', { busy_ns: 80 }),
  track('python', 'steps', 'Steps'),
];

function layOut(changes) {
  const options = { folds: new Map(), pins: new Set(), filter: '', ...changes };
  const timeline = { tracks: TRACKS, hosts: [{ name: 'h' }], focus: { start_ns: 0, end_ns: 100 } };
  return arrangeRows(buildTrackTree(timeline, options), options);
}

const titles = (rows) => rows.map(({ item, depth }) => ' '.repeat(depth) + item.title);

test('steps come first, then devices, then threads, with idle threads in a folded pool', () => {
  const { rows, byTrack } = layOut({});
  assert.deepEqual(titles(rows), ['Steps', 'GPU 0', ' stream 7', 'GPU 1', ' stream 9', 'python', ' main', ' worker']);
  assert.equal(byTrack.get('worker/3').item.title, 'worker');
});

test('choosing a device hides the other devices, and keeps the host', () => {
  assert.deepEqual(titles(layOut({ device: 'GPU 1' }).rows), [
    'Steps',
    'GPU 1',
    ' stream 9',
    'python',
    ' main',
    ' worker',
  ]);
});

test('a filter opens the pool that holds a match', () => {
  assert.deepEqual(titles(layOut({ filter: 'WORKER/2' }).rows), ['python', ' worker', '  worker/2']);
});

test('a pinned track stays on top, whatever the filter', () => {
  const { pinned, rows } = layOut({ pins: new Set(['main']), filter: 'stream 7' });
  assert.deepEqual(titles(pinned), ['main']);
  assert.deepEqual(titles(rows), ['GPU 0', ' stream 7', 'python']);
});

test('a folded track squeezes its lanes into the height of one', () => {
  const size = ({ height, laneHeight }) => ({ height, laneHeight });
  assert.deepEqual(size(layOut({}).byTrack.get('main')), { height: 57, laneHeight: 18 });
  assert.deepEqual(size(layOut({ folds: new Map([['main', true]]) }).byTrack.get('main')), {
    height: 21,
    laneHeight: 6,
  });
});
