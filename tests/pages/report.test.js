import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Excerpt } from '../../static/report/excerpt.js';

// A session of 1,024 µs, so that a bucket of level 0 is 1 µs. The lane has a (0.5 to 3.5 µs), then b twice in one bucket.
const lane = [500_000, 7, 0, 3_000_000, 1, 0, 3_000_000, 1, 1, 100_000, 1, 0, 200_000, 1, 1, 150_000, 1, 0];
const excerpt = new Excerpt(
  {
    start_ns: 0,
    end_ns: 10_000,
    bucket_ns: 0,
    names: [
      ['a', 'kernel', 'compute'],
      ['b', 'kernel', 'copy'],
    ],
    tracks: [
      { id: 'h-0', is_counter: false, before: null, lanes: [lane] },
      { id: 'h-1', is_counter: true, before: 5, lanes: [[2_000_000, 9, 9, 9, 500_000, 3, 3, 3]] },
    ],
  },
  { duration_ns: 1_024_000, max_level: 20, hosts: [], tracks: [{ id: 'h-0' }, { id: 'h-1', role: 'counter' }] },
);

test('a bucket has its longest event, its count and how full it is', () => {
  const [events, counter] = excerpt.tile({ level: 0, index: 0, tracks: 'h-0,h-1' }).tracks;
  // The fourth bucket is busy for the last 0.5 µs of a, and for 0.25 µs of b.
  assert.deepEqual(events.lanes[0].rows, [32, 7, 0, 3_000_000, 1, 128, 236, 2, 1, 150_000, 2, 191]);
  assert.deepEqual(counter, { id: 'h-1', before: 5, samples: [128, 3, 9, 3] });
});

test('an event that began in an earlier tile reaches into this one', () => {
  const [events, counter] = excerpt.tile({ level: 10, index: 3, tracks: 'h-0,h-1' }).tracks;
  assert.deepEqual(events.lanes[0].before, [7, 0, 3_000_000, 32768]);
  assert.equal(counter.before, 3);
});

test('a search finds events in order, and each has its neighbours', () => {
  const { total, total_ns: sum, rows } = excerpt.search({ q: 'B', limit: 10 });
  assert.deepEqual([total, sum, rows.map(({ id }) => id)], [2, 250, ['h-0-8', 'h-0-9']]);
  const { start_ns: start, previous, next } = excerpt.event('h-0-8');
  assert.deepEqual([start, previous, next], [3500, 'h-0-7', 'h-0-9']);
  assert.equal(excerpt.event('h-0-6'), null);
});
