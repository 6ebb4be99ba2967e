// canvas.js - sizes a canvas for the screen's resolution, and shortens text to fit on it.

/**
 * Sizes a canvas in CSS pixels and returns its context, scaled to them.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function prepareCanvas(canvas, width, height) {
  const [pixelWidth, pixelHeight] = [width, height].map((size) => Math.max(1, Math.round(size * devicePixelRatio)));
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight || !canvas.style.width) {
    Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.textBaseline = 'middle';
  return context;
}

/**
 * Caches the width of each character. All callers must use the same font.
 * @type {Map<string, number>}
 */
const widths = new Map();

/**
 * Returns as much of `text` as fits in `room` pixels, with an ellipsis if it was cut.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} room
 */
export function fitText(context, text, room) {
  /** @param {string} character */
  const widthOf = (character) => {
    if (!widths.has(character)) widths.set(character, context.measureText(character).width);
    return widths.get(character) ?? 0;
  };
  const roomBeforeDots = room - widthOf('…');
  let [used, length, kept] = [0, 0, 0];
  for (const character of text) {
    used += widthOf(character);
    length += character.length;
    if (used > room || length > 600) return kept > 1 ? `${text.slice(0, kept)}…` : '';
    if (used <= roomBeforeDots) kept = length;
  }
  return text;
}
