// table.js - the table component. It sorts, filters, hides columns, nests rows and exports CSV. Only visible rows are
// in the DOM.

/** @import { Params } from '../base/types.js' */
/** @import { Child } from './dom.js' */
/** @import { Unit } from './format.js' */
/** @import { VisibleRow } from './table_rows.js' */
import { getForForm, getJson, signalFactory } from '../base/api.js';
import { embedded } from '../base/embedded.js';
import { debounced, whileBusy } from '../base/ready.js';
import { currentState, recordState } from '../base/url.js';
import { ROW_LIMIT } from './columns.js';
import { toCsv } from './csv.js';
import { button, download, fill, h, icon, onResize, popup, preference } from './dom.js';
import { count, plural, shorten } from './format.js';
import { clamp } from './math.js';
import { fitColumns } from './table_fit.js';
import { comparatorFor, flattenRows } from './table_rows.js';
import { figure, unknown } from './values.js';

/**
 * @template T
 * @typedef {object} Column
 * @property {string} key The row's field, and the column's name in CSV and in `sort`.
 * @property {string} title
 * @property {string} tip How the value is computed.
 * @property {Unit} [unit] Marks the column as numeric, and formats its values.
 * @property {number} [width] In pixels; the minimum width if the column grows.
 * @property {number} [grow] The column's share of the spare width.
 * @property {boolean} [hidden] The column is hidden until the user turns it on.
 * @property {boolean} [comesLater] The values arrive after the table is drawn, so the column is shown without any.
 * @property {boolean} [graphic] The column is a graphic, and is left out of CSV.
 * @property {boolean} [sums] The values add up, so their sum is shown while the table is sorted by the column.
 * @property {string} [missing] Why a value may be unknown.
 * @property {(row: T) => string} [bar] The colour of a bar behind the number.
 * @property {(row: T) => unknown} [value]
 * @property {string} [sortKey] The field that the rows are sorted by instead of `key`, here and on the server.
 * @property {(row: T) => unknown} [order] What the rows are sorted by, instead of the value.
 * @property {(row: T) => Child | Child[]} [cell]
 */

/**
 * @template T
 * @typedef {object} Options
 * @property {string} name Names the CSV file and the saved choice of columns.
 * @property {Column<T>[]} columns
 * @property {string[]} [dispensable] The keys of the columns that are left out, in this order, while the table is too
 *   narrow for them.
 * @property {T[]} rows
 * @property {string} [key] The field that identifies a row, which is the table's key in the API. The default is `id`.
 * @property {number} [total] If there are more than `rows`, `source` sorts and filters, and supplies the CSV's rows.
 * @property {{view: string, params: Params}} [source]
 * @property {object} [sums] The reply of `source`, whose members named like columns are sums over all rows.
 * @property {string} [sort] A column's key, with "-" in front for descending.
 * @property {string} [urlPrefix] The order and the filter are in the URL as PREFIXsort and PREFIXq. The default is the
 *   name, with underscores for spaces and one at its end.
 * @property {Child[]} [tools] Shown at the start of the toolbar.
 * @property {number} [maxRows] Makes the table as tall as its rows, up to this many. Otherwise it fills its parent.
 * @property {boolean} [showsAllColumns] Ignores the saved choice of columns, and shows those without a value too.
 * @property {boolean} [small] Leaves out the filter.
 * @property {(row: T) => T[] | undefined} [children]
 * @property {(row: T) => string} [searchText] What the filter looks in, instead of the columns of text.
 * @property {(row: T) => void} [onOpen] Called on a click or on Enter.
 */

const ROW_PX = 24;
const SPARE_ROWS = 6;
const CELL_CHARACTERS = 1500;

/** @template T @param {Column<T>} column @param {T} row @returns {any} */
const valueOf = (column, row) => (column.value ? column.value(row) : /** @type {any} */ (row)[column.key]);

/**
 * Returns whether the user wants each column that they have turned on or off. Other columns are not remembered, because
 * one that is empty in this session may have values in the next.
 * @param {string} table
 */
const columnChoices = (table) =>
  new Map(
    [...new URLSearchParams(preference(`column_choices.${table}`) ?? '')].map(([key, on]) => [key, on === 'true']),
  );

/** @param {string} table @param {string} key @param {boolean} isOn */
function saveColumnChoice(table, key, isOn) {
  const pairs = [...columnChoices(table).set(key, isOn)].map(([each, on]) => [each, String(on)]);
  preference(`column_choices.${table}`, String(new URLSearchParams(pairs)));
}

