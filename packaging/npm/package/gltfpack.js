// Has gltfpack's own npm package compress a model's meshes, before keytrim takes its animation.
import { createRequire } from 'node:module';
import { posix } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { KeytrimError } from './error.js';
import { decode, externalOf, isGlb, isRemote, jsonOf, pathOf, withJson } from './gltf.js';

/**
 * @typedef {object} Job all that gltfpack needs, as plain data that can cross to another process
 * @property {Uint8Array} model
 * @property {Map<string, Uint8Array>} buffers by their URIs, percent-decoded and normalized
 * @property {string[]} [flags] those that the user gave
 *
 * @typedef {object} Packed
 * @property {Uint8Array} data the model, in the container that it came in
 * @property {Record<string, Uint8Array>} buffers at most one, at the path of the source's first
 * @property {string[]} warnings
 */

// Original key times, most bits, constant channels, named nodes, extras, and images where they are.
const KEEPING_FLAGS = '-af 0 -ar 16 -at 24 -as 24 -ac -kn -ke -tr'.split(' ');
const RESERVED_FLAGS = ['-i', '-o', '-r', '-cf', '-af', '-ar', '-at', '-as'];
// gltfpack leaves these out only where nothing needs them any more.
const REPLACEABLE =
  /^KHR_(materials|texture|lights)_|_(mesh_quantization|compression|gpu_instancing|texture_webp)$/;

/** Its path, from beside keytrim or else from the working folder. Throws unless it can serve. */
export function findGltfpack() {
  const require = createRequire(import.meta.url);
  const paths = [fileURLToPath(new URL('.', import.meta.url)), process.cwd()];
  const advice = 'run `npm install --save-dev gltfpack@latest`';
  let path;
  try {
    path = require.resolve('gltfpack', { paths });
  } catch {
    throw new KeytrimError('ARGUMENT', `the npm package gltfpack is not installed: ${advice}`);
  }
  const { version } = createRequire(path)('./package.json');
  if (parseInt(version) >= 1) return { path, version };
  throw new KeytrimError('ARGUMENT', `gltfpack ${version} is older than 1.0: ${advice}`);
}

/** @param {unknown} flags @returns {string[] | undefined} */
function flagsOf(flags) {
  if (flags === true) return undefined;
  if (!Array.isArray(flags) || flags.some((flag) => typeof flag !== 'string')) {
    const example = "['-cc', '-si', '0.5']";
    throw new KeytrimError('ARGUMENT', `gltfpack must be true, or a list such as ${example}`);
  }
  const reserved = flags.find((flag) => RESERVED_FLAGS.includes(flag));
  if (reserved) {
    const reason = 'keytrim chooses its files and how it stores animation';
    throw new KeytrimError('ARGUMENT', `gltfpack cannot be given ${reserved}: ${reason}`);
  }
  return flags;
}

/**
 * Reads a model's buffers. Returns nothing for a file with no mesh, and for one that is broken or no
 * glTF file, which keytrim then speaks of.
 * @param {Uint8Array} model
 * @param {unknown} option true, or gltfpack's flags
 * @param {(path: string) => Uint8Array} read throws if the buffer cannot be had
 * @returns {Job | undefined}
 */
export function jobFor(model, option, read) {
  const [flags, json] = [flagsOf(option), jsonOf(model)];
  const uris = externalOf(json?.buffers).map(({ uri }) => uri);
  findGltfpack();
  if (!json?.meshes?.length || uris.some((uri) => isRemote(uri) || uri.startsWith('/'))) return;
  return {
    model,
    flags,
    buffers: new Map(uris.map((uri) => [posix.normalize(decode(uri)), read(pathOf(uri))])),
  };
}

/** @param {any} json @returns {number} */
const channelsOf = ({ animations = [] }) =>
  animations.flatMap((/** @type {any} */ clip) => clip.channels ?? []).length;

