// colors.js - the colours of activities, which are the same on every page. The colour values are in base.css.

import { h } from './dom.js';

/** @type {Record<string, string>} */
export const ACTIVITY_NAMES = {
  compute: 'Compute',
  communication: 'Communication',
  copy: 'Copy',
  control: 'Control flow',
  input: 'Input',
  compile: 'Compile',
  sync: 'Waiting',
  launch: 'Launch',
  profiler: 'Profiler',
  other: 'Other',
};

/** @param {string | null | undefined} activity */
export const colorOf = (activity) => `var(--${activity ?? 'other'}, var(--other))`;

/**
 * Builds a small square of a colour.
 * @param {string | null | undefined} color @param {string} [tip]
 */
export const colorDot = (color, tip) => h('span', { class: 'swatch', style: { background: colorOf(color) }, tip });

/**
 * Builds the square of an activity, with the activity's name as its tooltip.
 * @param {string | null | undefined} activity
 */
export const swatch = (activity) => colorDot(activity, ACTIVITY_NAMES[activity ?? '']);
