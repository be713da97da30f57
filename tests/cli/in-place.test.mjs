import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { assertFaithful } from '../support/judge.mjs';
import { KEYTRIM, ROOT, temporaryFolder } from '../support/program.mjs';
import { arm, BIN, clip, GLB, PROJECT, project, statuses, TIDY_CLIP } from './fixtures.mjs';

const isRoot = process.getuid() === 0;
const NOBODY = 65534;

/** Runs `work`, and returns the names that it changed or added. Then checks that undo is exact. */
async function changedBy(p, work) {
  const before = p.snapshot();
  await work();
  const after = p.snapshot();
  p.succeed('undo');
  assert.deepEqual(p.snapshot(), before);
  return Object.keys({ ...before, ...after })
    .filter((name) => before[name] !== after[name])
    .sort();
}

test('models stay whole, and a shared buffer is spared', async () => {
  const [p, original] = [project(), project()];
  const changed = await changedBy(p, async () => {
    assert.match(p.succeed('Assets', '--in-place').stderr, /both\.bin stays/);
    for (const name of Object.keys(PROJECT).filter((name) => /\.gl(b|tf)$/.test(name))) {
      const { before, after } = await assertFaithful(original.path(name), p.path(name));
      assert.ok(after.keys < before.keys);
    }
  });
  assert.deepEqual(
    changed.map((name) => name.split('/').at(-1)).join(' '),
    'arm.glb hero.bin hero.gltf left.bin left.gltf right.bin right.gltf blink.anim',
  );
});

test('a buffer is spared for a model that is not being trimmed', async () => {
  const files = { 'a/a.gltf': arm.gltf('data/x.bin'), 'a/data/x.bin': BIN };
  for (const [other, uri, ...args] of [
    ['a/other.gltf', 'data/x.bin', 'a/a.gltf'],
    ['a/data/other.gltf', 'x.bin', 'a/a.gltf'],
    ['b/other.gltf', '../a/data/x.bin', '.', '--exclude', 'b'],
  ]) {
    const p = project({ ...files, [other]: arm.gltf(uri) });
    const changed = await changedBy(p, () => p.succeed(...args, '--in-place'));
    assert.deepEqual(changed, ['a/a.bin', 'a/a.gltf']);
  }
});

test('a URI cannot have a file outside the folder, or a .meta file, replaced', async () => {
  for (const name of ['../up.bin', 'a.gltf.meta']) {
    const p = project({ 'in/a.gltf': arm.gltf(name), [join('in', name)]: BIN });
    const changed = await changedBy(p, () => p.succeed('in', '--in-place'));
    assert.deepEqual(changed, ['in/a.bin', 'in/a.gltf']);
  }
});

test('undo brings back a buffer that was left behind and then deleted', async () => {
  const p = project();
  await changedBy(p, () => {
    p.succeed('Assets/Twins', '--in-place');
    fs.rmSync(p.path('Assets/Twins/both.bin'));
  });
});

test('a file with nothing to trim is not touched, and makes no journal', () => {
  const p = project({ 'a.anim': TIDY_CLIP });
  const { ino, mtimeMs } = fs.statSync(p.path('a.anim'));
  assert.equal(p.json('.', '--in-place').files[0].output, null);
  const after = fs.statSync(p.path('a.anim'));
  assert.deepEqual([after.ino, after.mtimeMs, fs.readdirSync(p.cwd)], [ino, mtimeMs, ['a.anim']]);
});

test('a symbolic link stays a link, and another hard link keeps the old content', async () => {
  const p = project({
    'real/a.anim': clip(),
    'real/b.gltf': arm.gltf('b.bin'),
    'real/b.bin': BIN,
    'in/c.glb': GLB,
  });
  fs.symlinkSync('../real/a.anim', p.path('in/a.anim'));
  fs.symlinkSync('../real/b.gltf', p.path('in/b.gltf'));
  fs.linkSync(p.path('in/c.glb'), p.path('backup.glb'));
  assert.equal(p.json('in').totals.changed, 3);
  const changed = await changedBy(p, () => p.succeed('in', '--in-place'));
  assert.deepEqual(changed, ['in/c.glb', 'real/a.anim', 'real/b.bin', 'real/b.gltf']);
});

test('mode and owner survive a run and its undo', () => {
  const p = project({ 'a.anim': clip() });
  if (isRoot) fs.chownSync(p.path('a.anim'), NOBODY, NOBODY);
  fs.chmodSync(p.path('a.anim'), 0o770);
  const access = () => ['mode', 'uid', 'gid'].map((key) => fs.statSync(p.path('a.anim'))[key]);
  const before = access();
  p.succeed('.', '--in-place');
  assert.deepEqual(access(), before);
  const [object] = fs.readdirSync(p.path('.keytrim/objects'));
  assert.equal(fs.statSync(p.path(`.keytrim/objects/${object}`)).mode & 0o007, 0);
  p.succeed('undo');
  assert.deepEqual(access(), before);
});

