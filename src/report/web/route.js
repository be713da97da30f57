// The report's view as the fragment of its URL, so that Back, a reload and a link all keep it.

/**
 * @typedef {object} Route each part may be missing
 * @property {string} [file] a name, as in the table
 * @property {string} [clip] likewise, or "#3" for the clip of that index if another has its name
 * @property {string} [find] the search for a file
 * @property {string} [files] the order of that table
 * @property {string} [clips] likewise
 * @property {string} [joint] whose tracks are listed
 * @property {string} [search] for a track
 * @property {string} [track] the index of the open one
 * @property {string} [time] seconds
 * @property {string} [span] the seconds that are in view, from and to
 * @property {string} [camera] numbers, for the skeletons
 */

/** @param {number[]} numbers */
export const joinNumbers = (numbers) =>
  numbers.map((value) => Number(value.toPrecision(9))).join('_');

/** None, unless there are `count`. @param {string | undefined} text @param {number} count */
export function splitNumbers(text, count) {
  const numbers = text ? text.split('_').map(Number) : [];
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

/** @returns {Route} */
export const readRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Route} route @param {'pushState' | 'replaceState'} how */
export function writeRoute(route, how) {
  const parts = Object.entries(route).filter(([, value]) => value);
  const hash = `#${new URLSearchParams(parts)}`;
  if (hash !== location.hash) history[how](null, '', hash);
}
