// All that the studio knows. Whatever the user does changes this, and the page is drawn from it.
import { worstClip } from '../src/report/web/data.js';
import { DEFAULT_SETTINGS } from './settings.js';

/** @import { Summary, TrimOptions, Weight } from '../packaging/npm/package/index.js' */
/** @import { Choice } from '../src/report/web/clip.js' */
/** @import { Charts, FileReport } from '../src/report/web/data.js' */
/** @import { Files, Source } from './files.js' */
/** @import { Settings } from './settings.js' */
/** @import { Scene } from './stage.js' */
/** @import { Output } from './trimmer.js' */

/**
 * @typedef {object} Opened a file that keytrim can trim, with all that was dropped beside it
 * @property {Files} files
 * @property {string} path
 * @property {string} rig its path, or none
 * @property {string[]} rigs the paths that could be
 * @property {Source} source
 * @property {'gltf' | 'rig' | 'curves'} kind glTF, or a Unity clip with or without its prefab
 * @property {boolean} humanoid whether it is a Unity clip with muscles
 * @property {boolean} example
 * @property {Summary} summary of a first run
 * @property {number} download the bytes that a server sends for it, with its buffers and images
 *
 * @typedef {object} Result
 * @property {Settings} settings those that it was made with
 * @property {TrimOptions} options
 * @property {Output} output
 * @property {number} download
 * @property {FileReport} file
 * @property {Charts[]} charts of the first of `file.clips`
 * @property {Scene | string} scene or why no mesh is drawn, if there is one
 *
 * @typedef {object} State
 * @property {Opened} [opened]
 * @property {string} opening the name of what is to take its place, or none
 * @property {Files} [waiting] a drop that cannot be opened until more follows
 * @property {string} problem with the last drop, or none
 * @property {Settings} settings
 * @property {Result} [result] of what is open, though perhaps for earlier settings
 * @property {string} refusal why the settings give no result, or none
 * @property {number} progress towards their result, 0 to 1
 * @property {'download' | 'command' | 'config' | 'worst'} [wanted] as soon as that is there
 * @property {Map<string, Weight>} sizes of the animation, by tolerance
 * @property {number} [clip] the index of the one that was chosen
 * @property {Choice} [choice] the joint or curve that was
 * @property {{ overlaid: boolean, coloured: boolean, magnification: number }} look
 */

/** @type {Readonly<State>} */
export let state = {
  opening: '',
  problem: '',
  settings: DEFAULT_SETTINGS,
  refusal: '',
  progress: 0,
  sizes: new Map(),
  look: { overlaid: false, coloured: true, magnification: 1 },
};

/** @type {(() => void)[]} */
const watchers = [];
let due = false;

/** Changes the state. Its watchers hear once of all that one event changes. @param {Partial<State>} changes */
export function set(changes) {
  state = { ...state, ...changes };
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    for (const watcher of watchers) watcher();
  });
}

/**
 * Calls `act` whenever one of the values that `select` lists is another.
 * @param {() => unknown[]} select
 * @param {() => void} act
 */
export function watch(select, act) {
  /** @type {unknown[] | undefined} */
  let seen;
  watchers.push(() => {
    const values = select();
    if (seen?.every((value, index) => value === values[index])) return;
    seen = values;
    act();
  });
}

/** @param {Partial<Settings>} changes */
export function changeSettings(changes) {
  // Any other setting changes the size at every tolerance.
  const charted = Object.keys(changes).every((name) => name === 'tolerance' || name === 'budget');
  const sizes = charted ? state.sizes : new Map();
  const settings = { ...state.settings, ...changes };
  set({ settings, sizes, refusal: '', progress: 0, wanted: undefined });
}

/** The result, if it is the one that the settings mean. */
export const currentResult = () =>
  !state.opening && state.result?.settings === state.settings ? state.result : undefined;

export const isBusy = () => Boolean(state.opening) || (!currentResult() && !state.refusal);

/** The clip on show: the chosen one if the result has it, and else the worst. */
export function shownClip() {
  const file = state.result?.file;
  const chosen = file?.clips.find(({ index, dropped }) => index === state.clip && !dropped);
  return chosen ?? (file && worstClip(file));
}

/** That clip's charts, if they had room. */
export function shownCharts() {
  const row = shownClip();
  return row && state.result?.charts[state.result.file.clips.indexOf(row)];
}

/** The joint that was chosen, or else the worst of the clip on show. */
export function pickedJoint() {
  const [{ choice }, charts] = [state, shownCharts()];
  if (choice?.target && choice.track === undefined) return choice.target;
  return charts?.worst[0]?.target ?? charts?.poses?.points[0].name ?? '';
}
