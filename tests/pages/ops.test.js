import assert from 'node:assert/strict';
import { test } from 'node:test';
import { depthOf, initiallyExpanded, pathTo } from '../../static/pages/ops/op_tree.js';
import { briefShapes } from '../../static/pages/roofline/op_labels.js';

const op = (name) => ({ name, type: 'op', self_ns: 1, children: [{ name: `${name}.inner`, type: 'fused' }] });
const group = (name, opCount) => ({
  name,
  type: 'scope',
  self_ns: opCount,
  children: Array.from({ length: opCount }, (_, at) => op(`${name}${at}`)),
});
const root = { name: 'root', type: 'root', children: [group('a', 20), group('b', 15), group('c', 5)] };
const names = (nodes) => nodes.map(({ name }) => name);

test('the path to an op runs from the root', () => {
  assert.deepEqual(names(pathTo(root, ({ name }) => name === 'b3')), ['root', 'b', 'b3']);
  assert.deepEqual(
    pathTo(root, () => false),
    [],
  );
});

test('fused instructions do not add to the depth of the tree', () => {
  assert.equal(depthOf(root), 3);
});

test('the costliest group starts expanded, and so do others that still fit on a screen', () => {
  assert.deepEqual(names(initiallyExpanded(root)), ['a', 'c']);
});

test('shapes are shortened, and scalars are left out', () => {
  assert.equal(briefShapes('[[8, 4], [], [4]]'), '8×4, 4');
  assert.equal(briefShapes(null), '');
});
