import assert from 'node:assert/strict';
import { test } from 'node:test';
import { hostRangeParams } from '../../static/pages/fleet/links.js';
import { parseQuery, parseRange, queryString, rangeParams, splitList } from '../../static/base/query.js';

test('empty values and the token are not part of the state', () => {
  assert.deepEqual(parseQuery('?view=timeline&q=&token=secret&y=0'), { view: 'timeline', y: '0' });
});

test('a query string leaves out what is unset, and keeps commas readable', () => {
  assert.equal(queryString({ session: 'a,b', host: null, device: undefined, q: '', y: 0 }), 'session=a,b&y=0');
});

test('any name survives the trip through a query string', () => {
  const state = { op: 'a&b=c #1 + 100%2C µ', q: '<script>' };
  assert.deepEqual(parseQuery(queryString(state)), state);
});

test('a range needs two finite numbers in rising order', () => {
  assert.deepEqual(parseRange('1.5', '20'), { start_ns: 1.5, end_ns: 20 });
  assert.equal(parseRange('20', '20'), null);
  assert.equal(parseRange('1', undefined), null);
  assert.equal(parseRange('0', 'Infinity'), null);
});

test('a link to a range marks it, with a margin that stops at time 0', () => {
  assert.deepEqual(rangeParams(1000, 400), { view: 'timeline', from_ns: 900, to_ns: 1500, mark: '1000,1400' });
  assert.deepEqual(rangeParams(10, 400), { view: 'timeline', from_ns: 0, to_ns: 510, mark: '10,410' });
});

test('an absent list is empty', () => {
  assert.deepEqual(splitList(undefined), []);
  assert.deepEqual(splitList('0-1,0-2'), ['0-1', '0-2']);
});

test('a link names its hosts unless they are all of them', () => {
  const timeline = { hosts: ['a', 'b', 'c'].map((name) => ({ name, id: name.repeat(6) })) };
  assert.equal(hostRangeParams(timeline, 0, 10, ['c', 'a']).hosts, 'aaaaaa,cccccc');
  assert.equal(hostRangeParams(timeline, 0, 10, ['c', 'a', 'b']).hosts, null);
});
