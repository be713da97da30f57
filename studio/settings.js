// What the user chose, as the npm module's options, and those as a command line.

/** @import { TrimOptions } from '../packaging/npm/package/index.js' */
/** @import { Source } from './files.js' */

/**
 * @typedef {'gltf' | 'rig' | 'curves'} Kind glTF, or a Unity clip with or without its prefab
 *
 * @typedef {object} Settings
 * @property {Kind} kind
 * @property {string} tolerance as on the command line
 * @property {number} budget in bytes; it takes the place of the tolerance unless it is 0
 * @property {string} player or none
 * @property {Set<string>} dropped names of clips
 * @property {Map<string, string>} joints their own tolerances, by name
 */

export const LOSSLESS = '0';

/** @param {Kind} kind @returns {Settings} */
export const defaultSettings = (kind) => ({
  kind,
  tolerance: '0.1%',
  budget: 0,
  player: '',
  dropped: new Set(),
  joints: new Map(),
});

/** A distance as people type it, such as "0,5 mm", as keytrim reads it. @param {string} text */
export const readDistance = (text) =>
  text
    .replace(/\s/g, '')
    .replace(',', '.')
    .toLowerCase()
    .replace(/^(lossless|0*\.?0*(%|[cm]?m)?)$/, LOSSLESS);

/** A glob that matches one name alone. @param {string} name */
const globOf = (name) => name.replace(/[*?[\\]/g, '\\$&');

/** @param {Settings} settings @returns {TrimOptions} with no empty value */
export function optionsOf({ kind, tolerance, budget, player, dropped, joints }) {
  const lossy = budget > 0 || tolerance !== LOSSLESS;
  const limit = budget
    ? { [kind === 'gltf' ? 'maxGzip' : 'maxSize']: budget }
    : { [kind === 'curves' ? 'curveTolerance' : 'tolerance']: tolerance };
  const rules = [...joints].map(([name, distance]) => `${globOf(name)}=${distance}`);
  return {
    ...(lossy && limit),
    ...(player && { for: /** @type {TrimOptions['for']} */ (player) }),
    ...(dropped.size > 0 && { dropClips: [...dropped].map(globOf) }),
    ...(lossy && rules.length > 0 && { joint: rules }),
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
  const output = hasParts(source) ? ['trimmed/', '--copy-images'] : [path(outputName(source))];
  const flags = Object.entries({ rig: rig ? path(rig.name) : [], ...options }).flatMap(
    ([name, values]) => {
      const flag = `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;
      return [values].flat().flatMap((value) => [flag, String(value)]);
    },
  );
  return ['keytrim', path(input.name), '-o', ...output, ...flags, '--no-config']
    .map(quote)
    .join(' ');
}

/** @param {Source} source @param {TrimOptions} options */
export const configOf = ({ rig }, options) =>
  `${JSON.stringify({ ...options, rig: rig?.name }, null, 2)}\n`;
