// The README's table: whole files after gzip, from its commands as they are printed.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { exec, followReadme } from '../tests/dist/project.mjs';
import { run } from '../tests/support/program.mjs';
import { buildNpm, count, table } from './measure.mjs';

const CHARACTERS = ['RobotExpressive', 'mannequiny', 'Quaternius_Stag', 'KayKit_Knight', 'Xbot'];
const SIGNIFICANT = { maximumSignificantDigits: 2 };

/** @param {string} path */
function row(path) {
  const cwd = followReadme(readFileSync(path), 1);
  const size = (/** @type {string} */ name) =>
    `${count(gzipSync(readFileSync(join(cwd, name))).length / 1000)} kB`;
  const error = (/** @type {string} */ name) => {
    const [file] = JSON.parse(run(['compare', 'hero.glb', name, '--json'], { cwd }).stdout).files;
    return `${((100 * file.world.error) / file.size).toLocaleString('en-US', SIGNIFICANT)}%`;
  };
  // gltfpack's error is measured with -kn, which keeps the nodes that tell where its joints belong.
  const gltfpack = [process.execPath, 'node_modules/gltfpack/cli.js', '-i', 'hero.glb', '-cc'];
  exec([...gltfpack, '-o', 'alone.glb'], { cwd });
  exec([...gltfpack, '-o', 'named.glb', '-kn'], { cwd });
  return [
    basename(path, '.glb'),
    size('hero.glb'),
    `${size('alone.glb')}, ${error('named.glb')}`,
    ...['web.glb', 'packed.glb'].map((name) => `${size(name)}, ${error(name)}`),
  ];
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export function download(corpus) {
  buildNpm();
  const paths = new Set(CHARACTERS.map((name) => corpus.preferably(`${name}.glb`)));
  return table(['Model', 'Source', '`gltfpack -cc`', 'keytrim', '`--pack`'], [...paths].map(row));
}