test('a tolerance is not spent twice', () => {
  const p = project({ 'a.anim': clip(), 'b.glb': GLB });
  const lossy = ['--in-place', '--tolerance=1mm', '--curve-tolerance=1%'];
  const outcomes = (...args) => p.json(...args).files.map(({ status }) => status);
  p.succeed('.', '--in-place');
  assert.deepEqual(outcomes('.', ...lossy), ['changed', 'changed']);
  fs.renameSync(p.path('a.anim'), p.path('a2.anim'));
  const once = p.snapshot();
  assert.deepEqual(outcomes('.', ...lossy), ['unchanged', 'unchanged']);
  assert.deepEqual(outcomes('.', ...lossy, '--simulate'), ['unchanged', 'unchanged']);
  assert.match(p.succeed('b.glb', '--in-place', '--tolerance=0.5mm').stderr, /already-spent/);
  assert.deepEqual(p.snapshot(), once);

  assert.deepEqual(outcomes('b.glb', '--in-place', '--constants=drop'), ['changed']);
  assert.deepEqual(outcomes('b.glb', '--in-place', '--tolerance=1mm'), ['unchanged']);
  fs.writeFileSync(p.path('b.glb'), GLB);
  assert.deepEqual(outcomes('b.glb', '--in-place', '--tolerance=5mm'), ['changed']);
});

test('read-only files are listed and left, or an error when named', () => {
  const p = project({ 'a.anim': clip(), 'b.gltf': arm.gltf('b.bin'), 'b.bin': BIN, 'c.glb': GLB });
  fs.chmodSync(p.path('a.anim'), 0o444);
  fs.chmodSync(p.path('b.bin'), 0o444);
  p.refuse(/a\.anim: read-only/, 'a.anim', '--in-place');
  assert.deepEqual(statuses(p.json('.', '--in-place')), [
    ['a.anim', 'skipped'],
    ['b.gltf', 'skipped'],
    ['c.glb', 'changed'],
  ]);
});

test('without permission to write or read, nothing is lost', async () => {
  const p = project({ 'open/a.anim': clip(), 'shut/b.anim': clip(), 'open/secret.anim': clip() });
  // Root may do anything, so it hands the files, and a program that can be reached, to nobody.
  const program = join(temporaryFolder(), 'keytrim');
  fs.copyFileSync(KEYTRIM, program);
  for (const path of [dirname(program), dirname(p.cwd)]) fs.chmodSync(path, 0o755);
  for (const name of isRoot ? ['', ...Object.keys(p.snapshot())] : []) {
    fs.chownSync(p.path(name), NOBODY, NOBODY);
  }
  const user = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
  const run = (closed, mode, ...args) => {
    const before = fs.statSync(p.path(closed)).mode;
    fs.chmodSync(p.path(closed), mode);
    const { status, stdout, stderr } = spawnSync(program, args, { cwd: p.cwd, ...user });
    fs.chmodSync(p.path(closed), before);
    return `${status} ${stdout}${stderr}`;
  };
  const before = p.snapshot();
  assert.match(run('', 0o555, 'open', '--in-place'), /^2 .*undo journal/);
  assert.match(run('shut', 0o555, 'open', '-o', 'shut'), /^2 [^]*read-only/);
  assert.match(run('shut', 0o000, '.'), /^2 [^]*shut: cannot read it/);
  assert.match(run('open/secret.anim', 0o200, '.'), /^2 [^]*secret\.anim: cannot read it/);
  assert.deepEqual(p.snapshot({ journal: true }), before);

  assert.match(run('shut', 0o555, '.', '--in-place'), /^0 [^]*b\.anim\n.*folder is read-only/);
  const trimmed = p.snapshot();
  assert.match(run('.keytrim/objects', 0o555, 'shut', '--in-place'), /^2 /);
  assert.match(run('.keytrim/runs', 0o555, 'shut', '--in-place'), /^2 /);
  assert.match(run('open', 0o555, 'undo'), /^2 [^]*nothing was restored/);
  assert.deepEqual(p.snapshot(), trimmed);
  assert.match(run('open', 0o755, 'undo'), /^0 /);
  assert.deepEqual(p.snapshot(), before);
});

const corpus = join(ROOT, '../shared/corpus');

test('the corpus comes back byte for byte', { skip: !fs.existsSync(corpus) }, () => {
  const p = project({});
  // The benchmark models are slow under sanitizers: set KEYTRIM_WHOLE_CORPUS to have them too.
  const filter = (path) => process.env.KEYTRIM_WHOLE_CORPUS || !path.endsWith('gltf/bench');
  fs.cpSync(corpus, p.path('corpus'), { recursive: true, dereference: true, filter });
  spawnSync('chmod', ['-R', 'u+w', p.cwd]);
  const states = [p.snapshot()];
  for (const flags of [[], ['--tolerance=0.1%', '--curve-tolerance=0.001abs']]) {
    assert.ok(p.json('corpus', '--in-place', ...flags).totals.changed > 20);
    states.push(p.snapshot());
  }
  for (const expected of [states[1], states[0]]) {
    p.succeed('undo');
    assert.deepEqual(p.snapshot(), expected);
  }
});
