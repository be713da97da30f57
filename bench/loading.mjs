// What a model costs a three.js page: its download, the time to load it, and the memory it keeps.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { buildDecoder } from '../packaging/npm/decoder/build.mjs';
import { jobFor, runGltfpack } from '../packaging/npm/package/gltfpack.js';
import { ROOT, succeed, temporaryFolder } from '../tests/support/program.mjs';
import { count, digits, table } from './measure.mjs';

const MODELS = ['KayKit_Knight.glb', 'Xbot.glb'];
const PROCESSES = 5;

/** The median of each figure of loading-page.mjs over several processes. @param {string} path */
function measure(path) {
  const page = fileURLToPath(new URL('loading-page.mjs', import.meta.url));
  const runs = Array.from({ length: PROCESSES }, () =>
    JSON.parse(execFileSync(process.execPath, ['--expose-gc', page, path], { encoding: 'utf8' })),
  );
  const median = (/** @type {string} */ name) =>
    runs.map((run) => run[name]).sort((a, b) => a - b)[PROCESSES >> 1];
  return [
    count(runs[0].tracks),
    `${count(gzipSync(readFileSync(path)).length / 1000)} kB`,
    `${count(median('first'))} ms`,
    `${count(median('later'))} ms`,
    `${digits(median('bytes') / 1e6)} MB`,
  ];
}

/** @param {string} source */
async function rows(source) {
  const job = jobFor(readFileSync(source), true, readFileSync);
  const folder = temporaryFolder({
    'meshes.glb': job ? (await runGltfpack(job)).data : readFileSync(source),
  });
  const [meshes, peer, packed] = ['meshes', 'peer', 'packed'].map((name) =>
    join(folder, `${name}.glb`),
  );
  const gltfpack = join(ROOT, 'node_modules/gltfpack/cli.js');
  execFileSync(process.execPath, [gltfpack, '-i', source, '-o', peer, '-cc']);
  succeed([meshes, '-o', packed, '--tolerance', '0.1%', '--for', 'three', '--pack']);
  return [
    [basename(source, '.glb'), 'source', ...measure(source)],
    ['', '`gltfpack -cc`', ...measure(peer)],
    ['', 'gltfpack, then `--pack` at 0.1%', ...measure(packed)],
  ];
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export async function loading(corpus) {
  buildDecoder();
  const all = [];
  for (const path of new Set(MODELS.map((name) => corpus.preferably(name)))) {
    all.push(...(await rows(path)));
  }
  return table(['Model', 'File', 'Tracks', 'Gzipped', 'First load', 'Later loads', 'Memory'], all);
}
