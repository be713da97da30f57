// Checks that all but the animation data survived, however accessors and views were renumbered.
// @ts-nocheck
import { createHash } from 'node:crypto';
import validator from 'gltf-validator';
import { meshoptOf } from './asset.mjs';

const STORAGE = ['accessors', 'bufferViews', 'buffers'];
const EXTENSION_LISTS = ['extensionsUsed', 'extensionsRequired'];
const ACCESSOR =
  /(attributes|targets\/\d+)\/[^/]+$|(primitives\/\d+|CESIUM_primitive_outline)\/indices$|\/inverseBindMatrices$/;
const VIEW =
  /\/bufferView$|propertyTables\/\d+\/properties\/[^/]+\/(values|arrayOffsets|stringOffsets)$/;

const digest = (array) =>
  createHash('sha1')
    .update(new Uint8Array(array.buffer, array.byteOffset, array.byteLength))
    .digest('hex');

function accessorOf(asset, index) {
  const { bufferView, byteOffset, sparse, ...rest } = asset.json.accessors[index];
  return { ...rest, data: digest(asset.accessor(index)) };
}

/** The document with each reference to stored data replaced by a digest of that data. Notes the accessors in `seen`. */
function contentOf(asset, seen = new Set()) {
  const resolve = (value, path) => {
    if (path.includes('/extras')) return value;
    if (/^\/images\/\d+$/.test(path)) {
      const { uri, bufferView, mimeType, ...rest } = value;
      const read = () => {
        try {
          return digest(asset.resource(uri));
        } catch {
          return `missing ${uri.split('/').at(-1)}`;
        }
      };
      return {
        ...rest,
        data:
          uri === undefined ? bufferView === undefined || digest(asset.view(bufferView)) : read(),
      };
    }
    if (Array.isArray(value)) return value.map((item, i) => resolve(item, `${path}/${i}`));
    if (value && typeof value === 'object')
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, resolve(item, `${path}/${key}`)]),
      );
    if (VIEW.test(path) && asset.json.bufferViews?.[value]) return digest(asset.view(value));
    if (ACCESSOR.test(path) && !path.includes('draco') && asset.json.accessors?.[value]) {
      seen.add(value);
      return accessorOf(asset, value);
    }
    return value;
  };
  const json = {
    ...asset.json,
    animations: asset.json.animations?.map(({ channels, samplers, ...rest }) => rest),
  };
  // keytrim may note in the file how much error it has spent.
  const { extras, ...about } = json.asset;
  json.asset = {
    ...about,
    extras: typeof (extras ?? {}) === 'object' ? { ...extras, keytrim: undefined } : extras,
  };
  for (const key of STORAGE) delete json[key];
  for (const key of EXTENSION_LISTS)
    json[key] = (json[key] ?? []).filter((name) => !name.endsWith('_meshopt_compression'));
  return resolve(json, '');
}

/** A vendor's extension may hold any index, so views and accessors that nothing known refers to must stay where they are. */
function movedOrphan(before, after, seen) {
  const { extensionsUsed = [], bufferViews = [], accessors = [], animations = [] } = before.json;
  if (extensionsUsed.every((name) => /^(KHR_|EXT_|VRM)/.test(name))) return undefined;
  const referred = new Set(
    [...JSON.stringify(before.json).matchAll(/"bufferView":(\d+)/g)].map(([, index]) =>
      Number(index),
    ),
  );
  const view = bufferViews.findIndex(
    (_, i) =>
      !referred.has(i) &&
      !(after.json.bufferViews?.[i] && before.stored(i).equals(after.stored(i))),
  );
  if (view >= 0) return `/bufferViews/${view}`;
  for (const { input, output } of animations.flatMap(({ samplers }) => samplers))
    seen.add(input).add(output);
  const accessor = accessors.findIndex(
    (_, i) =>
      !seen.has(i) &&
      (!after.json.accessors?.[i] || firstDifference(accessorOf(before, i), accessorOf(after, i))),
  );
  return accessor < 0 ? undefined : `/accessors/${accessor}`;
}

/** Per target, all that a clip's channel and sampler say besides their keys and interpolation. */
const channelsOf = ({ channels, samplers }) =>
  new Map(
    channels.map(({ sampler, ...channel }) => {
      const { input, output, interpolation, ...rest } = samplers[sampler];
      const { node, path, extensions } = channel.target;
      return [
        extensions?.KHR_animation_pointer?.pointer ?? `/nodes/${node}/${path}`,
        { ...channel, sampler: rest },
      ];
    }),
  );

