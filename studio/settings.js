// What the user chose, as the npm module's options, and those as a command line.

/** @import { TrimOptions } from '../packaging/npm/package/index.js' */
/** @import { Source } from './files.js' */
/** @import { Opened } from './state.js' */

/**
 * @typedef {object} JointRule
 * @property {string} name
 * @property {string} distance as on the command line
 * @property {string[]} above the names of the joints that carry it
 *
 * @typedef {object} Settings they outlast a file; optionsOf takes those that apply to the open one
 * @property {string} tolerance as on the command line
 * @property {number} budget in bytes, for the whole download; unless 0, it finds the tolerance
 * @property {string} player or none
 * @property {boolean} [pack] if it is not to stay as the file has it
 * @property {boolean} dropEditorCurves
 * @property {Set<string>} dropped names of clips
 * @property {JointRule[]} joints
 */

export const LOSSLESS = '0';
/** The players that have a loader for packed animation, and none in particular. */
const UNPACKERS = ['', 'three', 'babylon'];

/** @type {Settings} */
export const DEFAULT_SETTINGS = {
  tolerance: '0.1%',
  budget: 0,
  player: '',
  dropEditorCurves: false,
  dropped: new Set(),
  joints: [],
};

/** A bound as people type it, such as "0,5 mm" or "2°", as keytrim reads it. @param {string} text */
export const readBound = (text) =>
  text
    .replace(/\s/g, '')
    .replace(',', '.')
    .toLowerCase()
    .replace(/(°|º|degrees?)$/, 'deg')
    .replace(/^(lossless|0*\.?0*(%|[cm]?m|deg|abs)?)$/, LOSSLESS);

/** @param {string} bound */
export const spellBound = (bound) => (bound === LOSSLESS ? 'Lossless' : bound.replace(/deg$/, '°'));

/** The unit of a bound, or none if it is no bound. @param {string} bound */
const unitOf = (bound) => /^(?:\d+\.?\d*|\.\d+)(?:e-?\d+)?(%|[cm]?m|deg|abs)$/.exec(bound)?.[1];

/** NaN unless it is a distance. @param {string} bound @param {Opened} opened */
function metresOf(bound, { summary }) {
  /** @type {Record<string, number>} */
  const units = { '%': (summary.size ?? NaN) / 100, mm: 0.001, cm: 0.01, m: 1 };
  return bound === LOSSLESS ? 0 : parseFloat(bound) * units[unitOf(bound) ?? ''];
}

/** Whether a tolerance bounds each curve on its own, and not the world. @param {string} tolerance @param {Opened} opened */
export const boundsCurves = (tolerance, { kind }) =>
  kind === 'curves' || (kind === 'rig' && /^(deg|abs)$/.test(unitOf(tolerance) ?? ''));

/** Why a tolerance cannot be taken, or none. @param {string} tolerance @param {Opened} opened */
export function faultOf(tolerance, { kind }) {
  const units = kind === 'gltf' ? /%|m/ : /./;
  if (tolerance === LOSSLESS || units.test(unitOf(tolerance) ?? '')) return '';
  const kinds = kind === 'gltf' ? 'a distance such as 1 mm' : 'a bound such as 1 mm or 0.5°';
  return `“${spellBound(tolerance)}” is no tolerance here. Type ${kinds}, or a share such as 0.1%.`;
}

/** The settings that go on to the next file. @param {Settings} settings @param {Opened | undefined} from @param {Opened} to */
export function carryOver(settings, from, to) {
  const sameFile = from?.path === to.path;
  const sameRig = from && (from.rig || from.path) === to.rig;
  const clips = new Set(sameFile ? to.summary.clips.map(({ name }) => name) : []);
  return {
    ...settings,
    tolerance: faultOf(settings.tolerance, to) ? DEFAULT_SETTINGS.tolerance : settings.tolerance,
    dropped: new Set([...settings.dropped].filter((name) => clips.has(name))),
    joints: sameFile || sameRig ? settings.joints : [],
  };
}

/** Curves alone have no one tolerance that a budget could find. @param {Settings} settings @param {Opened} opened */
export const budgetOf = ({ budget }, { kind }) => (kind === 'curves' ? 0 : budget);

/** @param {Settings} settings */
export const canPack = ({ player }) => UNPACKERS.includes(player);

/** @param {Opened} opened */
const isPacked = ({ source }) => source.input.required.includes('KEYTRIM_animation');

/** @param {Settings} settings @param {Opened} opened */
export const packs = (settings, opened) => canPack(settings) && (settings.pack ?? isPacked(opened));

/**
 * The rules that are tighter than all that would hold without them. Any other would loosen a joint.
 * @param {Settings} settings
 * @param {Opened} opened
 * @param {number} tolerance in metres
 */
