// Decodes KEYTRIM_animation, for each loader to hand to its player.
import packed from './wasm.js';

/** @typedef {any} Json */

export const NAME = 'KEYTRIM_animation';

const PATHS = ['translation', 'rotation', 'scale', 'weights'];
const TYPES = ['VEC3', 'VEC4', 'VEC3', 'SCALAR', 'SCALAR'];
const INTERPOLATIONS = ['LINEAR', 'STEP', 'CUBICSPLINE'];
/** By kt_unpack_status. */
const FAULTS = ['', 'is cut short or corrupt', 'needs a later loader', 'animates a missing node'];
/** The 32-bit words of a kt_unpack_node, and of a kt_unpack_channel. */
const WORDS = 10;

/** The numbers in one element of an accessor. @param {string} type */
export const sizeOf = (type) => (Number(type[3]) || 1) ** (type[0] === 'M' ? 2 : 1);

/** @param {string} cause @returns {never} */
export function fail(cause) {
  throw new Error(`${NAME}: ${cause}`);
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let module;

// It comes as text, since bundlers differ in how they find a .wasm file.
async function compile() {
  const gzipped = new Blob([Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0))]);
  const stream = gzipped.stream().pipeThrough(new DecompressionStream('gzip'));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

/**
 * A channel of the stream. Its times and values are indices into the decoded `words`.
 * @typedef {object} Channel
 * @property {{ node: number, path: string }} target
 * @property {string} interpolation
 * @property {string} type of its values, unless the JSON gives another
 * @property {number} times
 * @property {number} count of its keys
 * @property {number} values
 * @property {number} length of its values
 *
 * @typedef {{ entry: Json, channels: Channel[] }} Clip `entry` is from the extension's list
 */

/**
 * Decodes a file's stream, in an instance whose memory goes with the result.
 * @param {Json} json
 * @param {Uint8Array} stream
 */
export async function decode(json, stream) {
  const { nodes = [], extensions } = json;
  /** @type {Json} */
  const { memory, kt_unpack_size, kt_unpack } = (
    await WebAssembly.instantiate(await (module ??= compile()))
  ).exports;
  const take = (/** @type {number} */ size) => memory.grow((size >>> 16) + 1) * 65536;
  const check = (/** @type {number} */ status) => status && fail(`its stream ${FAULTS[status]}`);
  const [result, input, rests] = [0, stream.length, 4 * WORDS * nodes.length].map(take);
  new Uint8Array(memory.buffer).set(stream, input);
  const rest = new Float32Array(memory.buffer, rests);
  nodes.forEach((/** @type {Json} */ node, /** @type {number} */ i) => {
    const { translation = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1] } = node;
    rest.set([...translation, ...rotation, ...scale], WORDS * i);
  });
  check(kt_unpack_size(input, stream.length, result));
  const [size] = new Uint32Array(memory.buffer, result);
  check(kt_unpack(input, stream.length, rests, nodes.length, take(size), size, result));

  const words = new Int32Array(memory.buffer);
  const [clipCount, count, first] = words.subarray(result / 4);
  /** @type {Json[]} */
  const entries = extensions[NAME].animations;
  if (entries?.length !== clipCount) fail('its list of animations does not match its stream');
  const clips = entries.map((entry) => ({ entry, channels: /** @type {Channel[]} */ ([]) }));
  for (let i = 0, at = first / 4; i < count; i++, at += WORDS) {
    clips[words[at]].channels.push({
      target: { node: words[at + 1], path: PATHS[words[at + 2]] },
      interpolation: INTERPOLATIONS[words[at + 3]],
      type: TYPES[words[at + 2]],
      times: words[at + 6] / 4,
      count: words[at + 4],
      values: words[at + 7] / 4,
      length: words[at + 4] * words[at + 5],
    });
  }
  return { clips, words };
}

/**
 * A clip as a standard animation, whose accessors are added to `json`. They lack a view: `place`
 * gets each with its numbers, which others may share, and its index.
 * @param {Json} json
 * @param {Int32Array} words
 * @param {Clip} clip
 * @param {(accessor: Json, numbers: Float32Array, index: number) => void} place
 * @returns {Json}
 */
export function expand(json, words, { entry, channels }, place) {
  /** @param {number} at @param {number} length @param {string} type @param {Json} extra */
  const add = (at, length, type, extra) => {
    const count = length / sizeOf(extra?.type ?? type);
    const accessor = { componentType: 5126, type, count, ...extra };
    const index = (json.accessors ??= []).push(accessor) - 1;
    place(accessor, new Float32Array(words.buffer, 4 * at, length), index);
    return index;
  };
  /** @type {Record<string, number>} */
  const inputs = {};
  const samplers = channels.map(({ interpolation, type, times, count, values, length }, i) => {
    const extra = entry.samplers?.[i];
    const input = (inputs[extra?.input ? i : `${times} ${count}`] ??= add(
      times,
      count,
      'SCALAR',
      extra?.input,
    ));
    return { interpolation, ...extra, input, output: add(values, length, type, extra?.output) };
  });
  const plain = channels.map(({ target }, sampler) => ({ sampler, target }));
  return samplers.length ? { channels: plain, ...entry, samplers } : entry;
}
