import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rooflinePlotData } from '../../static/pages/roofline/roofline_chart.js';

const figure = (key, value) => ({ key, title: key, value, datasheet: value, measured: null });
const ceilings = {
  data_type: 'bf16',
  figures: [
    figure('bf16', 900e12),
    figure('hbm', 1600e9),
    figure('host_to_device', 32e9),
    figure('interconnect', 360e9),
  ],
};
const second = { name: 'op', flops: 0, time_ns: 1e9, ideal_ns: 5e8, hbm_bytes_per_s: 1 };

function marksOf(row) {
  const reply = { ceilings, rows: [row], steps: [], utilization: {} };
  return rooflinePlotData(reply, [row], { level: 'hbm', zoom: null, isChosen: () => false }).marks;
}

for (const [title, row] of Object.entries({
  'host link': { ...second, activity: 'copy', bound: 'host_transfer', hbm_bytes: 16e9, host_bytes: 16e9 },
  interconnect: { ...second, activity: 'communication', bound: 'communication', hbm_bytes: 720e9, link_bytes: 180e9 },
}))
  test(`an op at half of the ${title} is drawn at half the height of that slope`, () => {
    const marks = marksOf(row);
    assert.ok(marks.some(({ label }) => label?.startsWith(title)));
    const slope = marks.find(({ type, color }) => type === 'line' && color === row.activity);
    const point = marks.flatMap(({ items }) => items ?? []).find(({ data }) => data.row);
    assert.ok(Math.abs(point.y / point.x / (slope.ys[0] / slope.xs[0]) - 0.5) < 1e-9);
  });

test('a link that bounds no op is not drawn', () => {
  const marks = marksOf({ ...second, activity: 'compute', bound: 'memory', bytes: 1e9, hbm_bytes: 1e9 });
  assert.ok(!marks.some(({ label }) => /host link|interconnect/.test(label ?? '')));
});
