// Building a page. Text from files only ever enters it as text nodes and attribute values.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id */
export const canvasById = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

/** @param {string} text */
export const muted = (text) => element('span', { class: 'muted' }, text);

/** A name's path or namespace, and its own part. @param {string} name */
export function splitName(name) {
  const [prefix = ''] = /^.*[/:](?=.)/.exec(name) ?? [];
  return [prefix, name.slice(prefix.length)];
}

/** Where it does not fit, a name's prefix loses its start. Its own part tells left from right, and wraps. @param {string} name */
export function shortenable(name) {
  const [prefix, own] = splitName(name);
  const start = prefix && element('span', { class: 'prefix' }, element('bdi', {}, prefix));
  return element('span', { class: 'name', title: name }, start, element('span', {}, own));
}

/** For a list of joints, each without its prefix unless that tells it from another. @param {string[]} names */
export function jointOptions(names) {
  const distinct = new Set(names.map((name) => splitName(name)[1])).size === new Set(names).size;
  return names.map((name) => new Option(distinct ? splitName(name)[1] : name, name));
}

/** A bar that is filled to `share`. @param {number} share */
export const meter = (share, kind = '') =>
  element('span', { class: `meter ${kind}`, style: `--share: ${Math.min(share, 1) * 100}%` });

/** @param {string} text @param {() => void} act */
export function linkButton(text, act) {
  const button = element('button', { type: 'button', class: 'link' }, text);
  button.addEventListener('click', act);
  return button;
}

/** A test for texts that hold every word of a search, in any order and case. @param {string} search */
export function matcher(search) {
  const words = search.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.toLowerCase().includes(word));
}

/** Marks one of `items`. @param {Iterable<Element>} items @param {Element | undefined} current */
export function markCurrent(items, current) {
  for (const item of items) {
    if (item === current) item.setAttribute('aria-current', 'true');
    else item.removeAttribute('aria-current');
  }
}

/**
 * Makes a long list one stop for Tab, within which the arrow keys move. Its items have a tabindex
 * of -1. Returns a function to call whenever they were replaced.
 * @param {HTMLElement} list
 * @param {string} selector
 */
export function rove(list, selector) {
  const items = () => /** @type {HTMLElement[]} */ ([...list.querySelectorAll(selector)]);
  const makeStop = (/** @type {EventTarget | null | undefined} */ stop) => {
    const all = items();
    if (!all.some((item) => item === stop)) return;
    for (const item of all) item.tabIndex = item === stop ? 0 : -1;
  };
  list.addEventListener('focusin', (event) => makeStop(event.target));
  list.addEventListener('keydown', (event) => {
    const all = items();
    const at = all.findIndex((item) => item === event.target);
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };
    const step = { ...steps, Home: -all.length, End: all.length }[event.key];
    if (at < 0 || step === undefined) return;
    event.preventDefault();
    all[Math.max(0, Math.min(at + step, all.length - 1))].focus();
  });
  return () => makeStop(items().find((item) => item.closest('[aria-current]')) ?? items()[0]);
}
