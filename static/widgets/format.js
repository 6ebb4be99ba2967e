// format.js - formats numbers with three or four digits and a unit that suits the value. This module does not use the
// DOM.

/** @typedef {{short: (value: number) => string, exact: (value: number) => string}} Unit */

const grouped = new Intl.NumberFormat('en-US', { maximumFractionDigits: 3 });

/** @param {number} value */
function digits(value) {
  const size = Math.abs(value);
  return value.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

/** @param {number} value @param {number} base @param {string[]} units */
function scaled(value, base, units) {
  let step = 0;
  for (; Math.abs(value) >= base - 0.5 && step < units.length - 1; step++) value /= base;
  return `${step === 0 && Number.isInteger(value) ? value : digits(value)} ${units[step]}`.trim();
}

/** @param {number} ns */
export function duration(ns) {
  if (ns === 0) return '0';
  if (ns >= 7200e9) return `${digits(ns / 3600e9)} h`;
  return Math.abs(ns) < 1 ? `${Math.round(ns * 1000)} ps` : scaled(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

/**
 * Formats a point in time with enough digits to tell apart two points that are `stepNs` apart.
 * @param {number} ns @param {number} stepNs
 */
export function instant(ns, stepNs) {
  if (ns === 0) return '0';
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(Math.abs(ns)) / 3)));
  const size = 1000 ** power;
  const decimals = Math.min(12, Math.max(0, Math.ceil(Math.log10(size / stepNs) - 1e-9)));
  const digitsOnly = (ns / size).toFixed(decimals);
  const text = decimals > 5 ? digitsOnly.replace(/(?<=\.(\d{3})+)(?=\d)/g, '\u202f') : digitsOnly;
  return `${text} ${['ns', 'µs', 'ms', 's'][power]}`;
}

/** @param {number} value */
export const count = (value) => grouped.format(value);

/** @param {number} number @param {string} noun @param {string} nouns */
export const plural = (number, noun, nouns = `${noun}s`) => `${count(number)} ${number === 1 ? noun : nouns}`;

/** @param {number} share */
export function percent(share) {
  if (share > 0 && share < 0.0005) return '<0.1%';
  if (share >= 0.9995 && share < 1 - 1e-9) return '>99.9%';
  return `${(share * 100).toFixed(share === 0 || Math.abs(share - 1) <= 1e-9 ? 0 : 1)}%`;
}

/** @param {string} text @param {number} length */
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/**
 * Strips the return type and the namespaces from a C++ kernel's name.
 * @param {string} name
 */
export const briefName = (name) => name.replace(/^void (?:(?:\w+|\(anonymous namespace\))::)*/, '');

/**
 * Strips the folders from a Python frame's file and line.
 * @param {string} source
 */
export const briefSource = (source) => source.replace(/^\S*\//, '');

/**
 * Strips the folders from a name such as "torch/nn/functional.py(1520): dropout", and leaves other names as they are.
 * @param {string} name
 */
export const briefFrame = (name) => name.replace(/^\S*\/(?=[^/\s]+\.py\(\d+\): )/, '');

/**
 * Formats any JSON value as text.
 * @param {unknown} value @returns {string}
 */
export const jsonText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

/** @param {number} base @param {string[]} prefixes @param {string} suffix @returns {Unit} */
const scaledUnit = (base, prefixes, suffix) => ({
  short: (value) =>
    scaled(
      value,
      base,
      prefixes.map((prefix) => prefix + suffix),
    ),
  exact: (value) => `${count(value)} ${suffix}`.trim(),
});

const DECIMAL = ['', 'k', 'M', 'G', 'T', 'P', 'E'];

/** @satisfies {Record<string, Unit>} */
export const units = {
  time: { short: duration, exact: (ns) => `${count(ns)} ns` },
  instant: {
    short: (ns) => instant(ns, Math.min(1e6, Math.max(Math.abs(ns) / 1e4, 1))),
    exact: (ns) => `${count(ns)} ns`,
  },
  count: { short: count, exact: count },
  share: { short: percent, exact: (share) => `${(share * 100).toFixed(4)}%` },
  number: scaledUnit(1000, DECIMAL, ''),
  bytes: scaledUnit(1024, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi'], 'B'),
  flops: scaledUnit(1000, DECIMAL, 'FLOP'),
  flopRate: scaledUnit(1000, DECIMAL, 'FLOP/s'),
  byteRate: scaledUnit(1000, DECIMAL, 'B/s'),
};

/** @param {(value: number) => string} text @returns {(value: number) => string} */
const signed = (text) => (value) => `${value > 0 ? '+' : value < 0 ? '−' : ''}${text(Math.abs(value))}`;

/** @param {Unit} unit @returns {Unit} */
export const changeUnit = (unit) => ({ short: signed(unit.short), exact: signed(unit.exact) });

export const timeChange = changeUnit(units.time);

export const shareChange = changeUnit(units.share);
