// The little of a glTF file that the JavaScript must read itself: its JSON, and its files' names.

const [GLB_LENGTH, GLB_JSON_LENGTH, GLB_JSON] = [8, 12, 20];

/** @param {Uint8Array} bytes */
export const isGlb = (bytes) => String.fromCharCode(...bytes.subarray(0, 4)) === 'glTF';

/** @param {Uint8Array} bytes */
const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** @param {Uint8Array} glb */
const jsonEndOf = (glb) => GLB_JSON + viewOf(glb).getUint32(GLB_JSON_LENGTH, true);

/** The JSON of a model, or nothing if it is broken or no glTF file. @param {Uint8Array} bytes */
export function jsonOf(bytes) {
  try {
    const text = isGlb(bytes) ? bytes.subarray(GLB_JSON, jsonEndOf(bytes)) : bytes;
    return JSON.parse(new TextDecoder().decode(text).replace(/\0+$/, '')) ?? undefined;
  } catch {
    return undefined;
  }
}

/** The same model with other JSON. @param {Uint8Array} bytes @param {unknown} json */
export function withJson(bytes, json) {
  const text = new TextEncoder().encode(JSON.stringify(json));
  if (!isGlb(bytes)) return text;
  const [length, rest] = [Math.ceil(text.length / 4) * 4, bytes.subarray(jsonEndOf(bytes))];
  const glb = new Uint8Array(GLB_JSON + length + rest.length).fill(' '.charCodeAt(0));
  glb.set(bytes.subarray(0, GLB_JSON));
  glb.set(text, GLB_JSON);
  glb.set(rest, GLB_JSON + length);
  viewOf(glb).setUint32(GLB_LENGTH, glb.length, true);
  viewOf(glb).setUint32(GLB_JSON_LENGTH, length, true);
  return glb;
}

/**
 * Those of a model's buffers or images that are not in the model itself.
 * @param {unknown} items @returns {{ uri: string }[]}
 */
export const externalOf = (items) =>
  Array.isArray(items)
    ? items.filter((item) => typeof item?.uri === 'string' && !/^data:/i.test(item.uri))
    : [];

/** Whether a URI names a server or a scheme. @param {string} uri */
export const isRemote = (uri) => /^([a-z][a-z\d+.-]*:|\/\/)/i.test(uri);

/** Undoes percent-encoding, and leaves a stray % as it is. @param {string} text */
export const decode = (text) =>
  text.replace(/(%[\da-f]{2})+/gi, (run) =>
    new TextDecoder().decode(Uint8Array.from(run.slice(1).split('%'), (hex) => parseInt(hex, 16))),
  );

/**
 * A URI's query and fragment. Exporters leave the mark in "take#1.bin" as it is, so as in the library,
 * only one after a name's ending counts.
 * @param {string} uri
 */
export const suffixOf = (uri) => uri.match(/^[^?#]*\.[^./?#]*([?#][^]*)/)?.[1] ?? '';

/** The path that a URI names. @param {string} uri */
export const pathOf = (uri) => decode(uri.slice(0, uri.length - suffixOf(uri).length));
