// A worker thread that runs one model through every race, and posts a Result for each.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { Asset } from '../tests/judge/gltf/asset.mjs';
import { readClips } from '../tests/judge/gltf/clip.mjs';
import { compareMotion } from '../tests/judge/gltf/motion.mjs';
import { RACES } from '../tests/judge/gltf/races.mjs';
import { gltfpack, rigOf, transform } from '../tests/judge/gltf/rivals.mjs';
import { Scene } from '../tests/judge/gltf/scene.mjs';
import { weigh } from '../tests/judge/gltf/weight.mjs';
import { KEYTRIM, ROOT, temporaryFolder, writeFiles } from '../tests/support/program.mjs';
import { JUDGE } from './corpus.mjs';

/**
 * @typedef {Record<string, number>} Figures keys, timelines, bytes, gzip, and error in metres
 * @typedef {object} Result
 * @property {string} model
 * @property {string} race
 * @property {string} share "0" in the lossless race
 * @property {number} tolerance
 * @property {Figures} ours
 * @property {Figures} [theirs] absent if no setting of the rival meets the tolerance
 */

/** Tunes the peers for a model, which takes minutes, and keeps the outcome. @param {Buffer} bytes */
function tunePeers(bytes) {
  const [cache, name] = [join(ROOT, 'build/peers'), createHash('sha1').update(bytes).digest('hex')];
  if (!existsSync(join(cache, name))) {
    console.error(`Tuning the peers for ${workerData.name}; build/peers keeps the outcome`);
    const folder = temporaryFolder({ 'model.glb': bytes });
    writeFiles(cache, { [name]: execFileSync(JUDGE, ['peers', folder], { stdio: 'pipe' }) });
  }
  return JSON.parse(readFileSync(join(cache, name), 'utf8'))['model.glb'];
}

/** @param {Asset} asset */
function timelinesOf(asset) {
  /** @type {{ samplers: { input: number }[] }[]} */
  const animations = asset.json.animations ?? [];
  return new Set(animations.flatMap(({ samplers }) => samplers.map(({ input }) => input))).size;
}

/** Makes a peer's output again, from words like "resample 0.01, then gltfpack -af 0". */
async function replay(/** @type {Asset} */ asset, /** @type {string} */ setting) {
  let output = new Asset(rigOf(asset));
  for (const step of setting.split(', then ')) {
    const [tool, ...words] = step.split(' ');
    output = await (tool === 'resample'
      ? transform(output.bytes, Number(words[0]))
      : gltfpack(output.bytes, words.join(' ')));
  }
  return output;
}

/** @param {import('./corpus.mjs').Entry} entry @returns {Promise<Result[]>} */
async function runRaces({ name: model, path, peers }) {
  const asset = Asset.open(path);
  const clips = readClips(asset);
  const scene = new Scene(asset, clips);
  const { original, tuned } = peers ?? tunePeers(asset.bytes);

  const trim = (/** @type {string[]} */ flags) => {
    const options = { maxBuffer: 2 ** 31, stdio: /** @type {const} */ ('pipe') };
    const output = new Asset(execFileSync(KEYTRIM, [path, '-o', '-', ...flags], options));
    const { error } = compareMotion(scene, clips, readClips(output));
    return { ...weigh(output), timelines: timelinesOf(output), error };
  };

  const results = [];
  for (const [race, { flags, ...rules }] of Object.entries(RACES)) {
    if (!('rival' in rules)) {
      results.push({ model, race, share: '0', tolerance: 0, ours: trim(flags), theirs: original });
      continue;
    }
    for (const [share, { tolerance, [rules.rival]: best }] of Object.entries(tuned)) {
      const ours = trim([...flags, '--tolerance', `${tolerance}m`, '--planted', '1']);
      if (ours.error > tolerance) throw new Error(`${model} passes its tolerance in race ${race}`);
      const theirs = best && { ...best, timelines: timelinesOf(await replay(asset, best.setting)) };
      results.push({ model, race, share, tolerance, ours, theirs });
    }
  }
  return results;
}

parentPort?.postMessage(await runRaces(workerData));
