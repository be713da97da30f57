// Which files a command takes, and how it tells of many.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { KEYTRIM, ROOT } from '../support/program.mjs';
import { clip, GLB, LFS_POINTER, PROJECT, project, statuses, TIDY_CLIP } from './fixtures.mjs';

const clips = (...names) => Object.fromEntries(names.map((name) => [name, clip()]));
const taken = (p, ...args) => p.json(...args).files.map(({ input }) => input);

test('a walk takes known extensions in any case, in order, and passes over caches', () => {
  const wanted = ['B.ANIM', 'a.controller', 'sub/deep/c.Playable', 'sub/z.anim', '日本語 é.anim'];
  const models = { 'x.GLB': GLB, 'y.vrm': GLB, 'z.vrma': GLB };
  const p = project({
    ...clips(...wanted, 'a.anim.meta', 'a.txt', '.git/a.anim'),
    ...clips('Library/a.anim', 'sub/node_modules/a.anim'),
    ...models,
  });
  assert.deepEqual(taken(p, '.'), [...wanted, ...Object.keys(models)].sort());
  assert.deepEqual(taken(p, 'Library/'), ['Library/a.anim']);
});

test('a file is taken once, and the output folder is not walked', () => {
  const p = project(clips('a.anim', 'out/old.anim'));
  assert.deepEqual(taken(p, 'a.anim', './a.anim', '.'), ['a.anim', 'out/old.anim']);
  assert.deepEqual(taken(p, '.', '-o', 'out'), ['a.anim']);
});

test('--include and --exclude', () => {
  const p = project(clips('walks/a.anim', 'walks/UI/walk.anim', 'walks/UI/Old/b.anim'));
  const [old, walk, a] = taken(p, 'walks');
  for (const [flags, expected] of [
    ['--include *walk*', [walk]],
    ['--include a.anim --include b.*', [old, a]],
    ['--include **/a.anim', [a]],
    ['--include UI --exclude Old/', [walk]],
    ['--exclude UI/*', [a]],
    ['--exclude ./walks/UI/Old', [walk, a]],
  ]) {
    assert.deepEqual(taken(p, 'walks', ...flags.split(' ')), expected, flags);
  }
  p.refuse(
    /--include "wolk.anim".*UI\/walk\.anim/,
    'walks',
    '--include',
    'wolk.anim',
    '--in-place',
  );
  p.refuse(/--exclude/, 'walks', '--exclude', 'New', '--in-place');
});

test('wildcards that the shell left are expanded', () => {
  const p = project(clips('a/x.anim', 'b/x.anim', 'b/y.anim', 'b/.x.anim'));
  assert.deepEqual(taken(p, '?/x.anim'), ['a/x.anim', 'b/x.anim']);
  assert.deepEqual(taken(p, p.path('b/*')), [p.path('b/x.anim'), p.path('b/y.anim')]);
  p.refuse(/c\/\*\.anim/, 'c/*.anim');
});

test('what cannot be trimmed is listed in a folder, and an error when named', () => {
  const p = project({ 'a.anim': clip(), 'lfs.glb': LFS_POINTER, '._a.anim': '\0\x05\x16\x07' });
  execFileSync('mkfifo', [p.path('pipe.anim')]);
  assert.deepEqual(statuses(p.json('.')), [
    ['._a.anim', 'skipped'],
    ['a.anim', 'changed'],
    ['lfs.glb', 'skipped'],
    ['pipe.anim', 'skipped'],
  ]);
  assert.match(p.succeed('.').stdout, /lfs\.glb[^]*LFS|LFS.*lfs\.glb/);
  p.refuse(/LFS/, 'lfs.glb');
});

test('one bad file does not stop the rest', () => {
  const p = project({ 'in/a.glb': 'glTF', 'in/b.anim': clip() });
  const { status, stdout, stderr } = p.run('in', 'missing.glb', '-o', 'out', '--json');
  assert.equal(status, 2);
  assert.match(stderr, /^keytrim: in\/a\.glb: .*\nkeytrim: missing\.glb: .*\n$/);
  assert.deepEqual(
    JSON.parse(stdout).files.map(({ output }) => output),
    [null, 'out/b.anim', null],
  );
  assert.ok(p.read('out/b.anim').length < clip().length);
});

test('an empty folder is no failure', () => {
  assert.equal(project({}).json('.', '--in-place').totals.files, 0);
});

test('links to folders are not followed, so there are no loops', () => {
  const p = project(clips('in/a.anim', 'outside/b.anim'));
  symlinkSync('..', p.path('in/up'));
  symlinkSync('loop.anim', p.path('in/loop.anim'));
  symlinkSync('a.anim', p.path('in/same.anim'));
  assert.deepEqual(statuses(p.json('in')), [
    ['in/a.anim', 'changed'],
    ['in/loop.anim', 'skipped'],
    ['in/up', 'skipped'],
  ]);
  assert.deepEqual(taken(p, 'in/up/outside'), ['in/up/outside/b.anim']);
});

test('neither the files nor what is printed depend on --jobs', () => {
  const many = Array.from({ length: 40 }, (_, i) => [
    `Assets/${i}.anim`,
    i % 9 ? clip({ values: Array(2 + ((i * 37) % 200)).fill(i) }) : 'broken',
  ]);
  const [first, ...rest] = ['1', '2', '7'].map((jobs) => {
    const p = project({ ...PROJECT, ...Object.fromEntries(many) });
    const { stdout, stderr } = p.run('Assets', '-o', 'out', '-v', '--tolerance=1mm', '-j', jobs);
    return { stdout, stderr, files: p.snapshot() };
  });
  assert.ok('out/Twins/left.bin' in first.files);
  for (const other of rest) assert.deepEqual(other, first);
});

test('a progress bar is drawn on a terminal, and wiped; a pipe gets none', () => {
  const p = project();
  const onTerminal = (flags) =>
    String(
      execFileSync('script', ['-qec', `"$KEYTRIM" Assets ${flags}`, '/dev/null'], {
        cwd: p.cwd,
        env: { ...process.env, KEYTRIM },
      }),
    );
  assert.match(onTerminal(''), /\r\[#+\.*\] +\d+% {2}\d of 5 files\r +\r/);
  assert.equal(onTerminal('-q'), '');
  assert.equal(p.succeed('Assets').stderr, '');
});

test("the manual's pre-commit hook stops a commit until the clips are trimmed", () => {
  const manual = readFileSync(join(ROOT, 'docs/command-line.md'), 'utf8');
  const p = project({ 'a b.ANIM': clip(), 'tidy.anim': TIDY_CLIP, 'notes.txt': '' });
  const env = { PATH: `${dirname(KEYTRIM)}:${process.env.PATH}` };
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  const git = (...args) => spawnSync('git', [...identity, ...args], { cwd: p.cwd, env });
  git('init');
  const hook = manual.match(/#!\/bin\/sh\n[^`]*/)[0];
  writeFileSync(p.path('.git/hooks/pre-commit'), hook, { mode: 0o755 });
  git('add', '.');
  assert.equal(git('commit', '-m', 'Add clips').status, 1);
  p.succeed('.', '--in-place');
  assert.doesNotMatch(String(git('status', '--porcelain').stdout), /keytrim/);
  git('add', '.');
  assert.equal(git('commit', '-m', 'Add clips').status, 0);
});
