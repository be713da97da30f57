// The races for size against the tuned peers; tests/judge/README.md gives their rules.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { RACES } from '../tests/judge/gltf/races.mjs';
import { count, digits, table } from './measure.mjs';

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

/** One race at one tolerance, over the models that have a rival. @param {Result[]} results */
function meanRow(results) {
  const [{ race, share }] = results;
  const rivalled = results.filter(({ theirs }) => theirs).sort((a, b) => ratioOf(b) - ratioOf(a));
  const head = [`\`${race}\``, share === '0' ? 'none' : percent(share), rivalled.length];
  if (!rivalled.length) return [...head, '', ''];
  const logarithms = rivalled.reduce((sum, result) => sum + Math.log(ratioOf(result)), 0);
  const worst = `${ratioOf(rivalled[0]).toFixed(3)} (${rivalled[0].model})`;
  return [...head, Math.exp(logarithms / rivalled.length).toFixed(3), worst];
}

/** @param {Result} result */
function modelRow(result) {
  const { model, ours, theirs, tolerance } = result;
  /** @type {(figure: string, format: (value: number) => string) => string} */
  const pair = (figure, format) =>
    `${format(ours[figure])} / ${theirs ? format(theirs[figure]) : '–'}`;
  return [
    model,
    ...['keys', 'timelines', 'bytes', 'gzip'].map((figure) => pair(figure, count)),
    pair('error', (error) => (error / tolerance).toFixed(2)),
    theirs ? ratioOf(result).toFixed(2) : '–',
  ];
}

/** @param {Result[]} results of one race */
function modelTable(results) {
  const [{ race, share }] = results;
  const head = ['Model', 'Keys', 'Timelines', 'Bytes', 'Gzipped', 'Error ÷ tolerance', 'Ratio'];
  const caption = `The \`${race}\` race at ${percent(share)}, as keytrim / tuned peer:`;
  return `${caption}\n\n${table(head, results.map(modelRow))}`;
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export async function sizes({ models }) {
  const results = await raceAll(models);
  const heats = results
    .filter(({ model }) => model === models[0].name)
    .map((heat) => results.filter(({ race, share }) => race === heat.race && share === heat.share));
  return [
    table(['Race', 'Tolerance', 'Models', 'Geometric mean', 'Worst'], heats.map(meanRow)),
    ...heats.filter(([{ share }]) => share === TABLED_SHARE).map(modelTable),
  ].join('\n\n');
}