/** gltfpack drops what it does not know, with a warning at most. @param {any} source @param {any} packed */
function checkNothingLost(source, packed) {
  const lost = [source.extensionsUsed ?? []]
    .flat()
    .filter((name) => !REPLACEABLE.test(name) && !packed.extensionsUsed?.includes(name));
  if (!lost.length && channelsOf(packed) < channelsOf(source)) lost.push('animation channels');
  if (lost.length) throw new KeytrimError('UNSUPPORTED', `gltfpack would drop ${lost.join(', ')}`);
}

/**
 * The flags for floats that a model needs. With integer positions gltfpack moves a mesh to an unnamed
 * child: the model's own clips follow it, but code and clip files look for morph targets by name.
 * @param {any} source which gltfpack has found sound @param {string} log of that run
 */
function remediesFor({ nodes = [], meshes, animations = [] }, log) {
  /** @type {any[]} */
  const channels = animations.flatMap((/** @type {any} */ clip) => clip.channels ?? []);
  const driven = new Set(
    channels.filter(({ target }) => target?.path === 'weights').map(({ target }) => target.node),
  );
  const isDrivenByName = (/** @type {any} */ { mesh }, /** @type {number} */ node) =>
    meshes[mesh]?.primitives?.[0]?.targets?.length && !driven.has(node);
  // Where its integers are too coarse, as for small parts of a large scene, it names the flag itself.
  const named = log.match(/(?<=significant error .*\()-v[pt]f(?=\))/g) ?? [];
  return nodes.some(isDrivenByName) ? [...named, '-vpf'] : named;
}

/** @param {Job} job @param {string[]} flags @param {string} ending */
async function callGltfpack({ model, buffers }, flags, ending) {
  const [input, output] = [`model.${ending}`, `packed.${ending}`];
  const { pack } = await import(pathToFileURL(findGltfpack().path).href);
  /** @type {Record<string, Uint8Array>} */
  const written = {};
  const files = {
    read(/** @type {string} */ path) {
      const bytes = path === input ? model : buffers.get(posix.normalize(path));
      if (!bytes) throw new Error(`${path} is no buffer of the model`);
      return bytes;
    },
    write: (/** @type {string} */ path, /** @type {Uint8Array} */ data) =>
      (written[path] = data.slice()),
  };
  try {
    const log = await pack(['-i', input, '-o', output, ...flags, ...KEEPING_FLAGS], files);
    return { written, log: String(log) };
  } catch (/** @type {any} */ error) {
    const [line] = error.message.trim().split('\n');
    const cause = line.replace(`Error loading ${input}: `, '');
    throw cause === line && !(error instanceof WebAssembly.RuntimeError)
      ? new KeytrimError('ARGUMENT', `gltfpack failed: ${line}`)
      : new KeytrimError('UNSUPPORTED', `gltfpack cannot read it: ${cause}`);
  }
}

/** @param {Job} job @returns {Promise<Packed>} */
export async function runGltfpack(job) {
  const ending = isGlb(job.model) ? 'glb' : 'gltf';
  const source = jsonOf(job.model);
  const first = await callGltfpack(job, job.flags ?? ['-cc'], ending);
  const remedies = job.flags ? [] : remediesFor(source, first.log);
  const { written, log } = remedies.length
    ? await callGltfpack(job, ['-cc', ...remedies], ending)
    : first;
  const warnings = [...log.matchAll(/^Warning: (.*)/gm)].map(([, line]) => `gltfpack: ${line}`);
  const { [`packed.${ending}`]: data, 'packed.bin': binary } = written;
  const json = jsonOf(data);
  checkNothingLost(source, json);
  const [[buffer], [former]] = [json, source].map(({ buffers }) => externalOf(buffers));
  if (!buffer) return { data, buffers: {}, warnings };
  // The buffer of a .gltf goes where the source had its own: in a file, or in the text.
  buffer.uri =
    former?.uri ?? `data:application/octet-stream;base64,${Buffer.from(binary).toString('base64')}`;
  const buffers = former ? { [pathOf(former.uri)]: binary } : {};
  return { data: withJson(data, json), buffers, warnings };
}
