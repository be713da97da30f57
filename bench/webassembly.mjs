// The npm package's command line, timed beside the native program's on one thread.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { KEYTRIM, ROOT, temporaryFolder } from '../tests/support/program.mjs';
import { digits, fastest, MODES, table } from './measure.mjs';

const NPM_PROGRAM = join(ROOT, 'build/dist/stage/npm/cli.js');

/** @param {string} work @param {string[]} paths */
function rows(work, paths) {
  const common = [...paths, '-o', `${temporaryFolder()}/`, '--jobs', '1'];
  const costs = Object.values(MODES).map((flags) =>
    [KEYTRIM, NPM_PROGRAM].map((program) => fastest(program, [...common, ...flags], 10)),
  );
  /** @param {'seconds' | 'cpu'} kind */
  const cells = (kind) =>
    costs.map(([native, npm]) => `${digits(npm[kind])} s, ${digits(npm[kind] / native[kind])} ×`);
  return [
    [work, 'by the clock', ...cells('seconds')],
    ['', 'processor', ...cells('cpu')],
  ];
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export function webassembly(corpus) {
  execFileSync(join(ROOT, 'packaging/dist'), ['npm'], { stdio: ['ignore', 2, 2] });
  const paths = corpus.models.map(({ path }) => path);
  const take = corpus.take(600);
  const all = [...rows(`${paths.length} in one run`, paths), ...rows(take.label, [take.path])];
  const start = digits(fastest(NPM_PROGRAM, ['--version']).cpu);
  return `${table(['Models', 'Time', ...Object.keys(MODES)], all)}\n\nOf each time, ${start} s is the start.`;
}
