// The races for size against the tuned peers; tests/judge/README.md gives their rules.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import { Worker } from 'node:worker_threads';
import { RACES } from '../tests/judge/gltf/races.mjs';
import { digits, table } from './measure.mjs';

/** @typedef {import('./race.mjs').Result} Result */

const TABLED_SHARE = '0.001';
const FIGURES = new Map(Object.entries(RACES).map(([race, { figure }]) => [race, figure]));

const percent = (/** @type {string} */ share) => `${digits(100 * Number(share))}%`;

/** @param {Result} result */
function ratioOf({ race, ours, theirs }) {
  const figure = FIGURES.get(race) ?? '';
  return theirs ? ours[figure] / theirs[figure] : NaN;
}

/** @param {import('./corpus.mjs').Entry[]} models @returns {Promise<Result[]>} */
async function raceAll(models) {
  /** @type {Result[][]} */
  const results = [];
  const queue = models.entries();
  const lane = async () => {
    for (const [i, workerData] of queue) {
      const worker = new Worker(new URL('race.mjs', import.meta.url), { workerData });
      [results[i]] = await once(worker, 'message');
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, lane));
  return results.flat();
}

/** The geometric mean of one race at one tolerance, over the models that have a rival. @param {Result[]} results */
function meanOf(results) {
  const ratios = results.filter(({ theirs }) => theirs).map(ratioOf);
  if (!ratios.length) return '–';
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  return `**${mean.toFixed(3)}**${ratios.length < results.length ? ` (${ratios.length})` : ''}`;
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export async function sizes({ models }) {
  const results = await raceAll(models);
  const races = Object.keys(RACES);
  /** The lossless race has no tolerance, and is listed with the first. @param {string} race @param {string} share */
  const heat = (race, share) =>
    results.filter(
      (result) =>
        result.race === race && (result.share === '0' ? TABLED_SHARE : result.share) === share,
    );
  const modelRows = models.map(({ name }, i) => [
    basename(name, '.glb'),
    ...races
      .map((race) => heat(race, TABLED_SHARE)[i])
      .map((result) => (result.theirs ? ratioOf(result).toFixed(2) : '–')),
  ]);
  const shares = [...new Set(results.map(({ share }) => share))].filter((share) => share !== '0');
  const meanRows = shares.map((share) => [
    `Mean at ${percent(share)}`,
    ...races.map((race) => meanOf(heat(race, share))),
  ]);
  const caption = `keytrim over the tuned peer, at ${percent(TABLED_SHARE)}; in brackets, how many models had a peer within the tolerance:`;
  return `${caption}\n\n${table(['Model', ...races.map((race) => `\`${race}\``)], [...modelRows, ...meanRows])}`;
}
