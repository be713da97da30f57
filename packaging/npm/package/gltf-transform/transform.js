// keytrim/gltf-transform. The document is written to memory and trimmed, and the keys that come
// back are put into its own animations, so that whatever refers to those stays valid.
import { Logger, PropertyType, WebIO } from '@gltf-transform/core';
import { trim } from 'keytrim';
import { KeytrimError } from '../error.js';

/**
 * @typedef {import('@gltf-transform/core').Accessor} Accessor
 * @typedef {import('@gltf-transform/core').Animation} Animation
 * @typedef {import('@gltf-transform/core').AnimationSampler} Sampler
 * @typedef {import('@gltf-transform/core').Document} Document
 */

const NOT_CARRIED = [
  'meshopt',
  'meshoptVersion',
  'maxGzip',
  'pack',
  'gltfpack',
  'splitClips',
  'addClips',
];
// These act only as a document is written, and would need encoders.
const CODECS = /_(draco_mesh|meshopt)_compression$/;

/** @param {Document} document */
function ioFor(document) {
  const used = document.getRoot().listExtensionsUsed();
  const kinds = used.filter(({ extensionName }) => !CODECS.test(extensionName));
  return new WebIO()
    .setLogger(new Logger(Logger.Verbosity.SILENT))
    .registerExtensions(kinds.map((extension) => /** @type {any} */ (extension.constructor)));
}

/**
 * A trimmed copy of a document. The extras of each animation and channel hold its former index.
 * @param {Document} document @param {import('keytrim').TrimOptions} options
 */
async function trimmedCopy(document, options) {
  const io = ioFor(document);
  const { json, resources } = await io.writeJSON(document);
  json.animations?.forEach((animation, index) => {
    animation.extras = { ...animation.extras, former: index };
    animation.channels.forEach((channel, former) => (channel.extras = { former }));
  });
  /** @type {Record<string, Uint8Array>} */
  const inputs = {};
  json.buffers?.forEach((buffer, i) => {
    if (buffer.uri) [inputs[`${i}.bin`], buffer.uri] = [resources[buffer.uri], `${i}.bin`];
  });
  const text = new TextEncoder().encode(JSON.stringify(json));
  const result = await trim(text, {
    exactGzip: false,
    ...options,
    buffers: inputs,
    meshopt: false,
    pack: false,
  });
  const copy = await io.readJSON({
    json: JSON.parse(new TextDecoder().decode(result.data)),
    resources: /** @type {any} */ ({ ...resources, ...inputs, ...result.buffers }),
  });
  return { copy, summary: result.summary };
}

/** @template {Animation | import('@gltf-transform/core').AnimationChannel} T @param {T[]} items */
const byFormerIndex = (items) => new Map(items.map((item) => [item.getExtras().former, item]));

/** Gives each animation the samplers of its trimmed copy. @param {Document} document @param {Document} copy */
function adopt(document, copy) {
  /** @type {Map<Accessor | null, Accessor>} */
  const accessors = new Map();
  /** @param {Accessor | null} trimmed @param {Accessor | null} old */
  const accessorFor = (trimmed, old) => {
    if (!trimmed) return null;
    const accessor =
      accessors.get(trimmed) ??
      document
        .createAccessor(trimmed.getName(), old?.getBuffer())
        .setType(trimmed.getType())
        .setArray(trimmed.getArray())
        .setNormalized(trimmed.getNormalized())
        .setSparse(trimmed.getSparse())
        .setExtras(trimmed.getExtras());
    accessors.set(trimmed, accessor);
    return accessor;
  };
  /** @param {Sampler} trimmed @param {Sampler} old */
  const samplerFor = (trimmed, old) =>
    old
      .clone()
      .setInterpolation(trimmed.getInterpolation())
      .setInput(accessorFor(trimmed.getInput(), old.getInput()))
      .setOutput(accessorFor(trimmed.getOutput(), old.getOutput()));

  const copies = byFormerIndex(copy.getRoot().listAnimations());
  for (const [i, animation] of document.getRoot().listAnimations().entries()) {
    const channels = byFormerIndex(copies.get(i)?.listChannels() ?? []);
    const outdated = animation.listSamplers();
    /** @type {Map<Sampler, Sampler>} */
    const samplers = new Map();
    for (const [c, channel] of animation.listChannels().entries()) {
      const [trimmed, old] = [channels.get(c)?.getSampler(), channel.getSampler()];
      if (trimmed && old) {
        const sampler = samplers.get(trimmed) ?? samplerFor(trimmed, old);
        samplers.set(trimmed, sampler);
        channel.setSampler(sampler);
      } else channel.dispose();
    }
    for (const sampler of samplers.values()) animation.addSampler(sampler);
    outdated.forEach(discard);
    if (!copies.has(i)) animation.dispose();
  }
}

/** Disposes of a sampler, and of the accessors that nothing else uses. @param {Sampler} sampler */
function discard(sampler) {
  const accessors = [sampler.getInput(), sampler.getOutput()];
  sampler.dispose();
  for (const accessor of accessors) {
    const users = accessor?.listParents() ?? [];
    if (users.every((user) => user.propertyType === PropertyType.ROOT)) accessor?.dispose();
  }
}

/** @type {typeof import('./index.js').keytrim} */
export function keytrim({ onSummary, ...options } = {}) {
  const refused = Object.entries(options).find(
    ([key, value]) => value && NOT_CARRIED.includes(key),
  );
  if (refused) {
    const advice = 'give it to trim(), with the bytes that io.writeBinary() returns';
    throw new KeytrimError(
      'ARGUMENT',
      `${refused[0]} would be lost in glTF-Transform's writer: ${advice}`,
    );
  }
  return async function keytrim(document) {
    if (!document.getRoot().listAnimations().length) return;
    const { copy, summary } = await trimmedCopy(document, options);
    adopt(document, copy);
    // The note of the error spent, by which a later run spends only what is left.
    document.getRoot().getAsset().extras = copy.getRoot().getAsset().extras;
    for (const line of summary.warnings) document.getLogger().warn(`keytrim: ${line}`);
    onSummary?.(summary);
  };
}

export default keytrim;
