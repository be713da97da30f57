// A table that sorts by any column, and whose rows can be chosen.
import { element } from './dom.js';
import { List } from './list.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} value what it sorts by
 * @property {(row: Row) => Node | string} [show] what it shows, if not that
 * @property {string} [kind] "words" are set left and sorted from A; a narrow screen has no "minor"
 */

const collator = new Intl.Collator('en', { numeric: true });

/** @template Row */
export class Table {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Row | undefined} */
  #chosen;
  /** The number of the column that it is sorted by, from 1; negative if falling, and 0 for none. */
  order = 0;
  #frame = element('div', 'table panel');
  #columns;
  #headers;
  #list;

  /** @param {HTMLElement} host @param {string} label @param {Column<Row>[]} columns @param {(row: Row) => void} onChoose */
  constructor(host, label, columns, onChoose) {
    const body = element('tbody');
    this.#columns = columns;
    this.#headers = columns.map((column, index) => this.#header(column, index + 1));
    /** @type {List<Row>} */
    this.#list = new List(body, (row, index) => [this.#line(row, index, onChoose)]);
    const head = element('thead', {}, element('tr', {}, ...this.#headers));
    this.#frame.append(element('table', { 'aria-label': label }, head, body), ...this.#list.footer);
    host.replaceChildren(this.#frame);
  }

  /** Lists rows in its order, with the chosen one in view. */
  show(rows = this.#rows, chosen = this.#chosen) {
    [this.#rows, this.#chosen] = [rows, chosen];
    const focused = this.#list.items.some((item) => item === document.activeElement);
    const sorted = this.#sorted();
    const index = chosen ? sorted.indexOf(chosen) : -1;
    this.#list.show(sorted, index + 1);
    const item = this.#list.items[index];
    this.#frame.scrollTop = (item?.closest('tr')?.offsetTop ?? 0) - this.#frame.clientHeight / 2;
    this.#list.mark(index);
    if (focused) item?.focus({ preventScroll: true });
  }

  /** Makes a row the chosen one. @param {Row | undefined} row */
  mark(row) {
    if (row === this.#chosen) return;
    this.#chosen = row;
    this.show();
  }

  /** @param {Column<Row>} column @param {number} number */
  #header({ title, kind = '' }, number) {
    const header = element('th', { scope: 'col', class: kind }, element('button', {}, title));
    header.addEventListener('click', () => {
      const first = kind.includes('words') ? number : -number;
      this.order = this.order === first ? -first : first;
      this.show();
      this.#frame.scrollTop = 0;
    });
    return header;
  }

  #sorted() {
    const [at, sign] = [Math.abs(this.order) - 1, Math.sign(this.order)];
    this.#headers.forEach((header, index) => {
      header.ariaSort = index !== at ? null : sign > 0 ? 'ascending' : 'descending';
    });
    return [...this.#rows].sort((first, second) => {
      const [a, b] = [first, second].map((row) => this.#columns[at]?.value(row) ?? 0);
      return sign * (typeof a === 'string' ? collator.compare(a, `${b}`) : a - Number(b));
    });
  }

  /** @param {Row} row @param {number} index @param {(row: Row) => void} onChoose */
  #line(row, index, onChoose) {
    const cells = this.#columns.map(({ show, value, kind }, column) => {
      const content = show?.(row) ?? String(value(row));
      return element('td', kind, column ? content : element('button', 'item', content));
    });
    const line = element('tr', row === this.#chosen ? { 'aria-current': 'true' } : {}, ...cells);
    line.addEventListener('click', () => {
      this.#chosen = row;
      this.#list.mark(index);
      onChoose(row);
    });
    return line;
  }
}
