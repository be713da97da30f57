// The flags and exit statuses are frozen: these lists only ever grow.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, succeed } from '../support/program.mjs';
import { clip, GLB, project, TIDY_CLIP } from './fixtures.mjs';
import { OPTIONS, source } from './option-table.mjs';
import { SCHEMA } from './schema.mjs';

/** Commands that must exit 0, and that between them use every flag. */
const COMMANDS = [
  'a.glb -o b.glb -v --jobs 1 --tolerance 1mm --planted 0.5 --joint joint2=2mm --shell 1cm',
  'a.glb --output c.glb --verbose -j 2 --minimize keys --constants one --rig a.glb',
  'a.glb --simulate -q --max-size 1M --quantize --dedup --meshopt --clip sway --confine .',
  'a.anim --dry-run --quiet --curve-tolerance 1% --keep-values --keep-times 1,2 --report r.html',
  'a.glb --max-gzip 1M --clip-tolerance sway=0 --meshopt-version 1 --keep-clips sway',
  'a.glb --drop-clips sway',
  'a.glb --pack --add-clips a.glb --split-clips -o clips/',
  'a.anim --drop-editor-curves',
  '. --in-place --include *.anim --exclude tidy* --keep-last-keys --flat-slope 0.001 --json',
  'a.glb --for three --config settings.json -o out/ --copy-images',
  'tidy.anim --check --no-config --find-rigs',
  'compare a.glb b.glb',
  'undo --list',
  'undo --clear --keep 1',
  'undo --force',
  '--help',
  '-h',
  '--version',
].map((line) => line.split(' '));

const flagsIn = (text) => new Set(text.match(/(?<![\w-])(--[a-z][a-z-]+|-[a-z])(?![\w-])/g));
const FLAGS = flagsIn(`${COMMANDS.flat().join(' ')} --gltfpack`);
const files = { 'a.glb': GLB, 'a.anim': clip(), 'tidy.anim': TIDY_CLIP, 'bad.glb': 'glTF' };

test('every flag is accepted', () => {
  const p = project({ ...files, 'settings.json': '{}' });
  for (const command of COMMANDS) p.succeed(...command);
  p.refuse(/use npx keytrim/, 'a.glb', '--gltfpack', '-o', 'packed.glb');
});

const flagsOf = (options) => new Set(options.flatMap(({ flags }) => flags));
const escaped = (text) => text.replace(/[[\]|.]/g, '\\$&');

test('the program has no flag that is not listed here', () => {
  assert.deepEqual(flagsOf(OPTIONS), FLAGS);
});

/** The lines that introduce options, with their markup taken off. */
for (const [name, read] of Object.entries({
  'the manual': () =>
    source('docs/command-line.md')
      .match(/(?<=^\| )`-.*?`(?= \|)/gm)
      .map((cell) => cell.replace(/[`\\]/g, '')),
  'the man page': () =>
    source('packaging/keytrim.1')
      .match(/(?<=^\.TP\n\.B[IR]? )\\-.*/gm)
      .map((line) => line.replace(/"([^"]*)"| /g, '$1').replace(/\\f.|\\/g, '')),
})) {
  test(`${name} has every option, with the form of its value, and no other`, () => {
    const text = read().join('\n');
    assert.deepEqual(flagsIn(text), FLAGS);
    for (const { flags, form } of OPTIONS.filter((option) => option.form)) {
      assert.match(text, RegExp(`(${flags.join('|')}) ${escaped(form)}(,|$)`, 'im'));
    }
  });
}

test('zsh knows which options take a value, repeat, and have choices', () => {
  const specs = source('packaging/completion/_keytrim')
    .match(/^ {2}['"][(*-].*/gm)
    .map((line) => line.replace(/^ {2}'\(.*?\)/, ''));
  const flagsOfSpec = (spec) => flagsIn(spec.split('[')[0]);
  assert.deepEqual(new Set(specs.flatMap((spec) => [...flagsOfSpec(spec)])), FLAGS);
  for (const { name, form, choices, is } of OPTIONS) {
    const spec = specs.find((line) => flagsOfSpec(line).has(name));
    assert.equal(spec.split('[')[0].includes('='), Boolean(form), name);
    assert.equal(spec.split('[')[0].includes('*'), is('REPEATS'), name);
    assert.deepEqual(spec.match(/:\((.*)\)'$/)?.[1].split(' '), choices, name);
  }
});

test('the npm types have every setting, with its choices, and no other', () => {
  const text = source('packaging/npm/package/index.d.ts');
  const fieldsOf = (name) => {
    const [body] = text.match(RegExp(`interface ${name}\\b[^]*?\\n}`));
    return [...body.matchAll(/^ {2}(\w+)\?: ([^;]*);/gm)].map(([, key, type]) => [key, type]);
  };
  const own = /^(report|exactGzip|onProgress|spent|buffers|\w+Buffers)$/;
  const settings = OPTIONS.filter(({ is }) => is('SETTING'));
  for (const [name, compares] of [
    ['CommonOptions', true],
    ['TrimOptions', false],
  ]) {
    const types = new Map(fieldsOf(name).filter(([key]) => !own.test(key)));
    const wanted = settings.filter(({ is }) => is('COMPARE') === compares);
    assert.deepEqual(new Set(types.keys()), new Set(wanted.map(({ key }) => key)));
    for (const { key, form, choices, is } of wanted) {
      const type = types.get(key);
      assert.equal(type === 'boolean', !form, key);
      assert.equal(type.includes('[]'), is('REPEATS'), key);
      const spelled = text.match(RegExp(`type ${type.match(/\w*/)[0]} =([^;]*)`))?.[1] ?? type;
      if (choices) assert.deepEqual(spelled.match(/[\w-]+/g), choices, key);
    }
  }
});

test('the schema of keytrim.json follows from the table; KEYTRIM_RENEW=1 writes it', () => {
  const path = 'packaging/npm/package/keytrim.schema.json';
  const text = `${JSON.stringify(SCHEMA, null, 2)}\n`;
  if (process.env.KEYTRIM_RENEW) writeFileSync(join(ROOT, path), text);
  assert.deepEqual(JSON.parse(source(path)), JSON.parse(text));
});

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
  assert.equal(complete('a.glb', '--mes'), '--meshopt --meshopt-version');
  assert.equal(complete('undo', '--f'), '--force');
  assert.equal(complete('a.glb', '--constants', '=', 'd'), 'drop');
  for (const [word, trait] of [
    ['a.glb', 'TRIM'],
    ['compare', 'COMPARE'],
    ['undo', 'UNDO'],
  ]) {
    assert.deepEqual(flagsIn(complete(word, '-')), flagsOf(OPTIONS.filter(({ is }) => is(trait))));
  }
  for (const { name, choices } of OPTIONS.filter((option) => option.choices)) {
    assert.equal(complete('a.glb', name, ''), choices.join(' '));
  }
});
