// KEYTRIM_animation as standard animations, for each loader to hand to its player.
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

/** Each stream gets an instance, whose memory goes with it. @param {Uint8Array} stream @param {Json[]} nodes */
async function decode(stream, nodes) {
  /** @type {Json} */
  const { memory, kt_unpack_size, kt_unpack } = (
    await WebAssembly.instantiate(await (module ??= compile()))
  ).exports;
  const take = (/** @type {number} */ size) => memory.grow((size >>> 16) + 1) * 65536;
  const check = (/** @type {number} */ status) => status && fail(`its stream ${FAULTS[status]}`);
  const [result, input, rests] = [0, stream.length, 4 * WORDS * nodes.length].map(take);
  new Uint8Array(memory.buffer).set(stream, input);
  const rest = new Float32Array(memory.buffer, rests);
  nodes.forEach(({ translation = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1] }, i) =>
    rest.set([...translation, ...rotation, ...scale], WORDS * i),
  );
  check(kt_unpack_size(input, stream.length, result));
  const [size] = new Uint32Array(memory.buffer, result);
  check(kt_unpack(input, stream.length, rests, nodes.length, take(size), size, result));
  const words = new Uint32Array(memory.buffer);
  const [clipCount, count, channels] = words.subarray(result / 4);
  return { clipCount, words: words.subarray(channels / 4, channels / 4 + count * WORDS) };
}

/**
 * Gives `json` the standard animations that its extension holds, and their accessors. Those lack a
 * view: `place` gets each with its numbers, which others may share, and its index.
 * @param {Json} json
 * @param {Uint8Array} stream
 * @param {(accessor: Json, numbers: Float32Array, index: number) => void} place
 */
export async function expand(json, stream, place) {
  const { clipCount, words } = await decode(stream, json.nodes ?? []);
  const entries = json.extensions[NAME].animations;
  if (entries?.length !== clipCount) fail('its list of animations does not match its stream');
  const accessors = (json.accessors ??= []);
  /** @param {number} address @param {number} length @param {string} type @param {Json} extra */
  const add = (address, length, type, extra) => {
    const count = length / sizeOf(extra?.type ?? type);
    const accessor = { componentType: 5126, type, count, ...extra };
    place(accessor, new Float32Array(words.buffer, address, length), accessors.length);
    return accessors.push(accessor) - 1;
  };
  let at = 0;
  json.animations = entries.map((/** @type {Json} */ entry, /** @type {number} */ clip) => {
    const [channels, samplers] = /** @type {Json[][]} */ ([[], []]);
    const inputs = new Map();
    for (; words[at] === clip; at += WORDS) {
      const [node, path, keys, times] = [
        words[at + 1],
        words[at + 2],
        words[at + 4],
        words[at + 6],
      ];
      const extra = entry.samplers?.[samplers.length];
      const input =
        (!extra?.input && keys ? inputs.get(times) : undefined) ??
        add(times, keys, 'SCALAR', extra?.input);
      if (!extra?.input && keys) inputs.set(times, input);
      const output = add(words[at + 7], keys * words[at + 5], TYPES[path], extra?.output);
      channels.push({ sampler: samplers.length, target: { node, path: PATHS[path] } });
      samplers.push({ interpolation: INTERPOLATIONS[words[at + 3]], ...extra, input, output });
    }
    return samplers.length ? { channels, ...entry, samplers } : entry;
  });
}
