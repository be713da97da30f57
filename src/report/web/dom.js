// Building a page. Text from files only ever enters it as text nodes and attribute values.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} [attributes] or just its classes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  if (typeof attributes === 'string') made.className = attributes;
  else for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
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
export const muted = (text) => element('span', 'muted', text);

/** A name's path or namespace, and its own part. @param {string} name */
export function splitName(name) {
  const [prefix = ''] = /^.*[/:](?=.)/.exec(name) ?? [];
  return [prefix, name.slice(prefix.length)];
}

/** Where it does not fit, a name's prefix loses its start. Its own part tells left from right, and wraps. @param {string} name */
export function shortenable(name) {
  const [prefix, own] = splitName(name);
  const start = prefix && element('span', 'prefix', element('bdi', {}, prefix));
  return element('span', { class: 'name', title: name }, start, element('span', {}, own));
}

/** For a list of joints, each without its prefix unless that tells it from another. @param {string[]} names */
export function jointOptions(names) {
  const distinct = new Set(names.map((name) => splitName(name)[1])).size === new Set(names).size;
  return names.map((name) => new Option(distinct ? splitName(name)[1] : name, name));
}

/** @param {number} side before or after @param {string} text */
export const legend = (side, text) => element('span', side ? 'legend' : 'legend before', text);

/** One figure of a list. @param {string} classes @param {string} label @param {(Node | string)[]} content */
export const term = (classes, label, ...content) =>
  element('div', classes, element('dt', 'muted', label), element('dd', {}, ...content));

/** A bar that is filled to `share`, in the colour of a class. @param {number} share */
export const meter = (share, kind = '') =>
  element('span', { class: `meter ${kind}`, style: `--share: ${Math.min(share, 1) * 100}%` });

/** @param {string} classes @param {() => void} act @param {(Node | string)[]} content */
export function button(classes, act, ...content) {
  const made = element('button', classes, ...content);
  made.addEventListener('click', act);
  return made;
}

/** A test for texts that hold every word of a search, in any order and case. @param {string} search */
export function matcher(search) {
  const words = search.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.toLowerCase().includes(word));
}
