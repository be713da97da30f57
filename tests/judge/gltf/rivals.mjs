// Runs the peers, gltfpack and glTF-Transform, on a model's animation.
// @ts-nocheck
import { Logger, NodeIO, PropertyType } from '@gltf-transform/core';
import { ALL_EXTENSIONS } from '@gltf-transform/extensions';
import { pack } from 'gltfpack';
import { MeshoptDecoder, MeshoptEncoder } from 'meshoptimizer';
import { Asset, packGlb } from './asset.mjs';
import { readClips } from './clip.mjs';

export const io = new NodeIO()
  .setLogger(new Logger(Logger.Verbosity.SILENT))
  .registerExtensions(ALL_EXTENSIONS)
  .registerDependencies({ 'meshopt.decoder': MeshoptDecoder, 'meshopt.encoder': MeshoptEncoder });

/** The model without what animation does not touch, its nodes and clips named by their index. */
export function rigOf(asset) {
  const { images, textures, materials, samplers, skins, ...json } = structuredClone(asset.json);
  const morphing = new Set(
    json.animations.flatMap(({ channels }) =>
      channels.filter(({ target }) => target.path === 'weights').map(({ target }) => target.node),
    ),
  );
  const meshes = [];
  json.nodes.forEach((node, i) => {
    Object.assign(node, {
      name: `${i}`,
      skin: undefined,
      mesh: morphing.has(i) ? meshes.push(json.meshes[node.mesh]) - 1 : undefined,
    });
  });
  for (const { primitives } of meshes)
    for (const primitive of primitives) delete primitive.material;
  json.animations.forEach((animation, i) => (animation.name = `${i}`));
  return packGlb({ ...json, meshes }, asset.chunk);
}

/** A peer's clips, aimed back at the original's nodes. gltfpack moves a mesh to an unnamed child. */
export function clipsOf(output, count) {
  const { nodes } = output.json;
  const original = (i) =>
    Number(nodes[i].name ?? nodes.find(({ children }) => children?.includes(i)).name);
  const clips = readClips(output);
  for (const { tracks } of clips)
    for (const track of tracks) if (track.node !== undefined) track.node = original(track.node);
  return Array.from(
    { length: count },
    (_, i) => clips.find(({ name }) => name === `${i}`) ?? { tracks: [] },
  );
}

export async function gltfpack(bytes, flags) {
  let output;
  await pack(`-i in.glb -o out.glb -kn ${flags}`.trim().split(' '), {
    read: () => bytes,
    write: (_, data) => (output = data.slice()),
  });
  return new Asset(output);
}

export async function transform(bytes, tolerance) {
  // Imported here, since it needs Node 20 and the rest of this file does not.
  const { dedup, resample } = await import('@gltf-transform/functions');
  const document = await io.readBinary(bytes);
  await document.transform(
    resample({ tolerance }),
    dedup({ propertyTypes: [PropertyType.ACCESSOR] }),
  );
  return new Asset(await io.writeBinary(document));
}
