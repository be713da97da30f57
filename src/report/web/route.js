// The report's view as the fragment of its URL, so that Back, a reload and a link all keep it.
import { clock } from './clock.js';
import { inputById } from './dom.js';

/** @import { ClipPanel } from './clip.js' */
/** @typedef {Record<string, string | undefined>} Route */

/** A wheel sends events faster than browsers let a URL change. */
const WHEEL_REST_MS = 200;

/** @param {number[]} numbers */
const joinNumbers = (numbers) => numbers.map((value) => Number(value.toPrecision(9))).join('_');

/** None, unless there are `count`. @param {string | undefined} text @param {number} count */
function splitNumbers(text, count) {
  const numbers = text ? text.split('_').map(Number) : [];
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

/** All that can be changed within a clip. @param {ClipPanel} panel @returns {Route} */
export const clipRoute = ({ tracks, viewer }) => ({
  joint: tracks.narrowed?.joint,
  search: inputById('track-filter').value,
  track: tracks.open?.track.index.toString(),
  time: joinNumbers([clock.time]),
  span: clock.to - clock.from < clock.end - clock.start ? joinNumbers([clock.from, clock.to]) : '',
  camera: joinNumbers(viewer.camera),
});

/** @param {ClipPanel} panel @param {Route} route */
export function followClipRoute(panel, { joint, search, track, time, span, camera }) {
  const [moment, range] = [splitNumbers(time, 1), splitNumbers(span, 2)];
  if (joint) panel.choose({ target: joint });
  if (search) panel.tracks.search(search);
  if (track) panel.tracks.showTrack(Number(track));
  if (range) clock.showSpan(range[0], range[1]);
  if (moment) clock.stopAt(moment[0]);
  panel.viewer.camera = splitNumbers(camera, panel.viewer.camera.length) ?? panel.viewer.camera;
}

/** @returns {Route} */
export const readRoute = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** @param {Route} route @param {'pushState' | 'replaceState'} how */
export function writeRoute(route, how) {
  const parts = Object.entries(route).flatMap(([name, value]) => (value ? [[name, value]] : []));
  const hash = `#${new URLSearchParams(parts)}`;
  if (hash !== location.hash) history[how](null, '', hash);
}

/** Calls `record` when a gesture ends, or a letter of a search is typed. @param {() => void} record */
export function onViewChange(record) {
  for (const type of ['pointerup', 'pointercancel', 'click', 'dblclick', 'keyup', 'change']) {
    addEventListener(type, record);
  }
  addEventListener('input', (event) => event instanceof InputEvent && record());
  let timer = 0;
  addEventListener('wheel', () => {
    clearTimeout(timer);
    timer = window.setTimeout(record, WHEEL_REST_MS);
  });
}
