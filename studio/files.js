// Makes sense of dropped files: which is to be trimmed, which it refers to, and which is its rig.
import { formatBytes } from '../src/report/web/format.js';
import { spentOn } from './spent.js';

/**
 * @typedef {Map<string, Blob>} Files by their paths, as dropped
 *
 * @typedef {object} Asset a file, with those that it refers to by percent-decoded URI
 * @property {string} name
 * @property {Blob} data
 * @property {Map<string, Blob>} buffers or, of a prefab, those that it nests, by GUID
 * @property {Map<string, Blob>} images
 * @property {string[]} missingImages
 * @property {string[]} required the glTF extensions without which it cannot be read
 * @property {boolean} drawable whether it is glTF with a mesh
 * @property {string} [spent] the note of what earlier runs spent on a Unity clip
 *
 * @typedef {{ input: Asset, rig?: Asset }} Source
 */

/** The page holds a model about six times over, and a tab has 2 to 4 GB. */
const MOST_BYTES = 300e6;
const GLTF = /\.(glb|gltf|vrm|vrma)$/i;
const UNITY = /\.(anim|controller|playable)$/i;
const PREFAB = /\.prefab$/i;
const COMPANION = /\.(bin|glbin|glbuf|png|jpe?g|webp|avif|ktx2|prefab|meta)$/i;
const GLB_JSON_START = 20;

/** Files that can be opened once more have followed. */
export class Incomplete extends Error {}

/** @param {string} path */
const baseName = (path) => path.split(/[\\/]/).at(-1) ?? path;

/** A file's name, as Windows and macOS compare it. @param {string} path */
const spelling = (path) => baseName(path).normalize().toLowerCase();

/** @param {string} uri */
export function decodeUri(uri) {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}

/** The paths of the files that can be trimmed. @param {Files} files */
export const modelsIn = (files) =>
  [...files.keys()].filter((path) => GLTF.test(path) || UNITY.test(path)).sort();

/**
 * Files that are no model go with those before, a clip plays on the VRM or prefab before, and
 * a VRM plays the animations before.
 * @param {Files} earlier
 * @param {Files} added
 * @returns {Files}
 */
export function combine(earlier, added) {
  const areAll = (/** @type {RegExp} */ kind) => [...added.keys()].every((path) => kind.test(path));
  const keep = (/** @type {RegExp} */ kind) =>
    new Map([...[...earlier].filter(([path]) => kind.test(path)), ...added]);
  if (areAll(COMPANION)) return keep(/./);
  if (areAll(/\.vrma$/i)) return keep(/\.vrm$/i);
  if (areAll(/\.vrm$/i)) return keep(/\.vrma$/i);
  return areAll(UNITY) ? keep(/\.prefab(\.meta)?$/i) : added;
}

/** A glTF file's JSON. If there is none, keytrim will say what is wrong. @param {Blob} data */
async function jsonOf(data) {
  try {
    const head = new DataView(await data.slice(0, GLB_JSON_START).arrayBuffer());
    const binary = head.getUint32(0) === 0x676c5446;
    const text = binary ? data.slice(GLB_JSON_START).slice(0, head.getUint32(12, true)) : data;
    return JSON.parse(await text.text()) ?? {};
  } catch {
    return {};
  }
}

/** @param {unknown} list of buffers or images @returns {string[]} */
const externalUris = (list) =>
  (Array.isArray(list) ? list : []).flatMap((item) =>
    typeof item?.uri === 'string' && !/^data:/i.test(item.uri) ? decodeUri(item.uri) : [],
  );

