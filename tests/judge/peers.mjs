#!/usr/bin/env node
// usage: peers.mjs FOLDER [SHARE,...] > peers.json
// Tunes each peer for each model: the smallest output, over its settings, that stays within a tolerance.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Asset } from './gltf/asset.mjs';
import { readClips } from './gltf/clip.mjs';
import { compareMotion } from './gltf/motion.mjs';
import { clipsOf, gltfpack, rigOf, transform } from './gltf/rivals.mjs';
import { Scene } from './gltf/scene.mjs';
import { weigh } from './gltf/weight.mjs';

const [folder, shares = '0.001,0.0001'] = process.argv.slice(2);
const SHARES = shares.split(',').map(Number);
const RATES = [0, 10, 15, 20, 24, 25, 30, 60];
const THRESHOLDS = Array.from({ length: 21 }, (_, i) =>
  Number((10 ** (-1 - i / 3)).toPrecision(2)),
);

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
