import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  briefFrame,
  briefName,
  briefSource,
  duration,
  instant,
  percent,
  plural,
  shareChange,
  shorten,
  timeChange,
  units,
} from '../../static/widgets/format.js';
import { celsius, joules, watts } from '../../static/pages/power/units.js';

test('a duration has three digits and the unit that suits it', () => {
  assert.equal(duration(0), '0');
  assert.equal(duration(0.25), '250 ps');
  assert.equal(duration(12), '12 ns');
  assert.equal(duration(1234), '1.23 µs');
  assert.equal(duration(45_600_000), '45.6 ms');
  assert.equal(duration(3600e9), '3600 s');
  assert.equal(duration(9000e9), '2.50 h');
});

test('a value that rounds up to 1000 moves to the next unit', () => {
  assert.equal(duration(999_400), '999 µs');
  assert.equal(duration(999_600), '1.00 ms');
});

test('an instant has enough digits to tell it from its neighbours', () => {
  assert.equal(instant(1_234_567, 1e6), '1 ms');
  assert.equal(instant(1_234_567, 1e3), '1.235 ms');
  assert.equal(instant(1_234_567, 1), '1.234\u202f567 ms');
});

test('a share reads 0% or 100% only when it is exactly that', () => {
  assert.deepEqual([0, 0.0001, 0.256, 0.9999, 1].map(percent), ['0%', '<0.1%', '25.6%', '>99.9%', '100%']);
});

test('sizes count in powers of 1024, and rates in powers of 1000', () => {
  assert.equal(units.bytes.short(1536), '1.50 KiB');
  assert.equal(units.bytes.exact(1536), '1,536 B');
  assert.equal(units.byteRate.short(1536), '1.54 kB/s');
  assert.equal(units.flopRate.short(197e12), '197 TFLOP/s');
});

test('a change carries its sign', () => {
  assert.deepEqual([1500, -1500, 0].map(timeChange.short), ['+1.50 µs', '−1.50 µs', '0']);
  assert.equal(shareChange.short(-0.05), '−5.0%');
});

test('power and energy take prefixes, and temperature does not', () => {
  assert.equal(watts.short(1400), '1.40 kW');
  assert.equal(joules.short(0.25), '250 mJ');
  assert.equal(celsius.short(71.26), '71.3 °C');
});

test('a count agrees with its noun', () => {
  assert.equal(plural(1, 'step'), '1 step');
  assert.equal(plural(1200, 'step'), '1,200 steps');
  assert.equal(plural(2, 'clock is', 'clocks are'), '2 clocks are');
});

test('long names are shortened', () => {
  assert.equal(shorten('fusion', 6), 'fusion');
  assert.equal(shorten('fusion.1', 6), 'fusio…');
  assert.equal(briefName('void at::native::(anonymous namespace)::softmax<float>(int)'), 'softmax<float>(int)');
  assert.equal(briefSource('/src/model/layers.py:12'), 'layers.py:12');
});

test('a Python function loses the folders of its file, and other names keep their slashes', () => {
  assert.equal(briefFrame('torch/nn/functional.py(1520): dropout'), 'functional.py(1520): dropout');
  assert.equal(briefFrame('model/layer_0/dot'), 'model/layer_0/dot');
});
