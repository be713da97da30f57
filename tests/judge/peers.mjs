#!/usr/bin/env node
// usage: peers.mjs FOLDER [SHARE,...] > peers.json
// Tunes each peer for each model: the smallest output, over its settings, that stays within a tolerance.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Logger, NodeIO, PropertyType } from '@gltf-transform/core';
import { ALL_EXTENSIONS } from '@gltf-transform/extensions';
import { dedup, resample } from '@gltf-transform/functions';
import { pack } from 'gltfpack';
import { MeshoptDecoder, MeshoptEncoder } from 'meshoptimizer';
import { Asset, packGlb } from './gltf/asset.mjs';
import { readClips } from './gltf/clip.mjs';
import { compareMotion } from './gltf/motion.mjs';
import { Scene } from './gltf/scene.mjs';
import { weigh } from './gltf/weight.mjs';

const [folder, shares = '0.001,0.0001'] = process.argv.slice(2);
const SHARES = shares.split(',').map(Number);
const RATES = [0, 10, 15, 20, 24, 25, 30, 60];
const THRESHOLDS = Array.from({ length: 21 }, (_, i) =>
  Number((10 ** (-1 - i / 3)).toPrecision(2)),
);
const io = new NodeIO()
  .setLogger(new Logger(Logger.Verbosity.SILENT))
  .registerExtensions(ALL_EXTENSIONS)
  .registerDependencies({ 'meshopt.decoder': MeshoptDecoder, 'meshopt.encoder': MeshoptEncoder });

/** The model without what animation does not touch, its nodes and clips named by their index. */
function rigOf(asset) {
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
function clipsOf(output, count) {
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

async function gltfpack(bytes, flags) {
  let output;
  await pack(`-i in.glb -o out.glb -kn ${flags}`.trim().split(' '), {
    read: () => bytes,
    write: (_, data) => (output = data.slice()),
  });
  return new Asset(output);
}

async function transform(bytes, tolerance) {
  const document = await io.readBinary(bytes);
  await document.transform(
    resample({ tolerance }),
    dedup({ propertyTypes: [PropertyType.ACCESSOR] }),
  );
  return new Asset(await io.writeBinary(document));
}

/** The fewest bits in [low, high] that `fits` accepts, given that it accepts `high`. */
async function fewestBits(low, high, fits) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (await fits(middle)) high = middle;
    else low = middle + 1;
  }
  return high;
}

async function tune(path) {
  const asset = Asset.open(path);
  const clips = readClips(asset);
  const scene = new Scene(asset, clips);
  const rig = rigOf(asset);
  const measure = (output, setting, stopAbove) => ({
    setting,
    error: compareMotion(scene, clips, clipsOf(output, clips.length), { stopAbove }).error,
    ...weigh(output),
  });

  const row = { size: scene.size, original: weigh(asset), tuned: {} };
  row.defaults = {
    resample: measure(await transform(rig, 1e-4), 'default'),
    gltfpack: measure(await gltfpack(rig, '-cc'), '-cc'),
  };
  const resampled = [];

  for (const share of SHARES) {
    const tolerance = Number((share * scene.size).toPrecision(3));
    const best = (row.tuned[share] = { tolerance });
    const fits = (slot, figure, output, setting) => {
      const result = measure(output, setting, tolerance);
      if (result.error <= tolerance && !(best[slot]?.[figure] <= result[figure]))
        best[slot] = result;
      return result.error <= tolerance;
    };

    const routes = RATES.map((rate) => [rig, `-af ${rate}`, 'gltfpack']);
    let passes = 0;
    for (const [i, threshold] of THRESHOLDS.entries()) {
      const output = (resampled[i] ??= await transform(rig, threshold));
      if (!fits('fewestKeys', 'keys', output, `resample ${threshold}`)) continue;
      fits('plain', 'bytes', output, `resample ${threshold}`);
      routes.push([output.bytes, '-af 0', `resample ${threshold}, then gltfpack`]);
      if (++passes === 2) break;
    }
    for (const [input, rate, route] of routes) {
      const plain = await gltfpack(input, `${rate} -ac`);
      if (!(best.plain?.bytes <= weigh(plain).bytes))
        fits('plain', 'bytes', plain, `${route} ${rate} -ac`);

      const flagsOf = (ar, at, as) => `-cc -ce ext ${rate} -ar ${ar} -at ${at} -as ${as}`;
      const packs = async (...bits) =>
        fits(
          'meshopt',
          'gzip',
          await gltfpack(input, flagsOf(...bits)),
          `${route} ${flagsOf(...bits)}`,
        );
      if (best.meshopt?.gzip <= weigh(await gltfpack(input, flagsOf(8, 6, 6))).gzip) continue;
      if (!(await packs(16, 24, 24))) continue;
      const ar = await fewestBits(6, 16, (bits) => packs(bits, 24, 24));
      const at = await fewestBits(6, 24, (bits) => packs(ar, bits, 24));
      await fewestBits(6, 24, (bits) => packs(ar, at, bits));
    }
  }
  return row;
}

const table = {};
for (const file of readdirSync(folder)
  .filter((name) => name.endsWith('.glb'))
  .sort()) {
  console.error(file);
  table[file] = await tune(join(folder, file));
}
console.log(JSON.stringify(table, null, 1));
