// A table that sorts by any column, and whose rows can be chosen.
import { element, markCurrent, rove } from './dom.js';
import { formatCount } from './format.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => Node | string} [show] what it shows, if not that
 * @property {boolean} [words] set left, and sorted from A first
 * @property {boolean} [minor] left out on a narrow screen
 */

const ROWS_AT_ONCE = 250;
const collator = new Intl.Collator('en', { numeric: true });

/** @param {{ words?: boolean, minor?: boolean }} column */
const classOf = ({ words, minor }) => `${words ? 'words' : ''} ${minor ? 'minor' : ''}`;

/** @template Row */
export class Table {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Row | undefined} */
  #chosen;
  #order = 0;
  #limit = ROWS_AT_ONCE;
  #body = element('tbody');
  #more = element('button', { type: 'button', class: 'more' });
  #none = element('p', { class: 'none', role: 'status' }, 'None found.');
  #columns;
  #headers;
  #onChoose;
  #resetFocus;

  /**
   * @param {HTMLElement} host
   * @param {string} label
   * @param {Column<Row>[]} columns
   * @param {(row: Row) => void} onChoose
   */
  constructor(host, label, columns, onChoose) {
    this.#columns = columns;
    this.#onChoose = onChoose;
    this.#resetFocus = rove(this.#body, 'button');
    this.#more.addEventListener('click', () => {
      const firstNew = this.#limit;
      this.#limit *= 4;
      this.#fill();
      this.#body.rows[firstNew].querySelector('button')?.focus();
    });
    this.#headers = columns.map((column, index) => this.#header(column, index + 1));
    const head = element('thead', {}, element('tr', {}, ...this.#headers));
    const table = element('table', { 'aria-label': label }, head, this.#body);
    host.replaceChildren(element('div', { class: 'table' }, table, this.#none, this.#more));
  }

  /** @param {Row[]} rows @param {Row} [chosen] */
  show(rows, chosen = this.#chosen) {
    this.#rows = rows;
    this.#chosen = chosen;
    const focused = this.#body.contains(document.activeElement);
    this.#fill();
    const row = this.#body.querySelector('[aria-current]');
    const frame = this.#body.closest('.table');
    if (row instanceof HTMLElement && frame) {
      frame.scrollTop = row.offsetTop - frame.clientHeight / 2;
      if (focused) row.querySelector('button')?.focus({ preventScroll: true });
    }
  }

  /** Marks a row as the chosen one. @param {Row | undefined} row */
  mark(row) {
    if (row === this.#chosen) return;
    this.#limit = Math.max(this.#limit, row ? this.#sorted().indexOf(row) + 1 : 0);
    this.#chosen = row;
    this.show(this.#rows);
  }

  /** The number of the column that it is sorted by, from 1; negative if falling, and 0 for none. */
  get order() {
    return this.#order;
  }

  set order(order) {
    if (order === this.#order) return;
    this.#order = order;
    this.#headers.forEach((header, index) => {
      if (Math.abs(order) !== index + 1) header.removeAttribute('aria-sort');
      else header.setAttribute('aria-sort', order > 0 ? 'ascending' : 'descending');
    });
    this.#fill();
  }

  /** @param {Column<Row>} column @param {number} number */
  #header(column, number) {
    const button = element('button', { type: 'button' }, column.title);
    const header = element('th', { scope: 'col', class: classOf(column) }, button);
    header.addEventListener('click', () => {
      const first = column.words ? number : -number;
      this.order = this.order === first ? -first : first;
      this.#body.closest('.table')?.scrollTo({ top: 0 });
    });
    return header;
  }

  #sorted() {
    const column = this.#columns[Math.abs(this.#order) - 1];
    if (!column) return this.#rows;
    return [...this.#rows].sort((first, second) => {
      const [a, b] = [column.value(first), column.value(second)];
      const order = column.words ? collator.compare(`${a}`, `${b}`) : Number(a) - Number(b);
      return Math.sign(this.#order) * order;
    });
  }

  /** @param {Row} row */
  #line(row) {
    const cells = this.#columns.map((column, index) => {
      const content = column.show?.(row) ?? String(column.value(row));
      const cell = index ? content : element('button', { type: 'button', tabindex: '-1' }, content);
      return element('td', { class: classOf(column) }, cell);
    });
    const line = element('tr', row === this.#chosen ? { 'aria-current': 'true' } : {}, ...cells);
    line.addEventListener('click', () => {
      this.#chosen = row;
      markCurrent(this.#body.rows, line);
      this.#onChoose(row);
    });
    return line;
  }

  #fill() {
    const shown = this.#sorted().slice(0, this.#limit);
    const rest = this.#rows.length - shown.length;
    this.#body.replaceChildren(...shown.map((row) => this.#line(row)));
    this.#none.hidden = shown.length > 0;
    this.#more.hidden = !rest;
    this.#more.textContent = `Show more of the other ${formatCount(rest)}`;
    this.#resetFocus();
  }
}
