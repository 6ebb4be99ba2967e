// tooltip.js - the shared tooltip. Elements opt in with `data-tip`; canvases and charts call showTip().

/** @import { Child } from './dom.js' */
import { byId, fill } from './dom.js';
import { clamp } from './math.js';

const DELAY_MS = 250;
let timer = 0;

/** @param {number} x @param {number} y @param {...(Child | Child[])} content */
export function showTip(x, y, ...content) {
  const tip = byId('tooltip');
  fill(tip, ...content);
  tip.hidden = false;
  const left = clamp(x + 12, 4, innerWidth - tip.offsetWidth - 4);
  const top = y + 18 + tip.offsetHeight > innerHeight ? Math.max(4, y - tip.offsetHeight - 10) : y + 18;
  tip.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px)`;
}

export function hideTip() {
  clearTimeout(timer);
  byId('tooltip').hidden = true;
}

/**
 * Returns an element's tooltip, or else its full text if the text is cut off.
 * @param {Element} element
 */
function tipOf(element) {
  const cut = element.closest('.cut');
  const whole = cut && cut.scrollWidth > cut.clientWidth ? cut.textContent : null;
  return (element.closest('[data-tip]')?.getAttribute('data-tip') ?? whole)?.slice(0, 1500);
}

/** @param {EventTarget | null} target @param {number} x @param {number} y */
function schedule(target, x, y) {
  hideTip();
  timer = setTimeout(() => {
    const text = target instanceof Element && target.isConnected && tipOf(target);
    if (text) showTip(x, y, text);
  }, DELAY_MS);
}

export function installTooltips() {
  addEventListener('pointerover', (event) => schedule(event.target, event.clientX, event.clientY));
  addEventListener('focusin', ({ target }) => {
    if (!(target instanceof Element && target.matches(':focus-visible'))) return;
    const box = target.getBoundingClientRect();
    schedule(target, box.left - 12, box.bottom - 12);
  });
  for (const type of ['pointerdown', 'keydown', 'scroll']) addEventListener(type, hideTip, true);
  document.documentElement.addEventListener('pointerleave', hideTip);
}
