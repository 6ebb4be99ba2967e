import assert from 'node:assert/strict';
import { test } from 'node:test';
import { shareAlong, ticksOf, valueAlong } from '../../static/widgets/axes.js';
import { bucketAt, curveLine, curveSegments, paddedRange } from '../../static/widgets/curves.js';
import { units } from '../../static/widgets/format.js';
import { roundStep } from '../../static/widgets/math.js';

const labels = (axis, room) => ticksOf(axis, room).map(({ text }) => text);

test('a round step is 1, 2 or 5 times a power of ten', () => {
  assert.deepEqual([1, 1.1, 3, 6, 200].map(roundStep), [1, 2, 5, 10, 200]);
});

test('ticks are round and have no trailing zeros', () => {
  assert.deepEqual(labels({ from: 0, to: 7e6, unit: units.time }, 4), ['0', '2 ms', '4 ms', '6 ms']);
  assert.deepEqual(labels({ from: 0, to: 3000, unit: units.bytes }, 4), ['0 B', '1 KiB', '2 KiB']);
  assert.deepEqual(labels({ from: 0, to: 2, unit: units.count, leastStep: 1 }, 10), ['0', '1', '2']);
  assert.deepEqual(labels({ from: 0.5, to: 2000, unit: units.number, log: true }, 5), ['1', '10', '100', '1 k']);
});

test('sizes that would print alike are labelled as offsets', () => {
  assert.deepEqual(labels({ from: 2 ** 30, to: 2 ** 30 + 2048, unit: units.bytes }, 2), ['1 GiB', '+1 KiB', '+2 KiB']);
});

test('an empty axis has no ticks', () => {
  assert.deepEqual(labels({ from: 0, to: 0, unit: units.count }, 5), []);
});

test('values and positions convert both ways, on linear and logarithmic axes', () => {
  assert.equal(shareAlong({ from: 10, to: 50 }, 20), 0.25);
  assert.equal(valueAlong({ from: 10, to: 50 }, 0.25), 20);
  assert.equal(shareAlong({ from: 1, to: 100, log: true }, 10), 0.5);
  assert.equal(valueAlong({ from: 1, to: 100, log: true }, 0.5), 10);
});

test('a curve rises to the peak of a bucket, then holds the last value to the end of the axis', () => {
  const buckets = { times_ns: [0, 500], counts: [1, 3] };
  const values = { min: [4, 1], max: [4, 9], last: [4, 2] };
  const { xs, ys } = curveLine(buckets, values, 'max', { from: 0, to: 1000 }, { color: 'compute' });
  assert.deepEqual(xs, [0, 500, 501, 1000]);
  assert.deepEqual(ys, [4, 9, 2, 2]);
});

test('a curve is split where it has no readings', () => {
  const last = [5, 6, null, 7];
  const curve = { times_ns: [0, 10, 20, 30], counts: [1, 1, 1, 1], values: { min: last, max: last, last } };
  const segments = curveSegments(curve, { from: 0, to: 50 });
  assert.deepEqual(
    segments.map(({ values }) => values.last),
    [[5, 6], [7]],
  );
  assert.deepEqual(
    segments.map(({ axis }) => axis.to),
    [20, 50],
  );
});

test('a time belongs to the last bucket that has started', () => {
  assert.deepEqual(
    [5, 10, 19, 99].map((ns) => bucketAt({ times_ns: [10, 20] }, ns)),
    [-1, 0, 0, 1],
  );
});

test('samples get a margin within the window, and a single sample gets the whole window', () => {
  const window = { start_ns: 0, end_ns: 201 };
  assert.deepEqual(paddedRange({ first_ns: 100, last_ns: 200 }, window), { start_ns: 98, end_ns: 201 });
  assert.deepEqual(paddedRange({ first_ns: 100, last_ns: 100 }, window), window);
});

test('an axis marks the values that it is given, unless they crowd', () => {
  const axis = { from: 1, to: 1024, log: true, unit: units.count, ticks: [1, 8, 9, 1024] };
  assert.deepEqual(labels(axis, 5), ['1', '8', '1,024']);
});
