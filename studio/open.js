// Opening what is dropped. The state changes only once that has worked, so a refusal loses nothing.
import {
  checkUse,
  combine,
  firstModel,
  Incomplete,
  lacksAny,
  modelsIn,
  readSource,
  rigsFor,
} from './files.js';
import { withoutOptions } from './messages.js';
import { carryOver } from './settings.js';
import { takeLists } from './spent.js';
import { set, state } from './state.js';
import { downloadSize, trim } from './trimmer.js';

/** @import { Files, Source } from './files.js' */
/** @import { Opened } from './state.js' */
/** @typedef {{ path?: string, rig?: string, example?: boolean }} Wanted a rig of '' is none */

let opening = new AbortController();

/** What a file holds, found by a first run. It throws if a rig does not fit. @param {Source} source @param {AbortSignal} signal */
async function examine(source, signal) {
  const { input, rig } = source;
  const prefab = rig && /\.prefab$/i.test(rig.name);
  const { summary } = await trim(source, prefab ? { tolerance: '0.1%' } : {}, signal).catch(
    (error) => {
      const cause = withoutOptions(error.message);
      throw new Error(`${input.name} cannot be opened${rig ? ` on ${rig.name}` : ''}: ${cause}`);
    },
  );
  if (prefab && !summary.rigs.length) {
    throw new Error(
      `${input.name} moves no joint of ${rig.name}, so its curves are bounded alone.`,
    );
  }
  return summary;
}

/** keytrim refuses a rule for muscles where there are none. @param {Source} source @param {AbortSignal} signal */
const hasMuscles = (source, signal) =>
  trim(source, { curveTolerance: 'muscle=1deg' }, signal).then(Boolean, () => false);

/** The one rig that came with this drop, the one in use, or the only one. @param {string[]} rigs @param {Files} added */
function likelyRig(rigs, added) {
  const lists = [
    rigs.filter((rig) => added.has(rig)),
    rigs.filter((rig) => rig === state.opened?.rig),
    rigs,
  ];
  return lists.find((list) => list.length === 1)?.[0] ?? '';
}

/**
 * @param {Files} files
 * @param {Files} added those of them that are new
 * @param {Wanted} wanted
 * @param {AbortSignal} signal
 * @returns {Promise<{ opened: Opened, problem: string }>}
 */
async function read(files, added, wanted, signal) {
  const former = state.opened?.path ?? '';
  const stays = files.has(former) && !modelsIn(added).length && !state.waiting;
  const path = wanted.path ?? (stays ? former : await firstModel(files));
  const rigs = await rigsFor(files, path);
  let [rig, problem] = [wanted.rig ?? likelyRig(rigs, added), ''];
  let source = await readSource(files, path, rig);
  checkUse(source, added);
  const summary = await examine(source, signal).catch((error) => {
    if (!rig) throw error;
    // A rig that is only left over from another clip goes without a word.
    if (wanted.rig || added.has(rig)) problem = error.message;
    [rig, source] = ['', { input: source.input }];
    return examine(source, signal);
  });
  const unity = summary.format === 'unity';
  const kind = !unity ? 'gltf' : rig ? 'rig' : 'curves';
  const humanoid = unity && (await hasMuscles({ input: source.input }, signal));
  const download = unity ? source.input.data.size : await downloadSize(source.input, signal);
  const example = Boolean(wanted.example);
  return {
    opened: { files, path, rig, rigs, source, kind, humanoid, example, summary, download },
    problem,
  };
}

/**
 * @param {string} name to show meanwhile
 * @param {Files | Promise<Files>} adding
 * @param {Wanted} [wanted] among all the files
 */
export async function open(name, adding, wanted = {}) {
  opening.abort();
  const { signal } = (opening = new AbortController());
  set({ opening: name, problem: '', wanted: undefined });
  /** @type {Files | undefined} */
  let files;
  try {
    const added = await takeLists(await adding);
    const earlier = state.opened;
    if (!added.size || (earlier && lacksAny(earlier.source, added))) set({ waiting: undefined });
    files = combine(state.waiting ?? earlier?.files ?? new Map(), added);
    const { opened, problem } = await read(files, added, wanted, signal);
    signal.throwIfAborted();
    set({
      opened,
      problem,
      opening: '',
      waiting: undefined,
      settings: carryOver(state.settings, earlier, opened),
      result: undefined,
      refusal: '',
      progress: 0,
      sizes: new Map(),
      ...(earlier?.path !== opened.path && { clip: undefined }),
      choice: undefined,
    });
  } catch (error) {
    if (signal.aborted) return;
    const waiting = error instanceof Incomplete ? files : state.waiting;
    set({ opening: '', waiting, problem: /** @type {Error} */ (error).message, wanted: undefined });
  }
}
