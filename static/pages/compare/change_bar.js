// change_bar.js - the bar that shows a change in time, with its interval.

/** @import { Change } from './types.js' */
import { h } from '../../widgets/dom.js';

/**
 * Draws a change as a bar from the middle, with its interval as a line.
 * @param {Pick<Change, 'change_ns' | 'change_low_ns' | 'change_high_ns'> & {status?: string}} change @param {number} most
 */
export function changeBar({ status, change_ns: change, change_low_ns: low, change_high_ns: high }, most) {
  /** @param {number} from @param {number} to */
  const span = (from, to) => {
    const [left, right] = [from, to].map((ns) => 50 + 50 * Math.max(-1, Math.min(1, ns / (most || 1))));
    return { left: `${Math.min(left, right)}%`, width: `${Math.abs(right - left)}%` };
  };
  const isNoise = status
    ? status === 'same' || status === 'unknown'
    : low != null && high != null && low <= 0 && high >= 0;
  return h(
    'div',
    { class: 'change' },
    change != null && h('span', { class: isNoise ? 'noise' : change > 0 ? 'up' : 'down', style: span(0, change) }),
    low != null && high != null && h('i', { style: span(low, high) }),
  );
}