/** The path that a URI means, never above the top. @param {string} from a file's path @param {string} uri */
export function resolve(from, uri) {
  const parts = from.split('/').slice(0, -1);
  for (const part of uri.split(/[\\/]/)) {
    if (part === '..') parts.pop();
    else if (part && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

/**
 * The file at a URI. A picker gives no folders, so the only file of that name will do.
 * @param {Files} files
 * @param {string} from the path of the file that refers to it
 * @param {string} uri
 */
function find(files, from, uri) {
  const alike = [...files].filter(([path]) => spelling(path) === spelling(uri));
  return files.get(resolve(from, uri)) ?? (alike.length === 1 ? alike[0][1] : undefined);
}

/** @param {string} name @param {Blob[]} blobs */
function checkSize(name, blobs) {
  const size = blobs.reduce((sum, blob) => sum + blob.size, 0);
  if (size <= MOST_BYTES) return;
  throw new Error(
    `${name} is ${formatBytes(size)}, and the studio opens up to ${formatBytes(MOST_BYTES)}. ` +
      'The command line takes larger files.',
  );
}

/** A File fails to read once it changes on disk, and a copy does not. @param {Blob} blob */
const copyOf = async (blob) => new Blob([await blob.arrayBuffer()], { type: blob.type });

/** @param {Files} files @param {string} path @returns {Promise<Asset>} */
async function readAsset(files, path) {
  const [name, file] = [baseName(path), /** @type {Blob} */ (files.get(path))];
  checkSize(name, [file]);
  const json = await jsonOf(file);
  const [buffers, images] = [json.buffers, json.images].map(externalUris);
  const found = new Map([...buffers, ...images].map((uri) => [uri, find(files, path, uri)]));
  checkSize(name, [file, ...[...found.values()].flatMap((blob) => blob ?? [])]);
  const copies = async (/** @type {string[]} */ uris) => {
    const copied = new Map();
    for (const [uri, blob] of found)
      if (blob && uris.includes(uri)) copied.set(uri, await copyOf(blob));
    return copied;
  };
  // The fallback of a meshopt buffer is never read.
  const needed = externalUris(
    json.buffers?.filter?.(
      (/** @type {any} */ buffer) =>
        !Object.values(buffer?.extensions ?? {}).some((extension) => extension?.fallback),
    ),
  );
  const missing = needed.filter((uri) => !found.get(uri));
  if (missing.length) {
    throw new Incomplete(
      `${name} needs ${missing.join(', ')}. Drop that here too, or the whole folder.`,
    );
  }
  return {
    name,
    data: await copyOf(file),
    buffers: await copies(buffers),
    images: await copies(images),
    missingImages: images.filter((uri) => !found.get(uri)),
    required: [json.extensionsRequired ?? []].flat().map(String),
    drawable: json.meshes?.length > 0,
    spent: GLTF.test(path) ? undefined : await spentOn(file),
  };
}

/**
 * The prefabs whose .meta files came with them, by GUID.
 * @param {Files} files
 * @returns {Promise<Map<string, string>>}
 */
async function prefabsByGuid(files) {
  const paths = new Map();
  for (const path of files.keys()) {
    const meta = PREFAB.test(path) ? await files.get(`${path}.meta`)?.text() : '';
    const guid = meta?.match(/^guid: *(\w+)/m)?.[1];
    if (guid) paths.set(guid, path);
  }
  return paths;
}

/** The GUIDs of the prefabs that one nests itself. @param {Blob} prefab */
async function nestedIn(prefab) {
  const text = prefab.size > MOST_BYTES ? '' : await prefab.text();
  return [...text.matchAll(/m_SourcePrefab: *\{[^}]*guid: *(\w+)/g)].map(([, guid]) => guid);
}

/** @param {Files} files @param {string} path */
async function readPrefab(files, path) {
  const [prefab, paths] = [await readAsset(files, path), await prefabsByGuid(files)];
  const wanted = new Set(await nestedIn(prefab.data));
  for (const guid of wanted) {
    const nested = paths.get(guid);
    if (!nested) continue;
    const { data } = await readAsset(files, nested);
    prefab.buffers.set(guid, data);
    for (const inner of await nestedIn(data)) wanted.add(inner);
  }
  return prefab;
}

/**
 * What could be a file's rig: for a Unity clip, the prefabs that no other nests, and for a glTF
 * file without a mesh, those with one.
 * @param {Files} files
 * @param {string} path
 */
export async function rigsFor(files, path) {
  const hasMesh = async (/** @type {Blob} */ file) =>
    file.size > MOST_BYTES || (await jsonOf(file)).meshes?.length > 0;
  const rigs = new Set(/** @type {string[]} */ ([]));
  if (UNITY.test(path)) {
    const prefabs = [...files].filter(([other]) => PREFAB.test(other));
    const paths = await prefabsByGuid(files);
    for (const [other] of prefabs) rigs.add(other);
    for (const [, file] of prefabs) {
      for (const guid of await nestedIn(file)) rigs.delete(paths.get(guid) ?? '');
    }
  } else if (GLTF.test(path) && !(await hasMesh(/** @type {Blob} */ (files.get(path))))) {
    for (const [other, file] of files)
      if (GLTF.test(other) && (await hasMesh(file))) rigs.add(other);
  }
  return [...rigs].sort();
}

/** The model to open first: an animation without a mesh, if it came with its rig. @param {Files} files */
export async function firstModel(files) {
  const models = modelsIn(files);
  for (const path of models.slice(0, 2)) if ((await rigsFor(files, path)).length === 1) return path;
  const path = models[0] ?? (files.size === 1 ? [...files.keys()][0] : undefined);
  if (path) return path;
  throw new Error('None of these files is a glTF model, a VRM file or a Unity clip.');
}

/** @param {Files} files @param {string} path @param {string} rig or none @returns {Promise<Source>} */
export async function readSource(files, path, rig) {
  const input = await readAsset(files, path);
  if (!rig) return { input };
  return { input, rig: await (PREFAB.test(rig) ? readPrefab : readAsset)(files, rig) };
}

/** Refuses files that came without a model, unless the model before has a use for one. @param {Source} source @param {Files} added */
export function checkUse({ input, rig }, added) {
  const uris = [input, rig].flatMap((asset) =>
    asset ? [...asset.buffers.keys(), ...asset.images.keys()].map(spelling) : [],
  );
  const isUsed = (/** @type {string} */ path) =>
    uris.includes(spelling(path)) || (UNITY.test(input.name) && /\.(prefab|meta)$/i.test(path));
  const paths = [...added.keys()];
  if (!paths.length || !paths.every((path) => COMPANION.test(path)) || paths.some(isUsed)) return;
  const name = baseName(paths[0]);
  throw PREFAB.test(name)
    ? new Incomplete(`${name} is a rig. Now drop a Unity clip that plays on it.`)
    : new Error(`${name} is no model, and ${input.name} does not refer to it.`);
}

/** Whether a model is drawn without one of these files. @param {Source} source @param {Files} added */
export function lacksAny({ input, rig }, added) {
  const missing = (rig ?? input).missingImages.map(spelling);
  return [...added.keys()].some((path) => missing.includes(spelling(path)));
}