export function tighterRules({ joints }, opened, tolerance) {
  return joints.filter(({ distance, above }) => {
    const carriers = joints.filter(({ name }) => above.includes(name));
    const limits = [tolerance, ...carriers.map((rule) => metresOf(rule.distance, opened))];
    return !limits.some((limit) => metresOf(distance, opened) >= limit);
  });
}

/** Why a joint's rule cannot be taken, or none. @param {JointRule} rule @param {Opened} opened */
export const ruleFault = ({ name, distance }, opened) =>
  metresOf(distance, opened) >= 0
    ? ''
    : `“${spellBound(distance)}” is no tolerance for ${name}. Type a distance such as 0.2 mm.`;

/** A glob that matches one name alone. @param {string} name */
const globOf = (name) => name.replace(/[*?[\\]/g, '\\$&');

/** @param {JointRule[]} rules @returns {TrimOptions} */
const jointOptions = (rules) =>
  rules.length ? { joint: rules.map(({ name, distance }) => `${globOf(name)}=${distance}`) } : {};

/** @param {Settings} settings @param {Opened} opened @returns {TrimOptions} */
function toleranceOptions(settings, opened) {
  const { tolerance } = settings;
  if (tolerance === LOSSLESS) return {};
  if (!boundsCurves(tolerance, opened)) {
    const rules = tighterRules(settings, opened, metresOf(tolerance, opened));
    return { tolerance, ...jointOptions(rules) };
  }
  const muscles = opened.humanoid && unitOf(tolerance) === 'deg';
  return { curveTolerance: muscles ? [tolerance, `muscle=${tolerance}`] : tolerance };
}

/** Whichever list of clips is shorter. @param {Settings} settings @param {Opened} opened @returns {TrimOptions} */
function clipOptions({ dropped }, { summary }) {
  const kept = new Set(summary.clips.map(({ name }) => name).filter((name) => !dropped.has(name)));
  if (!dropped.size) return {};
  if (!kept.size) return { dropClips: ['*'] };
  return kept.size < dropped.size
    ? { keepClips: [...kept].map(globOf) }
    : { dropClips: [...dropped].map(globOf) };
}

/**
 * @param {Settings} settings
 * @param {Opened} opened
 * @param {{ room: number, rules: JointRule[] }} [fit] in place of the tolerance: bytes of animation
 * @returns {TrimOptions} with no empty value
 */
export function optionsOf(settings, opened, fit) {
  const gltf = opened.kind === 'gltf';
  const limit = fit
    ? { [gltf ? 'maxGzip' : 'maxSize']: fit.room, ...jointOptions(fit.rules) }
    : toleranceOptions(settings, opened);
  if (!gltf) return { ...limit, ...(settings.dropEditorCurves && { dropEditorCurves: true }) };
  const pack = packs(settings, opened);
  return {
    ...limit,
    ...(settings.player && { for: /** @type {TrimOptions['for']} */ (settings.player) }),
    ...(pack !== isPacked(opened) && { pack }),
    ...clipOptions(settings, opened),
  };
}

/** Double quotes work in every shell, but only single quotes stop a POSIX shell from expanding. @param {string} word */
function quote(word) {
  if (/^[\w.%=/+-]+$/.test(word)) return word;
  return /["$`\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}

/** Whether the output is a folder of files. @param {Source} source */
export const hasParts = ({ input }) =>
  input.buffers.size + input.images.size + input.missingImages.length > 0;

/** @param {Source} source */
export const outputName = ({ input }) => input.name.replace(/(\.[^.]*)?$/, '.trimmed$1');

/** The command that writes what the studio does, when run beside the model. @param {Source} source @param {TrimOptions} options */
export function commandOf(source, options) {
  const { input, rig } = source;
  const path = (/** @type {string} */ name) => (name.startsWith('-') ? `./${name}` : name);
  // An image that is missing here may be missing there too, and could not be copied.
  const folder = input.missingImages.length ? ['trimmed/'] : ['trimmed/', '--copy-images'];
  const output = hasParts(source) ? folder : [path(outputName(source))];
  const flags = Object.entries({ rig: rig ? path(rig.name) : [], ...options }).flatMap(
    ([name, values]) => {
      const words = name.replace(/[A-Z]/g, '-$&').toLowerCase();
      if (typeof values === 'boolean') return values ? `--${words}` : `--no-${words}`;
      return [values].flat().flatMap((value) => [`--${words}`, String(value)]);
    },
  );
  return ['keytrim', path(input.name), '-o', ...output, ...flags, '--no-config']
    .map(quote)
    .join(' ');
}

/** @param {Source} source @param {TrimOptions} options */
export const configOf = ({ rig }, options) =>
  `${JSON.stringify({ ...options, rig: rig?.name }, null, 2)}\n`;
