// Prints the benchmarks as Markdown, for docs/benchmarks.md, which describes them.
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT, succeed } from '../tests/support/program.mjs';
import { Corpus } from './corpus.mjs';
import { download } from './download.mjs';
import { feet } from './feet.mjs';
import { interfaces } from './interfaces.mjs';
import { loading } from './loading.mjs';
import { count } from './measure.mjs';
import { rigs } from './rigs.mjs';
import { large, scaling } from './scaling.mjs';
import { sizes } from './sizes.mjs';
import { speed } from './speed.mjs';

const unity = () =>
  execFileSync(process.execPath, [join(ROOT, 'bench/unity.mjs')])
    .toString()
    .trim();

/** @type {Record<string, [string, (corpus: Corpus) => string | Promise<string>]>} */
const SECTIONS = {
  sizes: ['Sizes', sizes],
  download: ['Whole files', download],
  loading: ['Loading in three.js', loading],
  feet: ['Planted feet', feet],
  speed: ['Speed', speed],
  interfaces: ['Features and interfaces', interfaces],
  scaling: ['Scaling', scaling],
  large: ['Large inputs', large],
  unity: ['Unity', unity],
  rigs: ['Finding rigs', rigs],
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { corpus: { type: 'string' } },
});
if (!positionals.every((name) => name in SECTIONS)) {
  console.error(`usage: run.mjs [--corpus FOLDER] [${Object.keys(SECTIONS).join('|')}]...`);
  process.exit(2);
}

const corpus = await Corpus.load(values.corpus);
const machine = `${availableParallelism()} cores of ${cpus()[0].model}, ${count(totalmem() / 2 ** 30)} GB`;
console.log(`Measured with ${succeed(['--version']).stdout.trim()} on ${machine}.`);

for (const name of positionals.length ? positionals : Object.keys(SECTIONS)) {
  const [[title, measure], started] = [SECTIONS[name], performance.now()];
  try {
    console.log(`\n## ${title}\n\n${await measure(corpus)}`);
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  console.error(`${name} took ${count((performance.now() - started) / 1000)} s`);
}
