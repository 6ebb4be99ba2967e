// table_fit.js - fits a table's columns to its width. This module does not use the DOM.

/**
 * The parts of a table's column that decide how much room it takes.
 * @typedef {{key: string, title: string, width?: number, unit?: unknown, bar?: unknown}} Sized
 */

/** A number over a bar is still readable at this width. */
const NARROW_BAR_PX = 88;

/** @param {Sized} column */
const usualWidth = ({ width, unit, title }) => width ?? (unit ? Math.max(84, title.length * 7.5 + 30) : 140);

/** @param {Sized} column */
const narrowWidth = (column) =>
  column.bar
    ? Math.min(usualWidth(column), Math.max(NARROW_BAR_PX, column.title.length * 7.5 + 30))
    : usualWidth(column);

/**
 * Returns how wide each column is, and which ones to leave out. If the columns need more than `roomPx`, bars get
 * narrower first. Then the dispensable columns are left out, in their order, until the rest fit.
 * @param {Sized[]} columns @param {string[]} dispensable Keys of columns. @param {number} roomPx
 */
export function fitColumns(columns, dispensable, roomPx) {
  const sumOf = (/** @type {(column: Sized) => number} */ width) => columns.reduce((sum, each) => sum + width(each), 0);
  const widthOf = sumOf(usualWidth) > roomPx ? narrowWidth : usualWidth;
  /** @type {Set<string>} */
  const omitted = new Set();
  let excessPx = sumOf(widthOf) - roomPx;
  for (const key of dispensable) {
    const column = columns.find((each) => each.key === key);
    if (!column || excessPx <= 0) continue;
    omitted.add(key);
    excessPx -= widthOf(column);
  }
  return { widthOf, omitted };
}