function changedChannel(before, after) {
  for (const [c, animation] of (before.json.animations ?? []).entries()) {
    const known = channelsOf(animation);
    for (const [target, channel] of channelsOf(after.json.animations[c])) {
      const found = firstDifference(
        known.get(target),
        channel,
        `/animations/${c}/channels[${target}]`,
      );
      if (found) return found;
    }
  }
  return undefined;
}

/** Whether the file is a GLB, and its chunks other than JSON and BIN. */
function containerOf({ bytes }) {
  if (bytes.toString('latin1', 0, 4) !== 'glTF') return 'text';
  const chunks = [];
  for (let at = 12, end; at + 8 <= Math.min(bytes.length, bytes.readUInt32LE(8)); at = end) {
    end = at + 8 + bytes.readUInt32LE(at);
    if (!['JSON', 'BIN\0'].includes(bytes.toString('latin1', at + 4, at + 8)))
      chunks.push(digest(bytes.subarray(at, end)));
  }
  return { chunks };
}

function firstDifference(a, b, path = '') {
  if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return a === b ? undefined : path;
  for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
    const found = firstDifference(a[key], b[key], `${path}/${key}`);
    if (found) return found;
  }
  return undefined;
}

/** The JSON path of the first change outside the animation data, if there is one. */
export function changedContent(before, after) {
  const seen = new Set();
  return (
    firstDifference(containerOf(before), containerOf(after), 'container') ??
    firstDifference(contentOf(before, seen), contentOf(after)) ??
    changedChannel(before, after) ??
    movedOrphan(before, after, seen)
  );
}

/** The validator does not look into compressed views, so these stand in for its checks there. */
function meshoptCodes(asset) {
  const {
    bufferViews = [],
    buffers,
    accessors,
    animations = [],
    extensionsRequired = [],
  } = asset.json;
  const codes = [];
  const fault = (broken, code) => broken && codes.push(code);
  const holdsData = (index) => buffers[index].uri !== undefined || (index === 0 && asset.chunk);
  bufferViews.forEach((view, i) => {
    const packed = meshoptOf(view);
    const { buffer, byteOffset = 0, byteLength } = packed ?? view;
    fault(
      !holdsData(buffer) || byteOffset + byteLength > buffers[buffer].byteLength,
      'VIEW_OUTSIDE_STORED_DATA',
    );
    if (!packed) return;
    const name = `${view.extensions.EXT_meshopt_compression ? 'EXT' : 'KHR'}_meshopt_compression`;
    fault(!holdsData(view.buffer) && !extensionsRequired.includes(name), 'MESHOPT_NOT_REQUIRED');
    fault(view.byteLength !== packed.count * packed.byteStride, 'MESHOPT_WRONG_LENGTH');
    fault(
      name.startsWith('EXT') && packed.mode === 'ATTRIBUTES' && asset.stored(i)[0] !== 0xa0,
      'MESHOPT_NOT_VERSION_0',
    );
  });
  for (const { input } of animations.flatMap(({ samplers }) => samplers)) {
    const { bufferView, min, max } = accessors[input];
    if (!meshoptOf(bufferViews[bufferView] ?? {})) continue;
    const times = asset.accessor(input);
    fault(Math.fround(min?.[0]) !== times[0], 'ACCESSOR_MIN_MISMATCH');
    fault(Math.fround(max?.[0]) !== times.at(-1), 'ACCESSOR_MAX_MISMATCH');
    fault(
      times.some((time, k) => time <= times[k - 1]),
      'ACCESSOR_ANIMATION_INPUT_NON_INCREASING',
    );
  }
  return codes;
}

async function errorCodes(asset) {
  const externalResourceFunction = async (uri) => new Uint8Array(asset.resource(uri));
  const report = await validator.validateBytes(new Uint8Array(asset.bytes), {
    externalResourceFunction,
    maxIssues: 0,
  });
  return new Set([
    ...report.issues.messages.filter(({ severity }) => severity === 0).map(({ code }) => code),
    ...meshoptCodes(asset),
  ]);
}

/** The kinds of error that the Khronos validator finds in `after` and not in `before`. */
export async function newValidatorErrors(before, after) {
  const known = await errorCodes(before);
  return [...(await errorCodes(after))].filter((code) => !known.has(code));
}
