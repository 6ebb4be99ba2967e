// listing.js - shows a module's HLO text. Only the visible lines are fetched and kept in the DOM.

/** @import { Params } from '../../base/types.js' */
import { getJson } from '../../base/api.js';
import { whileBusy } from '../../base/ready.js';
import { fill, h, onResize } from '../../widgets/dom.js';
import { shorten } from '../../widgets/format.js';

const LINE_PX = 18;
const PAGE_LINES = 200;
const LINE_CHARACTERS = 3000;
const TOKEN = /("(?:[^"\\]|\\.)*"|%[\w.-]+)/;

export class HloListing {
  /** @type {Map<number, Promise<string[]>>} */ #pages = new Map();
  /** @type {Map<number, HTMLElement>} */ #drawn = new Map();
  #body = h('div', { class: 'lines' });
  #total = 0;
  #chosen = -1;
  #params;
  #linkTo;
  #signal;

  /** @param {Params} params @param {(name: string) => string} linkTo @param {AbortSignal} signal */
  constructor(params, linkTo, signal) {
    this.#params = params;
    this.#linkTo = linkTo;
    this.#signal = signal;
    this.element = h('div', { class: 'listing', tabindex: 0, role: 'region', 'aria-label': 'HLO text' }, this.#body);
    this.element.onscroll = () => whileBusy(() => this.#draw());
    onResize(this.element, () => whileBusy(() => this.#draw()));
  }

  /**
   * Highlights an op's line and scrolls to it.
   * @param {string} op @param {AbortSignal} signal
   */
  async goTo(op, signal) {
    const { total, line } = await getJson('hlo', { ...this.#params, op, limit: 0 }, signal);
    const { scrollTop, clientHeight } = this.element;
    this.#total = total;
    this.#chosen = line;
    this.#body.style.height = `${total * LINE_PX}px`;
    if (line * LINE_PX < scrollTop || (line + 2) * LINE_PX > scrollTop + clientHeight)
      this.element.scrollTop = line * LINE_PX - clientHeight / 2;
    this.element.scrollLeft = 0;
    await this.#draw();
  }

  /** @param {number} number */
  async #text(number) {
    const offset = number - (number % PAGE_LINES);
    const page =
      this.#pages.get(offset) ??
      getJson('hlo', { ...this.#params, offset, limit: PAGE_LINES }, this.#signal).then(
        ({ text }) => text.split('\n'),
        (error) => {
          this.#pages.delete(offset);
          throw error;
        },
      );
    this.#pages.set(offset, page);
    return (await page)[number - offset];
  }

  /** @param {string} text */
  #marked(text) {
    const end = text.search(/, (metadata|backend_config)=/);
    const parts = shorten(end < 0 ? text : text.slice(0, end), LINE_CHARACTERS)
      .split(TOKEN)
      .map((part, at, all) =>
        at % 2 && part[0] === '%' && all[at + 1] !== '…'
          ? h('a', { href: this.#linkTo(part.slice(1)), tabindex: -1 }, part)
          : part,
      );
    return [...parts, end >= 0 && h('span', { class: 'note' }, shorten(text.slice(end), LINE_CHARACTERS))];
  }

  async #draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / LINE_PX) - 10);
    const end = Math.min(this.#total, first + Math.ceil(this.element.clientHeight / LINE_PX) + 20);
    const filling = [];
    for (const [number, line] of this.#drawn) {
      if (number >= first && number < end) continue;
      line.remove();
      this.#drawn.delete(number);
    }
    for (let number = first; number < end; number++) {
      let line = this.#drawn.get(number);
      if (!line) {
        const added = (line = h('div', { 'data-line': number + 1, style: { top: `${number * LINE_PX}px` } }));
        this.#body.insertBefore(added, this.#drawn.get(number + 1) ?? this.#next(number));
        this.#drawn.set(number, added);
        filling.push(this.#text(number).then((text) => fill(added, this.#marked(text))));
      }
      line.classList.toggle('chosen', number === this.#chosen);
    }
    await Promise.all(filling);
  }

  /**
   * Finds the element before which a line belongs. Lines stay in order in the DOM, so that the user can select and copy
   * them.
   * @param {number} number
   */
  #next = (number) => [...this.#body.children].find((line) => Number(line.getAttribute('data-line')) > number) ?? null;
}
