// A worker thread that runs one model through every race, and posts a Result for each.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { Asset } from '../tests/judge/gltf/asset.mjs';
import { readClips } from '../tests/judge/gltf/clip.mjs';
import { compareMotion } from '../tests/judge/gltf/motion.mjs';
import { unpacked } from '../tests/judge/gltf/unpacked.mjs';
import { RACES } from '../tests/judge/gltf/races.mjs';
import { Scene } from '../tests/judge/gltf/scene.mjs';
import { weigh, weighPacked } from '../tests/judge/gltf/weight.mjs';
import { KEYTRIM, ROOT, temporaryFolder, writeFiles } from '../tests/support/program.mjs';
import { JUDGE } from './corpus.mjs';

/**
 * @typedef {Record<string, number>} Figures keys, bytes and gzip
 * @typedef {object} Result
 * @property {string} model
 * @property {string} race
 * @property {string} share "0" in the lossless race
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

/** @param {import('./corpus.mjs').Entry} entry @returns {Promise<Result[]>} */
async function runRaces({ name: model, path, peers }) {
  const asset = Asset.open(path);
  const clips = readClips(asset);
  const scene = new Scene(asset, clips);
  const { original, tuned } = peers ?? tunePeers(asset.bytes);

  /** Runs keytrim, and throws if the output passes its tolerance. @param {string[]} flags */
  const trim = (flags, tolerance = 0) => {
    const options = {
      input: asset.bytes,
      maxBuffer: 2 ** 31,
      stdio: /** @type {const} */ ('pipe'),
    };
    const output = new Asset(execFileSync(KEYTRIM, ['-', '-o', '-', ...flags], options));
    const isPacked = flags.includes('--pack');
    const played = readClips(isPacked ? unpacked(output) : output);
    if (tolerance && compareMotion(scene, clips, played).error > tolerance) {
      throw new Error(`${model} passes its tolerance with ${flags.join(' ')}`);
    }
    return isPacked ? weighPacked(output) : weigh(output);
  };

  const results = [];
  for (const [race, { flags, ...rules }] of Object.entries(RACES)) {
    if (!('rival' in rules)) {
      results.push({ model, race, share: '0', ours: trim(flags), theirs: original });
      continue;
    }
    for (const [share, { tolerance, [rules.rival]: theirs }] of Object.entries(tuned)) {
      const ours = trim([...flags, '--tolerance', `${tolerance}m`, '--planted', '1'], tolerance);
      results.push({ model, race, share, ours, theirs });
    }
  }
  return results;
}

parentPort?.postMessage(await runRaces(workerData));
