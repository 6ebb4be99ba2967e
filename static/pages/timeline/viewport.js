// viewport.js - the visible range of time, which eases towards a target when the user zooms or pans. This module does
// not use the DOM.

/** @import { Range } from '../../base/types.js' */
import { clamp } from '../../widgets/math.js';

const EASING_MS = 35;

export class Viewport {
  from = 0;
  to = 1;
  width = 1;
  /** The range that the view is moving towards. */
  target = { from: 0, to: 1 };

  /** @param {number} durationNs @param {Range} [bounds] The view stays within these, or else within the session. */
  constructor(durationNs, bounds) {
    this.duration = durationNs || 1;
    this.leastFrom = bounds?.start_ns ?? 0;
    this.mostSpan = bounds ? bounds.end_ns - bounds.start_ns : this.duration;
    // The zoom is limited so that doubles can still tell neighbouring pixels apart.
    this.leastSpan = Math.min(this.mostSpan, Math.max(1, this.duration * 2 ** -40));
  }

  get span() {
    return this.to - this.from;
  }

  get zooming() {
    return Math.abs((this.target.to - this.target.from) / this.span - 1) > 0.001;
  }

  /** @param {number} ns */
  x(ns) {
    return ((ns - this.from) / this.span) * this.width;
  }

  /** @param {number} x */
  time(x) {
    return this.from + (x / this.width) * this.span;
  }

  /** @param {number} from @param {number} to @param {boolean} eased */
  show(from, to, eased = false) {
    const span = clamp(to - from, this.leastSpan, this.mostSpan);
    const start = clamp(
      span === to - from ? from : (from + to - span) / 2,
      this.leastFrom,
      this.leastFrom + this.mostSpan - span,
    );
    this.target = { from: start, to: start + span };
    if (!eased) Object.assign(this, this.target);
  }

  /**
   * Zooms while keeping the time under `x` in place.
   * @param {number} factor Above 1 zooms out.
   * @param {number} x
   */
  zoom(factor, x) {
    const { from, to } = this.target;
    const span = clamp((to - from) * factor, this.leastSpan, this.mostSpan);
    const start = from + (x / this.width) * (to - from - span);
    this.show(start, start + span, true);
  }

  /** @param {number} pixels @param {boolean} eased */
  pan(pixels, eased) {
    const { from, to } = this.target;
    const shift = (pixels / this.width) * (to - from);
    this.show(from + shift, to + shift, eased);
  }

  /**
   * Advances the animation by one frame. Returns whether the view is still moving.
   * @param {number} elapsedMs
   */
  advance(elapsedMs) {
    const { from, to } = this.target;
    const part = 1 - Math.exp(-elapsedMs / EASING_MS);
    this.from += (from - this.from) * part;
    this.to += (to - this.to) * part;
    const far = Math.max(Math.abs(this.x(from)), Math.abs(this.x(to) - this.width)) > 1;
    if (!far) Object.assign(this, this.target);
    return far;
  }
}
