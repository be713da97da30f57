// A packed GLB as a standard one, for players that have no loader.
import { decode, expand, fail, NAME } from './decode.js';

const [GLTF, JSON_CHUNK, BIN_CHUNK] = [0x46546c67, 0x4e4f534a, 0x004e4942];
/** By component type, from 5120. */
const ARRAYS = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array];

const padded = (/** @type {number} */ length) => length + (-length & 3);
const bytesOf = (/** @type {ArrayBufferView} */ { buffer, byteOffset, byteLength }) =>
  new Uint8Array(buffer, byteOffset, byteLength);
const wordsOf = (/** @type {number[]} */ ...words) => bytesOf(Uint32Array.from(words));

/** The JSON, the binary chunk if there is one, and all that follows. @param {Uint8Array} bytes */
function split(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const word = (/** @type {number} */ at) => (at + 4 > bytes.length ? 0 : view.getUint32(at, true));
  if (word(0) !== GLTF) fail('unpack takes a .glb file');
  const textEnd = 20 + word(12);
  const end = word(textEnd + 4) === BIN_CHUNK ? textEnd + 8 + word(textEnd) : textEnd;
  if (end > bytes.length) fail('the file is cut short');
  const text = new TextDecoder().decode(bytes.subarray(20, textEnd)).replace(/\0+$/, '');
  return [JSON.parse(text), bytes.subarray(textEnd + 8, end), bytes.subarray(end, word(8))];
}

/** @param {ArrayBuffer | ArrayBufferView} glb */
export async function unpack(glb) {
  const bytes = ArrayBuffer.isView(glb) ? bytesOf(glb) : new Uint8Array(glb);
  const [json, binary, rest] = split(bytes);
  const extension = json.extensions?.[NAME];
  if (!extension) return bytes;
  const view = json.bufferViews?.[extension.bufferView];
  if (view?.buffer !== 0 || json.buffers[0].uri) fail('its stream is not in the .glb file');
  const stream = binary.subarray(view.byteOffset).subarray(0, view.byteLength);

  // The stream's view becomes that of the keys, at the end of the chunk.
  const pieces = [binary];
  /** @type {Float32Array[]} */
  const keys = [];
  let length = 0;
  const { clips, words } = await decode(json, stream);
  json.animations = clips.map((clip) =>
    expand(json, words, clip, (accessor, numbers, index) => {
      const piece = bytesOf(ARRAYS[accessor.componentType - 5120]?.from(numbers) ?? numbers);
      Object.assign(accessor, { bufferView: extension.bufferView, byteOffset: length });
      keys[index] = numbers;
      pieces.push(piece);
      length += padded(piece.length);
    }),
  );
  for (const { samplers = [] } of json.animations) {
    for (const { input } of samplers) {
      Object.assign(json.accessors[input], { min: [keys[input][0]], max: [keys[input].at(-1)] });
    }
  }
  if (length) Object.assign(view, { byteOffset: padded(binary.length), byteLength: length });
  const size = (json.buffers[0].byteLength = padded(binary.length) + length);

  delete json.extensions[NAME];
  for (const list of ['extensionsUsed', 'extensionsRequired']) {
    json[list] = json[list]?.filter((/** @type {string} */ name) => name !== NAME);
  }
  for (const member of ['extensions', 'extensionsUsed', 'extensionsRequired', 'animations']) {
    if (!Object.keys(json[member] ?? {}).length) delete json[member];
  }

  const text = new TextEncoder().encode(JSON.stringify(json));
  const start = 20 + padded(text.length);
  const output = new Uint8Array(start + 8 + size + rest.length).fill(32, 20, start);
  output.set(wordsOf(GLTF, 2, output.length, start - 20, JSON_CHUNK));
  output.set(text, 20);
  let at = start;
  for (const piece of [wordsOf(size, BIN_CHUNK), ...pieces, rest]) {
    output.set(piece, at);
    at += padded(piece.length);
  }
  return output;
}
