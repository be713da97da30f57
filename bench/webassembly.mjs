// The npm package's command line, timed beside the native program's on one thread.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { KEYTRIM, ROOT, temporaryFolder } from '../tests/support/program.mjs';
import { digits, fastest, MODES, table } from './measure.mjs';

const NPM_PROGRAM = join(ROOT, 'build/dist/stage/npm/cli.js');

/** Processor time, which includes Node's start and its compiling. @param {string[]} args */
function comparison(args) {
  const [native, npm] = [KEYTRIM, NPM_PROGRAM].map((program) => fastest(program, args, 10).cpu);
  return `${digits(npm)} s, ${digits(npm / native)} ×`;
}

/** @param {string} work @param {string[]} paths */
function row(work, paths) {
  const common = [...paths, '-o', `${temporaryFolder()}/`, '--jobs', '1'];
  return [work, ...Object.values(MODES).map((flags) => comparison([...common, ...flags]))];
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export function webassembly(corpus) {
  execFileSync(join(ROOT, 'packaging/dist'), ['npm'], { stdio: ['ignore', 2, 2] });
  const paths = corpus.models.map(({ path }) => path);
  const take = corpus.take(600);
  const rows = [row(`${paths.length} in one run`, paths), row(take.label, [take.path])];
  const start = digits(fastest(NPM_PROGRAM, ['--version']).cpu);
  return `${table(['Models', ...Object.keys(MODES)], rows)}\n\nOf each time, ${start} s is the start.`;
}
