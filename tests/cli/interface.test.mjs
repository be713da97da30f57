// The flags and exit statuses are frozen: these lists only ever grow.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, succeed } from '../support/program.mjs';
import { clip, GLB, project, TIDY_CLIP } from './fixtures.mjs';

/** Commands that must exit 0, and that between them use every flag. */
const COMMANDS = [
  'a.glb -o b.glb -v --jobs 1 --tolerance 1mm --planted 0.5 --joint joint2=2mm --shell 1cm',
  'a.glb --output c.glb --verbose -j 2 --minimize keys --constants one --rig a.glb',
  'a.glb --simulate -q --max-size 1M --quantize --dedup --meshopt --clip sway --confine .',
  'a.anim --dry-run --quiet --curve-tolerance 1% --keep-values --keep-times 1,2 --report r.html',
  '. --in-place --include *.anim --exclude tidy* --keep-last-keys --flat-slope 0.001 --json',
  'tidy.anim --check',
  'compare a.glb b.glb',
  'undo --list',
  'undo --clear --keep 1',
  'undo --force',
  '--help',
  '-h',
  '--version',
].map((line) => line.split(' '));

const flagsIn = (text) => new Set(text.match(/(?<![\w-])(--[a-z][a-z-]+|-[a-z])(?![\w-])/g));
const FLAGS = flagsIn(COMMANDS.flat().join(' '));
const source = (path) => readFileSync(join(ROOT, path), 'utf8');
const files = { 'a.glb': GLB, 'a.anim': clip(), 'tidy.anim': TIDY_CLIP, 'bad.glb': 'glTF' };

test('every flag is accepted', () => {
  const p = project({ ...files });
  for (const command of COMMANDS) p.succeed(...command);
});

test('the parser has no flag that is not listed here', () => {
  const quoted = source('src/cli/options.c').match(/"--?[a-z][a-z-]*"/g);
  assert.deepEqual(flagsIn(quoted.join(' ')), FLAGS);
});

for (const [name, read] of Object.entries({
  'the help': () => succeed(['--help']).stdout,
  'the manual': () => source('docs/command-line.md'),
  'the man page': () => source('packaging/keytrim.1').replaceAll('\\-', '-'),
  'bash completion': () => source('packaging/completion/keytrim.bash'),
  'zsh completion': () => source('packaging/completion/_keytrim'),
})) {
  test(`${name} names every flag`, () => {
    const named = flagsIn(read());
    assert.deepEqual(
      [...FLAGS].filter((flag) => !named.has(flag)),
      [],
    );
  });
}

test('exit statuses', () => {
  const p = project(files);
  p.succeed('a.glb', '-o', 'b.glb', '--tolerance', '2cm');
  for (const [status, line] of [
    [0, 'a.glb'],
    [0, 'tidy.anim --check'],
    [1, 'a.anim tidy.anim --check'],
    [2, 'a.anim bad.glb --check'],
    [0, 'compare a.glb b.glb'],
    [0, 'compare a.glb b.glb --tolerance 2cm'],
    [1, 'compare a.glb b.glb --tolerance 0.01mm'],
    [1, 'compare a.glb b.glb --tolerance 0'],
    [1, 'compare a.anim tidy.anim --curve-tolerance 0.1abs'],
    [2, 'compare a.glb bad.glb'],
    [2, 'compare a.glb missing.glb'],
    [2, 'bad.glb'],
    [2, 'undo'],
  ]) {
    assert.equal(p.run(...line.split(' ')).status, status, line);
  }
});

test('--version gives the version of the header', () => {
  const [, version] = source('include/keytrim.h').match(/KEYTRIM_VERSION "(.*)"/);
  assert.equal(succeed(['--version']).stdout, `keytrim ${version}\n`);
});

test('bash completes commands, flags and choices', () => {
  const script = `source "$1"; shift; COMP_WORDS=(keytrim "$@"); COMP_CWORD=$#; _keytrim; echo "\${COMPREPLY[*]}"`;
  const path = join(ROOT, 'packaging/completion/keytrim.bash');
  const { cwd } = project({ 'unit.glb': '' });
  const complete = (...words) =>
    String(execFileSync('bash', ['-c', script, 'bash', path, ...words], { cwd })).trim();
  assert.equal(complete('un'), 'unit.glb undo');
  assert.equal(complete('a.glb', '--mes'), '--meshopt');
  assert.equal(complete('undo', '--f'), '--force');
  assert.equal(complete('a.glb', '--constants', '=', 'd'), 'drop');
});
