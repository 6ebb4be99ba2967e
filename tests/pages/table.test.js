import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toCsv } from '../../static/widgets/csv.js';
import { fitColumns } from '../../static/widgets/table_fit.js';
import { comparatorFor, flattenRows } from '../../static/widgets/table_rows.js';

const node = (name, ...children) => ({ name, children });
const tree = [node('model', node('mlp', node('dot')), node('attention')), node('loss')];

/** Returns the visible rows, each indented by its depth. */
function visible({ open = [], filter, compare = null }) {
  const options = {
    children: (row) => row.children,
    isOpen: (row) => open.includes(row.name),
    matches: filter ? (row) => row.name === filter : null,
    compare,
  };
  return flattenRows(tree, options).map(({ row, depth }) => ' '.repeat(depth) + row.name);
}

test('only expanded rows show their children', () => {
  assert.deepEqual(visible({}), ['model', 'loss']);
  assert.deepEqual(visible({ open: ['model'] }), ['model', ' mlp', ' attention', 'loss']);
});

test('a filter expands the ancestors of a match, and keeps its descendants', () => {
  assert.deepEqual(visible({ filter: 'dot' }), ['model', ' mlp', '  dot']);
  assert.deepEqual(visible({ filter: 'mlp', open: ['mlp'] }), ['model', ' mlp', '  dot']);
  assert.deepEqual(visible({ filter: 'missing' }), []);
});

test('rows are sorted among their siblings', () => {
  const compare = comparatorFor((row) => row.name, false);
  assert.deepEqual(visible({ open: ['model'], compare }), ['loss', 'model', ' attention', ' mlp']);
});

test('unknown values sort last in both directions', () => {
  const sorted = (descending) => [2, null, 0, 10].sort(comparatorFor((value) => value, descending));
  assert.deepEqual(sorted(false), [0, 2, 10, null]);
  assert.deepEqual(sorted(true), [10, 2, 0, null]);
});

test('CSV keeps exact numbers, and quotes only where needed', () => {
  assert.equal(
    toCsv([
      ['a,b', 'say "hi"', 'x\ny'],
      [-0.125, null, ['f', 'g']],
    ]),
    '"a,b","say ""hi""","x\ny"\r\n-0.125,,f > g\r\n',
  );
});

test('CSV text cannot become a formula in a spreadsheet', () => {
  assert.equal(toCsv([['=1+1', '+1', '-1', '@A1']]), "'=1+1,'+1,'-1,'@A1\r\n");
});

test('a narrow table first narrows its bars, and then leaves out columns in the given order', () => {
  const columns = [
    { key: 'name', title: 'Name', width: 200 },
    { key: 'share', title: 'Share', width: 188, bar: () => 'red' },
    { key: 'mean', title: 'Mean', width: 80 },
    { key: 'slack', title: 'Slack', width: 80 },
  ];
  const fit = (roomPx) => {
    const { widthOf, omitted } = fitColumns(columns, ['absent', 'slack', 'mean'], roomPx);
    return [widthOf(columns[1]), ...omitted];
  };
  assert.deepEqual([548, 448, 447, 100].map(fit), [[188], [88], [88, 'slack'], [88, 'slack', 'mean']]);
});