/** @template T */
export class Table {
  /** @type {VisibleRow<T>[]} */ #lines = [];
  /** @type {Map<number, HTMLElement>} */ #drawn = new Map();
  /** @type {Set<T>} */ #opened = new Set();
  /** @type {Map<Column<T>, number>} */ #greatest = new Map();
  /** @type {T | undefined} */ #selected;
  /** @type {string | undefined} */ #selectedKey;
  /** @type {Promise<void> | undefined} */ #loading;
  /** @type {any} */ #sums;
  /** @type {Column<T>[]} The columns of `#shown` that there is room for. */ #fitted = [];
  #chooser = button('Columns', () => this.#chooseColumns(), { class: 'quiet', 'aria-label': 'Columns' });
  #nextSignal = signalFactory();
  #head = h('div', { class: 'head', role: 'row' });
  #body = h('div', { class: 'rows', role: 'rowgroup' });
  #rowCount = h('span', { class: 'tally' });
  #options;
  #rows;
  #total;
  #remote;
  #sort;
  #shown;
  #filter;
  #scroller;

  /** @param {Options<T>} options */
  constructor(options) {
    const { name, rows, urlPrefix = `${name.replaceAll(' ', '_')}_` } = options;
    const saved = currentState();
    this.#options = { ...options, urlPrefix };
    this.#rows = rows;
    this.#sums = options.sums;
    this.#total = options.total ?? rows.length;
    // A report has no more rows to give, so its tables sort and filter those that they have.
    this.#remote = this.#total > rows.length && !embedded ? options.source : undefined;
    this.#sort = saved[`${urlPrefix}sort`] ?? options.sort ?? '';
    this.#shown = this.#firstColumns();
    this.#filter = h('input', { type: 'search', placeholder: 'Filter', 'aria-label': `Filter ${name}` });
    this.#filter.value = saved[`${urlPrefix}q`] ?? '';
    this.#filter.oninput = debounced(this.#remote ? 250 : 60, () => this.#changed());
    const role = options.children ? 'treegrid' : 'grid';
    this.#scroller = h('div', { class: 'scroller', role, tabindex: 0, 'aria-label': name }, this.#head, this.#body);
    this.#scroller.onscroll = () => this.#drawRows();
    this.#scroller.onkeydown = (event) => this.#keyPressed(event);
    if (options.maxRows) this.#scroller.style.maxHeight = `${(options.maxRows + 1) * ROW_PX + 3}px`;
    this.element = h(
      'div',
      { class: options.maxRows ? 'table' : 'table tall', 'data-table': name },
      this.#toolbar(),
      this.#scroller,
    );
    // The selected row stays in sight when the table is first laid out, and when the details panel takes room.
    onResize(this.#scroller, () => {
      if (this.#fit()) this.refresh();
      this.#highlight(this.#selected);
    });
    this.refresh();
    if (this.#remote && (this.#filter.value || this.#sort !== (options.sort ?? ''))) whileBusy(() => this.#changed());
  }

  /**
   * Highlights the row with a key and returns it. A row beyond the first page is fetched, and listed first.
   * @param {string | number | null | undefined} key
   */
  async selectKey(key) {
    const wanted = (this.#selectedKey = key == null ? undefined : String(key));
    await this.#loading;
    const row = await this.#find(wanted);
    if (this.#selectedKey === wanted) this.#highlight(row);
    return row;
  }

  /** @param {T | undefined} row */
  #keyOf(row) {
    const key = /** @type {any} */ (row)?.[this.#options.key ?? 'id'];
    return key == null ? undefined : String(key);
  }

  /** @param {string | undefined} key @returns {Promise<T | undefined>} */
  async #find(key) {
    if (key === undefined) return undefined;
    const listed = () => this.#rows.find((row) => this.#keyOf(row) === key);
    if (!this.#remote || listed()) return listed();
    const [row] = (await getJson(this.#remote.view, { ...this.#remote.params, row: key })).rows ?? [];
    if (row && !listed() && !this.#filter.value) {
      this.#rows = [row, ...this.#rows];
      this.refresh();
    }
    return listed() ?? row;
  }

  /**
   * Highlights a row and scrolls to it.
   * @param {T | undefined} row @param {T[]} ancestors These rows are expanded first.
   */
  select(row, ancestors = []) {
    this.#selectedKey = undefined;
    this.#highlight(row, ancestors);
  }

  /** @param {T | undefined} row @param {T[]} ancestors */
  #highlight(row, ancestors = []) {
    this.#selected = row;
    for (const ancestor of ancestors) this.#opened.add(ancestor);
    if (ancestors.length > 0) this.refresh();
    const position = this.#lines.findIndex((line) => line.row === row);
    const { scrollTop, clientHeight } = this.#scroller;
    const top = position * ROW_PX;
    if (position >= 0) this.#scroller.scrollTop = clamp(scrollTop, top + 2 * ROW_PX + 2 - clientHeight, top);
    for (const [each, element] of this.#drawn) element.setAttribute('aria-selected', String(each === position));
    this.#drawRows();
  }

  /**
   * Replaces all rows of a table that has no `source`. Rows that are the same objects stay unfolded and selected.
   * @param {T[]} rows
   */
  setRows(rows) {
    this.#rows = rows;
    this.#total = rows.length;
    this.refresh();
  }

  /** Arranges and draws the rows again. */
  refresh() {
    this.#lines = this.#arranged((row) => this.#opened.has(row));
    for (const column of this.#shown.filter((each) => each.bar)) {
      this.#greatest.set(
        column,
        this.#rows.reduce((most, row) => Math.max(most, valueOf(column, row) ?? 0), 0),
      );
    }
    this.#rowCount.textContent = this.#tally();
    this.#body.style.height = `${Math.max(1, this.#lines.length) * ROW_PX}px`;
    this.#scroller.setAttribute('aria-rowcount', String(this.#lines.length + 1));
    this.#drawn.clear();
    fill(
      this.#body,
      this.#lines.length === 0 &&
        h('p', { class: 'note' }, this.#filter.value ? 'No row matches the filter.' : 'No rows.'),
    );
    this.#fit();
    this.#drawHead();
    this.#drawRows();
  }

  /** Says how many rows there are and, if the sorted column adds up, what they come to. */
  #tally() {
    const { children, small } = this.#options;
    const rows = this.#lines.filter((line) => line.depth === 0).map((line) => line.row);
    const kept = embedded && this.#total > this.#rows.length ? ` (${count(this.#rows.length)} in this report)` : '';
    const all = plural(this.#total, 'row') + kept;
    const size = rows.length < this.#total ? `${count(rows.length)} of ${all}` : children || small ? '' : all;
    const by = this.#sortColumn();
    if (!size || children || !by?.sums || rows.length < 2) return size;
    const isCut = this.#remote || (this.#total > rows.length && !this.#filter.value);
    const sum = isCut ? this.#sums?.[by.key] : rows.reduce((before, row) => before + (valueOf(by, row) ?? 0), 0);
    return sum ? `${size} · ${by.title} ${by.unit?.short(sum)}` : size;
  }

  #sortColumn() {
    return this.#options.columns.find(({ key }) => key === this.#sort.replace(/^-/, ''));
  }

  /**
   * Returns the default columns that have at least one known value, with those that the user has turned on or off. A
   * column by which a link sorts is always among them, because the link is about it.
   */
  #firstColumns() {
    const { name, columns, rows } = this.#options;
    if (this.#options.showsAllColumns) return columns;
    const saved = columnChoices(name);
    /** @param {Column<T>} column */
    const usual = (column) =>
      !column.hidden && (column.comesLater || rows.length === 0 || rows.some((row) => valueOf(column, row) != null));
    const asked = this.#sort !== (this.#options.sort ?? '') && this.#sortColumn();
    return columns.filter(
      (column, position) => position === 0 || column === asked || (saved.get(column.key) ?? usual(column)),
    );
  }

  /** @param {(row: T) => boolean} isOpen */
  #arranged(isOpen) {
    const { children, searchText } = this.#options;
    const by = !this.#remote && this.#sortColumn();
    const needle = this.#remote ? '' : this.#filter.value.toLowerCase();
    const texts = this.#shown.filter((column) => !column.unit);
    const textOf = searchText ?? ((row) => texts.map((column) => valueOf(column, row) ?? '').join('\n'));
    /** @type {(row: any) => unknown} */
    const orderOf = (row) => (!by ? null : by.sortKey ? row[by.sortKey] : by.order ? by.order(row) : valueOf(by, row));
    return flattenRows(this.#rows, {
      children,
      isOpen,
      compare: by ? comparatorFor(orderOf, this.#sort.startsWith('-')) : null,
      matches: needle ? (row) => textOf(row).toLowerCase().includes(needle) : null,
    });
  }

  /** @returns {Params} */
  #sourceParams() {
    const q = this.#filter.value;
    const by = this.#sortColumn();
    const sort = by?.sortKey ? this.#sort.replace(by.key, by.sortKey) : this.#sort;
    return { limit: this.#options.rows.length, ...this.#remote?.params, sort, ...(q && { q }) };
  }

  async #changed() {
    const { urlPrefix, sort } = this.#options;
    if (this.element.isConnected) {
      recordState({
        [`${urlPrefix}sort`]: this.#sort === sort ? null : this.#sort,
        [`${urlPrefix}q`]: this.#filter.value,
      });
    }
    if (this.#remote) {
      const loading = this.#load(this.#remote.view);
      this.#loading = loading.catch(() => {});
      await loading;
    }
    this.#scroller.scrollTop = 0;
    this.refresh();
  }

  /** @param {string} view */
  async #load(view) {
    const reply = await getJson(view, this.#sourceParams(), this.#nextSignal());
    this.#rows = reply.rows ?? [];
    this.#total = reply.total ?? 0;
    this.#sums = reply;
    const key = this.#selectedKey ?? this.#keyOf(this.#selected);
    this.#selected = key === undefined ? undefined : this.#rows.find((row) => this.#keyOf(row) === key);
  }

  #toolbar() {
    const csv = button('CSV', () => whileBusy(() => this.#exportCsv()), {
      class: 'quiet',
      tip: 'Download every row that matches, with exact values',
    });
    const { tools, small } = this.#options;
    return h('div', { class: 'toolbar' }, tools, !small && this.#filter, this.#rowCount, this.#chooser, csv);
  }

  #chooseColumns() {
    const { name, columns } = this.#options;
    const choices = columns.slice(1).map((column) => {
      const box = h('input', { type: 'checkbox', checked: this.#fitted.includes(column) });
      box.onchange = () => {
        this.#shown = columns.filter((each) => (each === column ? box.checked : this.#shown.includes(each)));
        saveColumnChoice(name, column.key, box.checked);
        this.refresh();
      };
      return h('label', {}, box, column.title);
    });
    popup(this.#chooser, h('div', { class: 'menu' }, choices));
  }

  /** Yields every row that matches, in batches, so that a long table is never held whole. */
  async *#matchingRows() {
    if (!this.#remote) {
      yield this.#arranged(() => true);
      return;
    }
    const params = { ...this.#sourceParams(), limit: ROW_LIMIT };
    for (let offset = 0, total = 1; offset < total;) {
      const reply = /** @type {{rows?: T[], total: number}} */ (
        await getForForm(this.#remote.view, { ...params, offset })
      );
      if (!reply.rows?.length) return;
      yield reply.rows.map((row) => ({ row, depth: 0 }));
      offset += reply.rows.length;
      total = reply.total;
    }
  }

  async #exportCsv() {
    const { name, children } = this.#options;
    const columns = this.#options.columns.filter(({ graphic: picture }) => !picture);
    const parts = [new Blob([toCsv([[...(children ? ['depth'] : []), ...columns.map(({ key }) => key)]])])];
    for await (const batch of this.#matchingRows()) {
      const cells = batch.map(({ row, depth }) => [
        ...(children ? [depth] : []),
        ...columns.map((column) => valueOf(column, row)),
      ]);
      parts.push(new Blob([toCsv(cells)]));
    }
    const url = URL.createObjectURL(new Blob(parts, { type: 'text/csv' }));
    download(url, `${name.replaceAll(' ', '_')}.csv`);
    setTimeout(() => URL.revokeObjectURL(url), 60_000);
  }

  /**
   * Sets the widths of the columns, and returns whether other columns fit than before. The columns that the user has
   * turned on or sorts by are always drawn, and never push others out.
   */
  #fit() {
    const { name, dispensable = [] } = this.#options;
    const saved = columnChoices(name);
    const usual = this.#shown.filter((column) => !column.hidden);
    const { widthOf, omitted } = fitColumns(usual, dispensable, this.#scroller.clientWidth || Infinity);
    const before = this.#fitted;
    this.#fitted = this.#shown.filter(
      (column) => !omitted.has(column.key) || saved.get(column.key) || column === this.#sortColumn(),
    );
    const leftOut = this.#shown.length - this.#fitted.length;
    fill(
      this.#chooser,
      'Columns',
      leftOut > 0 &&
        h('small', { tip: `${plural(leftOut, 'more column')} would show in a wider window.` }, ` +${leftOut}`),
    );
    const widths = this.#fitted.map(widthOf);
    const tracks = this.#fitted.map(({ grow }, at) =>
      grow ? `minmax(${widths[at]}px, ${grow}fr)` : `${widths[at]}px`,
    );
    this.#scroller.style.setProperty('--columns', tracks.join(' '));
    this.#scroller.style.setProperty('--width', `${widths.reduce((sum, width) => sum + width)}px`);
    return before.length !== this.#fitted.length;
  }

  #drawHead() {
    const focused = [...this.#head.children].findIndex((cell) => cell.contains(document.activeElement));
    fill(
      this.#head,
      this.#fitted.map((column) => this.#headCell(column)),
    );
    this.#head.children[focused]?.querySelector('button')?.focus();
  }

  /** @param {Column<T>} column */
  #headCell({ key, title, tip, unit }) {
    const order = this.#sort === key ? 'ascending' : this.#sort === `-${key}` ? 'descending' : null;
    const sort = () => {
      this.#sort = (order ? order === 'ascending' : unit) ? `-${key}` : key;
      whileBusy(() => this.#changed());
    };
    return h(
      'div',
      { role: 'columnheader', class: unit && 'number', 'aria-sort': order },
      button(title, sort, { tip }),
    );
  }

  #drawRows() {
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.max(0, Math.floor(scrollTop / ROW_PX) - SPARE_ROWS);
    const end = Math.min(
      this.#lines.length,
      Math.ceil((scrollTop + (clientHeight || innerHeight)) / ROW_PX) + SPARE_ROWS,
    );
    for (const [position, element] of this.#drawn) {
      if (position >= first && position < end) continue;
      element.remove();
      this.#drawn.delete(position);
    }
    for (let position = end - 1; position >= first; position--) {
      if (this.#drawn.has(position)) continue;
      const element = this.#rowElement(position);
      this.#body.insertBefore(element, this.#drawn.get(position + 1) ?? null);
      this.#drawn.set(position, element);
    }
  }

  /** @param {number} position */
  #rowElement(position) {
    const line = this.#lines[position];
    const cells = this.#fitted.map((column) => this.#cell(column, line.row));
    if (this.#options.children) {
      const twisty = h('span', { class: 'twisty' }, line.branch && icon(line.open ? 'down' : 'right'));
      twisty.style.marginLeft = `${line.depth * 14}px`;
      cells[0].prepend(twisty);
    }
    /** @param {MouseEvent & {target: Element}} event */
    const onclick = ({ target }) => {
      if (!target.closest('a, input, button')) this.#activate(line, target.closest('.twisty') !== null);
    };
    const attributes = {
      role: 'row',
      class: this.#options.onOpen ? 'row openable' : 'row',
      'aria-rowindex': position + 2,
      'aria-selected': String(line.row === this.#selected),
      'aria-expanded': line.branch && String(line.open),
      style: { top: `${position * ROW_PX}px` },
      onclick,
    };
    return h('div', attributes, cells);
  }

  /** @param {Column<T>} column @param {T} row */
  #cell(column, row) {
    const value = valueOf(column, row);
    const text = () => (value == null ? unknown(column.missing) : shorten(String(value), CELL_CHARACTERS));
    const number = () =>
      column.unit && (value === 0 ? h('span', { class: 'note' }, '0') : figure(value, column.unit, column.missing));
    const content = column.cell?.(row) ?? number() ?? text();
    const cell = h('div', { role: 'gridcell', class: column.unit ? 'number' : 'cut' }, content);
    if (column.bar && value > 0) {
      cell.classList.add('bar');
      cell.style.setProperty('--fill', String(Math.min(1, value / (this.#greatest.get(column) || 1))));
      cell.style.setProperty('--color', column.bar(row));
    }
    return cell;
  }

  /** @param {VisibleRow<T>} line */
  #toggle({ row }) {
    if (!this.#opened.delete(row)) this.#opened.add(row);
    this.refresh();
  }

  /** @param {VisibleRow<T>} line @param {boolean} onlyToggle */
  #activate(line, onlyToggle) {
    if (onlyToggle && line.branch) return this.#toggle(line);
    this.select(line.row);
    this.#options.onOpen?.(line.row);
  }

  /**
   * Opens a closed row and closes an open one.
   * @param {T} row
   */
  toggle(row) {
    const line = this.#lines.find((each) => each.row === row);
    if (line?.branch) this.#toggle(line);
  }

  /** @param {KeyboardEvent} event */
  #keyPressed(event) {
    if (event.target !== this.#scroller || this.#lines.length === 0) return;
    const position = this.#lines.findIndex(({ row }) => row === this.#selected);
    const line = this.#lines[position];
    const page = Math.floor(this.#scroller.clientHeight / ROW_PX) - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (step) this.select(this.#lines[clamp(position + step, 0, this.#lines.length - 1)].row);
    else if (line && event.key === 'Enter') this.#activate(line, false);
    else if (line?.branch && event.key === (line.open ? 'ArrowLeft' : 'ArrowRight')) this.#toggle(line);
    else return;
    event.preventDefault();
  }
}
