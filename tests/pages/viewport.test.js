import assert from 'node:assert/strict';
import { test } from 'node:test';
import { counterColumns } from '../../static/pages/timeline/counters.js';
import { eventAt } from '../../static/pages/timeline/lanes.js';
import { coveringTiles, TILE_POSITIONS } from '../../static/pages/timeline/tile_grid.js';
import { Viewport } from '../../static/pages/timeline/viewport.js';

/** Returns a view of part of a session that lasts 1000 ns. */
function viewOf(from, to, width = 100) {
  const view = Object.assign(new Viewport(1000), { width });
  view.show(from, to);
  return view;
}

test('times and pixels convert both ways', () => {
  assert.equal(viewOf(200, 400).x(250), 25);
  assert.equal(viewOf(200, 400).time(25), 250);
});

test('the view stays inside the session, and at least a nanosecond wide', () => {
  assert.deepEqual(viewOf(900, 1100).target, { from: 800, to: 1000 });
  assert.deepEqual(viewOf(-500, 5000).target, { from: 0, to: 1000 });
  assert.deepEqual(viewOf(10, 10).target, { from: 9.5, to: 10.5 });
});

test('a zoom keeps the time under the pointer in place', () => {
  const view = viewOf(200, 400);
  view.zoom(0.5, 25);
  assert.deepEqual(view.target, { from: 225, to: 325 });
});

test('an eased pan moves over several frames, and ends exactly on its target', () => {
  const view = viewOf(200, 400);
  view.pan(50, true);
  assert.equal(view.advance(16), true);
  assert.ok(view.from > 200 && view.from < 300);
  assert.equal(view.advance(1000), false);
  assert.deepEqual([view.from, view.to], [300, 500]);
});

test('the level of the tiles follows the zoom, up to the deepest level', () => {
  assert.deepEqual(coveringTiles(viewOf(0, 1000, 1024), 20), { level: 0, first: 0, last: 0 });
  assert.deepEqual(coveringTiles(viewOf(300, 550, 1024), 20), { level: 2, first: 1, last: 2 });
  assert.deepEqual(coveringTiles(viewOf(300, 550, 1024), 1), { level: 1, first: 0, last: 1 });
});

const wholeTile = (cell) => [{ cell, start: 0, end: 1000, from: 0, to: 1000 }];

test('the pointer finds an event that it is on or very near', () => {
  // One event, with index 7, runs from 500 ns for 100,000 ps: pixels 50 to 60.
  const rows = [TILE_POSITIONS / 2, 7, 0, 100_000, 1, 255];
  const pieces = wholeTile({ names: { names: ['dot'], activities: ['compute'] }, lanes: new Map([[0, { rows }]]) });
  const indexAt = (x) => eventAt(pieces, 0, viewOf(0, 1000), x)?.index;
  assert.deepEqual([45, 48, 55, 62, 65].map(indexAt), [undefined, 7, 7, 7, undefined]);
});

test('a counter keeps the extremes of a pixel, and then holds its last value', () => {
  const [least, greatest, last] = [1, 9, 5];
  const pieces = wholeTile({ track: { samples: [TILE_POSITIONS / 4, least, greatest, last] } });
  const columns = counterColumns(pieces, viewOf(0, 1000, 4));
  assert.deepEqual([...columns.least], [NaN, 1, 5, 5]);
  assert.deepEqual([...columns.greatest], [NaN, 9, 5, 5]);
});
