// Whole processes, timed beside native gltfpack and glTF-Transform.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { KEYTRIM, temporaryFolder } from '../tests/support/program.mjs';
import { JUDGE } from './corpus.mjs';
import { count, digits, fastest, MODES, table } from './measure.mjs';

/** @typedef {Record<string, { seconds: number, megabytes: number }>} Timings by the judge's names */

const OURS = ['lossless', 'tolerance', 'meshopt'];

/** @param {string[]} paths @returns {Timings} */
const timeAll = (paths) =>
  JSON.parse(execFileSync(JUDGE, ['speed', KEYTRIM, ...paths], { encoding: 'utf8' }));

/** @param {string} work @param {Timings} timings */
function speedRows(work, timings) {
  const { gltfpack, resample } = timings;
  /** @type {(cell: (ours: Timings[string]) => string) => string[]} */
  const cells = (cell) => OURS.map((mode) => cell(timings[mode]));
  const memory = `peak memory ÷ gltfpack's ${count(gltfpack.megabytes)} MB`;
  return [
    [work, 'seconds', ...cells(({ seconds }) => digits(seconds))],
    ...Object.entries({ gltfpack, 'glTF-Transform': resample }).map(([name, peer]) => [
      '',
      `time ÷ ${name}'s ${digits(peer.seconds)} s`,
      ...cells(({ seconds }) => `${digits(seconds / peer.seconds)} ×`),
    ]),
    ['', memory, ...cells(({ megabytes }) => `${digits(megabytes / gltfpack.megabytes)} ×`)],
  ];
}

/** @param {string} path */
function threadRow(path) {
  const output = join(temporaryFolder(), 'out.glb');
  const gains = Object.values(MODES).map((flags) => {
    const [one, two] = ['1', '2'].map(
      (jobs) => fastest(KEYTRIM, [path, '-o', output, ...flags, '--jobs', jobs], 8).seconds,
    );
    return `${digits(one / two)} ×`;
  });
  return ['', 'speed of 2 threads ÷ 1', ...gains];
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export function speed(corpus) {
  const paths = corpus.models.map(({ path }) => path);
  const take = corpus.take(600);
  return table(
    ['Work', 'Figure', ...Object.keys(MODES)],
    [
      ...speedRows(`${paths.length} model${paths.length > 1 ? 's' : ''}`, timeAll(paths)),
      ...speedRows(take.label, timeAll([take.path])),
      threadRow(take.path),
    ],
  );
}
