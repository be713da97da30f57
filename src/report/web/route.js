// The report's view as the fragment of its URL, so that Back, a reload and a link all keep it.

/**
 * @typedef {object} Route names as in the tables; each may be missing
 * @property {string} [file]
 * @property {string} [clip] "#3" for the clip of that index, if another has its name
 * @property {string} [joint]
 * @property {string} [track] an index
 * @property {string} [time] seconds
 */

/** @returns {Route} */
export const readRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Route} route @param {'pushState' | 'replaceState'} how */
export function writeRoute(route, how) {
  const parts = Object.entries(route).filter(([, value]) => value !== undefined);
  const hash = `#${new URLSearchParams(parts)}`;
  if (hash !== location.hash) history[how](null, '', hash);
}
