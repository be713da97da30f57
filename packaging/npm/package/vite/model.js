// What the plug-in must know of a model before it is trimmed.
import { dirname, resolve } from 'node:path';
import { unescape } from 'node:querystring';

export const MODEL = /\.(glb|gltf|vrm|vrma)$/i;

const GLB_JSON_LENGTH = 12;
const GLB_JSON = 20;

/** @param {Buffer} bytes */
function jsonOf(bytes) {
  const isGlb = bytes.toString('latin1', 0, 4) === 'glTF';
  const end = isGlb ? GLB_JSON + bytes.readUint32LE(GLB_JSON_LENGTH) : bytes.length;
  return new TextDecoder().decode(bytes.subarray(isGlb ? GLB_JSON : 0, end)).replace(/\0+$/, '');
}

/**
 * Whether a model is animated, and the files beside it that it refers to: all, and its buffers.
 * One that cannot be read counts as animated, so that keytrim says what is wrong with it.
 * @param {string} file @param {Buffer} bytes
 * @returns {{ animated: boolean, needs: string[], buffers: string[] }}
 */
export function outline(file, bytes) {
  /** @param {{ uri?: string }[]} items */
  const filesOf = (items = []) =>
    items.flatMap(({ uri }) =>
      !uri || /^([a-z][\w+.-]*:|\/)/i.test(uri) ? [] : [resolve(dirname(file), unescape(uri))],
    );
  try {
    const { animations, buffers, images } = JSON.parse(jsonOf(bytes));
    return {
      animated: animations?.length > 0,
      needs: [...filesOf(buffers), ...filesOf(images)],
      buffers: filesOf(buffers),
    };
  } catch {
    return { animated: true, needs: [], buffers: [] };
  }
}
