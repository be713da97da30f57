// A list of buttons that may be long: it grows on request, and is one stop for Tab, within which
// the arrow keys move.
import { button, element } from './dom.js';
import { formatCount } from './format.js';

const ROWS_AT_ONCE = 250;
/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 1e9, Home: -1e9 };

/** @template Row */
export class List {
  /** @type {Row[]} */
  rows = [];
  #limit = ROWS_AT_ONCE;
  #none = element('p', { class: 'none muted', role: 'status' });
  #more = button('more', () => this.#grow());
  /** What goes below the list. */
  footer = [this.#none, this.#more];
  #body;
  #render;

  /**
   * @param {HTMLElement} body
   * @param {(row: Row, index: number, rows: Row[]) => Element[]} render with one button of class `item`
   */
  constructor(body, render) {
    this.#body = body;
    this.#render = render;
    body.addEventListener('focusin', ({ target }) => this.#makeStop(target));
    body.addEventListener('keydown', (event) => {
      const [items, step] = [this.items, KEY_STEPS[event.key]];
      const at = items.findIndex((item) => item === event.target);
      if (at < 0 || !step) return;
      event.preventDefault();
      items[Math.max(0, Math.min(at + step, items.length - 1))].focus();
    });
  }

  /** The button of each row that is shown. */
  get items() {
    return /** @type {HTMLElement[]} */ ([...this.#body.querySelectorAll('.item')]);
  }

  /** @param {Row[]} rows @param {number} [least] how many of them must be shown */
  show(rows, least = 0) {
    this.rows = rows;
    const shown = rows.slice(0, (this.#limit = Math.max(this.#limit, least)));
    this.#body.replaceChildren(...shown.flatMap(this.#render));
    this.#none.textContent = rows.length ? '' : 'None found.';
    this.#more.hidden = shown.length === rows.length;
    this.#more.textContent = `Show more of the other ${formatCount(rows.length - shown.length)}`;
    this.#makeStop(this.items[0]);
  }

  /** Marks the row at an index as the chosen one, and no other. @param {number} index */
  mark(index) {
    this.items.forEach((item, at) => {
      (item.closest('tr') ?? item).ariaCurrent = at === index ? 'true' : null;
    });
    this.#makeStop(this.items[index]);
  }

  #grow() {
    const firstNew = this.#limit;
    this.show(this.rows, 4 * firstNew);
    this.items[firstNew].focus();
  }

  /** @param {EventTarget | null} stop */
  #makeStop(stop) {
    const { items } = this;
    if (!items.some((item) => item === stop)) return;
    for (const item of items) item.tabIndex = item === stop ? 0 : -1;
  }
}
