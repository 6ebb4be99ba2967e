import assert from 'node:assert/strict';
import { test } from 'node:test';
import { atCurrentOrigin, originOf } from '../../static/base/origin.js';
import { queryString } from '../../static/base/query.js';
import { applyChanges, parseSelection, withoutLostPlaces } from '../../static/base/selection.js';

const changed = (state, changes) => queryString(applyChanges(state, changes));

test('a range with one end reaches to the start or the end of the session', () => {
  assert.deepEqual(parseSelection({ start_ns: '5' }, 90).range, { start_ns: 5, end_ns: 90 });
  assert.deepEqual(parseSelection({ end_ns: '5' }, 90).range, { start_ns: 0, end_ns: 5 });
  assert.equal(parseSelection({}, 90).range, null);
});

test('a change drops what it contradicts, and nothing else', () => {
  const state = { hosts: 'a,b', tracks: 'a-1', start_ns: '1', end_ns: '2', event: 'a-1-0', q: 'x' };
  assert.equal(changed(state, { host: 'c' }), 'start_ns=1&end_ns=2&q=x&host=c');
  assert.equal(
    changed(state, { device: 'd', event: 'b-2-0' }),
    'hosts=a,b&start_ns=1&end_ns=2&event=b-2-0&q=x&device=d',
  );
  assert.equal(changed(state, { step: 'a-s1' }), 'hosts=a,b&tracks=a-1&event=a-1-0&q=x&step=a-s1');
  assert.equal(changed(state, { hosts: 'a,b', device: null }), queryString(state));
  assert.equal(changed({ step: 'a-s1' }, { start_ns: 0 }), 'start_ns=0');
  assert.equal(changed({ step: 'a-s1', step_marker: 'f' }, { step_marker: null }), '');
});

test('a page that was left loses its event only if the selection moved elsewhere', () => {
  const left = { host: 'a', event: 'a-1-0', q: 'x' };
  assert.deepEqual(withoutLostPlaces(left, {}), left);
  assert.deepEqual(withoutLostPlaces(left, { host: 'b' }), { host: 'a', q: 'x' });
});

test('times follow the host that they are about', () => {
  const host = (id, start_ns) => ({ id, name: id, start_ns });
  const state = { event: 'b-1-0', from_ns: '10', mark: '20,30', baseline_start_ns: '5', y: '7' };
  const origin = originOf(state, [host('a', 0), host('b', 4)]);
  assert.equal(origin, 'b,4');
  assert.deepEqual(atCurrentOrigin({ ...state, origin }, [host('c', 0), host('a', 99), host('b', 104.5)]), {
    ...state,
    from_ns: '110.5',
    mark: '120.5,130.5',
  });
  assert.deepEqual(atCurrentOrigin({ ...state, origin }, [host('c', 0)]), state);
  assert.equal(originOf({ event: 'b-1-0' }, [host('a', 0), host('b', 4)]), null);
});
