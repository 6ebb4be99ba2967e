import assert from 'node:assert/strict';
import { test } from 'node:test';
import { translateLink } from '../../static/shell/xprof.js';

const file = (host) => ({ host, path: `/logs/train/plugins/profile/2024_01_01/${host}.xplane.pb` });
const sessions = [{ id: 's1', name: 'train/2024_01_01', files: [file('w0'), file('w1')] }];
const translate = (link) => translateLink({ run: 'train/2024_01_01', ...link }, sessions);

test('a tool and a host lead to the matching page', () => {
  assert.deepEqual(translate({ tag: 'trace_viewer@', host: 'w1' }), {
    params: { session: 's1', view: 'timeline', host: 'w1' },
    remark: null,
  });
});

test('a run is also found by the end of its folder', () => {
  assert.equal(translate({ run: '2024_01_01' }).params.session, 's1');
});

test('the module comes from module_name, or from host in older links', () => {
  const { params } = translate({ tag: 'graph_viewer', module_name: 'jit_f(1)', node_name: 'fusion.2' });
  assert.deepEqual([params.view, params.module, params.op], ['graph', 'jit_f(1)', 'fusion.2']);
  assert.equal(translate({ tag: 'memory_viewer', host: 'jit_f(1)' }).params.module, 'jit_f(1)');
});

test('an unknown tool leads to the overview, and says so', () => {
  const { params, remark } = translate({ tag: 'constructor' });
  assert.equal(params.view, 'overview');
  assert.equal(remark, "There is no page like XProf's constructor, so this is the overview.");
});

test('an unknown run leads to the list of sessions, and says so', () => {
  assert.deepEqual(translate({ run: 'eval' }), {
    params: { view: 'sessions' },
    remark: 'No session here matches the run "eval".',
  });
});
