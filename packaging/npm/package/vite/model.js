// What the plug-in must know of a model before it is trimmed.
import { dirname, join, relative, resolve, sep } from 'node:path';
import { externalOf, isRemote, jsonOf, pathOf, suffixOf, withJson } from '../gltf.js';

export const MODEL = /\.(glb|gltf|vrm|vrma)$/i;

/**
 * @typedef {object} Model
 * @property {string} file
 * @property {Uint8Array} bytes in which each buffer's URI is relative
 * @property {boolean} animated true of one that cannot be read, so that keytrim says what is wrong
 * @property {string[]} buffers the paths of its external ones; '' for one that the project lacks
 * @property {boolean} hasNeighbours whether it refers to any file by a relative URI
 */

/** @typedef {Pick<import('vite').ResolvedConfig, 'base' | 'publicDir'>} Site */

/** The file that a URI leads to. One from the site's root is in public/.
 * @param {Site} site @param {string} model @param {string} uri */
function fileAt({ base, publicDir }, model, uri) {
  if (isRemote(uri)) return '';
  const path = pathOf(uri);
  if (!path.startsWith('/')) return resolve(dirname(model), path);
  return publicDir && join(publicDir, path.startsWith(base) ? path.slice(base.length) : path);
}

/** @param {string} model @param {string} file */
const uriOf = (model, file) =>
  relative(dirname(model), file).split(sep).map(encodeURIComponent).join('/');

/** @param {Site} site @param {string} file @param {Uint8Array} bytes @returns {Model} */
export function outline(site, file, bytes) {
  const json = jsonOf(bytes);
  const [external, images] = [json?.buffers, json?.images].map(externalOf);
  const buffers = external.map(({ uri }) => fileAt(site, file, uri));
  const isRelative = (/** @type {{ uri: string }} */ { uri }) => !isRemote(uri) && uri[0] !== '/';
  const hasNeighbours = [...external, ...images].some(isRelative);
  // The library reads no absolute path, and the same buffer is reached by a relative one.
  const rooted = external.filter((buffer, i) => buffers[i] && !isRelative(buffer));
  for (const buffer of rooted) {
    buffer.uri = uriOf(file, fileAt(site, file, buffer.uri)) + suffixOf(buffer.uri);
  }
  return {
    file,
    bytes: rooted.length ? withJson(bytes, json) : bytes,
    animated: !json || json.animations?.length > 0 || Boolean(json.extensions?.KEYTRIM_animation),
    buffers,
    hasNeighbours,
  };
}
