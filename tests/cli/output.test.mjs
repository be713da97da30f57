// Writing under -o.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import {
  chmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  statSync,
  symlinkSync,
  truncateSync,
} from 'node:fs';
import { test } from 'node:test';
import { assertFaithful, judgeUnity } from '../support/judge.mjs';
import { KEYTRIM, run, succeed } from '../support/program.mjs';
import { arm, BIN, clip, GLB, project, TIDY_CLIP } from './fixtures.mjs';

const uriOf = (p, name) => JSON.parse(p.read(name)).buffers[0].uri;
const added = (p, before) => Object.keys(p.snapshot()).filter((name) => !(name in before));

test('without -o or --in-place, or with --simulate, nothing is written', () => {
  const p = project();
  const before = p.snapshot({ journal: true });
  for (const flags of [[], ['-o', 'out', '--simulate'], ['--in-place', '--dry-run']]) {
    assert.equal(p.json('Assets', ...flags).totals.changed, 5);
  }
  assert.deepEqual(p.snapshot({ journal: true }), before);
});

test('formats are told by content, and a file with nothing to trim is copied', async () => {
  const p = project({ 'model.anim': GLB, 'clip.txt': clip(), 'tidy.anim': TIDY_CLIP });
  p.succeed('model.anim', 'clip.txt', 'tidy.anim', '-o', 'out');
  await assertFaithful(GLB, p.read('out/model.anim'));
  const { ok, keysBefore, keysAfter } = judgeUnity(p.path('clip.txt'), p.path('out/clip.txt'));
  assert.ok(ok && keysAfter < keysBefore);
  assert.equal(String(p.read('out/tidy.anim')), TIDY_CLIP);
});

test('- is standard input and output, and the summary then goes to standard error', () => {
  const p = project({ 'a.glb': GLB, 'a.gltf': arm.gltf('a.bin'), 'a.bin': BIN });
  p.succeed('a.glb', '-o', 'b.glb');
  const { stdoutBytes, stderr } = succeed(['-', '-o', '-'], { input: GLB });
  assert.deepEqual(stdoutBytes, p.read('b.glb'));
  assert.match(stderr, /keys/i);
  assert.equal(p.refuse(/external buffers/, 'a.gltf', '-o', '-').stdout, '');
  assert.match(run(['-', '-o', `${p.cwd}/`]).stderr, /-o needs a file/);
});

test('a pipe is read to its end, and written without being replaced', () => {
  const long = clip({ values: Array.from({ length: 3000 }, (_, i) => i >> 2) });
  const p = project({ 'a.anim': long });
  p.succeed('a.anim', '-o', 'b.anim');
  execFileSync('mkfifo', [p.path('pipe')]);
  const script = 'cat pipe & "$0" <(cat a.anim) -q -o pipe; wait';
  assert.deepEqual(execFileSync('bash', ['-c', script, KEYTRIM], { cwd: p.cwd }), p.read('b.anim'));
  assert.ok(lstatSync(p.path('pipe')).isFIFO());
});

test('-q prints nothing, and a result that cannot be printed is a failure', () => {
  const p = project({ 'a.glb': GLB });
  const { stdout, stderr } = p.succeed('a.glb', '-q');
  assert.equal(stdout + stderr, '');
  const closed = spawnSync('sh', ['-c', '"$0" a.glb --json >&-', KEYTRIM], { cwd: p.cwd });
  assert.equal(closed.status, 2);
});

test('a file that fails leaves no output, and an older one whole', () => {
  const p = project({ 'bad.glb': GLB.subarray(0, 100), 'old.glb': GLB });
  assert.match(p.refuse(/^keytrim: bad\.glb: /, 'bad.glb', '-o', 'new.glb').stderr, /^.*\n$/);
  p.refuse(/bad\.glb/, 'bad.glb', '-o', 'old.glb');
  p.refuse(/bad\.glb/, 'bad.glb', '-o', 'new/folder/');
  p.refuse(/folder does not exist/, 'old.glb', '-o', 'typo/new.glb');
});

test('-o never overwrites an input, under any name', () => {
  const p = project({
    'a.gltf': arm.gltf('a.bin'),
    'a.bin': BIN,
    'b.glb': GLB,
    'rig.glb': GLB,
    'sub/b.glb': GLB,
  });
  symlinkSync('b.glb', p.path('soft.glb'));
  linkSync(p.path('b.glb'), p.path('hard.glb'));
  for (const output of ['b.glb', 'sub/../b.glb', 'soft.glb', 'hard.glb', '.']) {
    p.refuse(/--in-place/, 'b.glb', '-o', output);
  }
  p.refuse(/--in-place/, 'sub', '-o', 'sub');
  p.refuse(/rig\.glb/, 'b.glb', '--rig', 'rig.glb', '-o', 'rig.glb');
  p.refuse(/a\.gltf needs that file/, 'a.gltf', '-o', 'a.bin');
  p.refuse(/a\.gltf needs that file/, 'b.glb', '-o', 'a.bin');
  p.refuse(/both be written/, 'b.glb', 'sub/b.glb', '-o', 'out');
  p.refuse(/both be written/, 'b.glb', '-o', 'c', '--report', 'c');
  p.refuse(/need a folder/, 'sub', '-o', 'new.glb');
  symlinkSync('b.glb', p.path('page.html'));
  p.refuse(/overwrite/, 'b.glb', '--report', 'page.html');
  p.refuse(/overwrite/, 'compare', 'rig.glb', 'b.glb', '--report', 'page.html');
});

test('an output keeps its mode and its link, and a new one is as private as its input', () => {
  const p = project({ 'a.glb': GLB, 'real.glb': 'old' });
  chmodSync(p.path('a.glb'), 0o400);
  chmodSync(p.path('real.glb'), 0o751);
  symlinkSync('real.glb', p.path('link.glb'));
  symlinkSync('future.glb', p.path('dangling.glb'));
  p.succeed('a.glb', '-o', 'link.glb');
  p.succeed('a.glb', '-o', 'dangling.glb');
  assert.ok(lstatSync(p.path('link.glb')).isSymbolicLink());
  assert.deepEqual(p.read('real.glb'), p.read('future.glb'));
  assert.equal(statSync(p.path('real.glb')).mode & 0o777, 0o751);
  assert.equal(statSync(p.path('future.glb')).mode & 0o777, 0o600);
  chmodSync(p.path('real.glb'), 0o444);
  p.refuse(/read-only/, 'a.glb', '-o', 'real.glb');
});

test('a .gltf gets its own .bin, the same one every time', async () => {
  const p = project({ 'a.gltf': arm.gltf('a.bin'), 'a.bin': BIN });
  const before = p.snapshot();
  p.succeed('a.gltf', '-o', 'small é.gltf');
  const after = p.snapshot();
  assert.deepEqual(added(p, before), ['small é.bin', 'small é.gltf']);
  await assertFaithful(p.path('a.gltf'), p.path('small é.gltf'));
  p.succeed('a.gltf', '-o', 'small é.gltf');
  assert.deepEqual(p.snapshot(), after);
});

test('the new .bin takes no name that another file has', async () => {
  const p = project({
    'a.gltf': arm.gltf('b.bin'),
    'b.bin': BIN,
    'b.2.bin': 'notes',
    'b.gltf': arm.gltf('b.3.bin'),
    'other.gltf': arm.gltf('ESCAPED').replace('ESCAPED', '.\\/\\u0062%2E3.bin'),
    'b.3.bin': BIN,
  });
  const before = p.snapshot();
  p.succeed('a.gltf', '-o', 'b.gltf');
  assert.equal(uriOf(p, 'b.gltf'), 'b.4.bin');
  const after = p.snapshot();
  for (const name of ['b.bin', 'b.2.bin', 'b.3.bin']) assert.equal(after[name], before[name]);
  await assertFaithful(p.path('a.gltf'), p.path('b.gltf'));
});

test('a folder is mirrored, and images still resolve', async () => {
  const pictured = { ...JSON.parse(arm.gltf('data/x.bin')), images: [{ uri: 'skin.png' }] };
  const p = project({
    'in/a b/hero.gltf': JSON.stringify(pictured),
    'in/a b/data/x.bin': BIN,
    'in/left.gltf': arm.gltf('both.bin'),
    'in/right.gltf': arm.gltf('both.bin'),
    'in/both.bin': BIN,
    'in/x.gltf': arm.gltf('left.bin'),
    'in/left.bin': BIN,
  });
  p.succeed('in', '-o', 'out');
  assert.equal(JSON.parse(p.read('out/a b/hero.gltf')).images[0].uri, '../../in/a%20b/skin.png');
  assert.deepEqual(
    ['a b/hero', 'left', 'right', 'x'].map((name) => uriOf(p, `out/${name}.gltf`)),
    ['data/x.bin', 'left.2.bin', 'right.bin', 'left.bin'],
  );
  for (const name of ['left.gltf', 'right.gltf', 'x.gltf']) {
    await assertFaithful(p.path(`in/${name}`), p.path(`out/${name}`));
  }
});

test('models from several folders do not fight over the name of a buffer', () => {
  const model = arm.gltf('data.bin');
  const p = project({ 'a/a.gltf': model, 'a/data.bin': BIN, 'b/b.gltf': model, 'b/data.bin': BIN });
  p.succeed('a', 'b/b.gltf', '-o', 'out');
  assert.deepEqual([uriOf(p, 'out/a.gltf'), uriOf(p, 'out/b.gltf')], ['a.bin', 'b.bin']);
});

test("no URI leads a write out of the output's folder", () => {
  for (const uri of ['../up.bin', '%2e%2e%2Fup.bin', 'link/up.bin']) {
    const p = project({ 'in/deep/a.gltf': arm.gltf(uri), 'in/up.bin': BIN });
    mkdirSync(p.path('out/deep'), { recursive: true });
    symlinkSync('..', p.path('in/deep/link'));
    symlinkSync('..', p.path('out/deep/link'));
    const before = p.snapshot();
    p.succeed('in/deep/a.gltf', '-o', 'out/deep');
    assert.deepEqual(added(p, before), ['out/deep/a.bin', 'out/deep/a.gltf']);
  }
});

test('only regular files at relative URIs are read as buffers', () => {
  const p = project({ 'a.bin': BIN, 'pipe.gltf': arm.gltf('pipe') });
  execFileSync('mkfifo', [p.path('pipe')]);
  p.refuse(/not a regular file/, 'pipe.gltf');
  for (const uri of [
    p.path('a.bin'),
    encodeURIComponent(p.path('a.bin')),
    `file://${p.path('a.bin')}`,
  ]) {
    assert.equal(run(['-'], { input: arm.gltf(uri) }).status, 2);
  }
});

test('a percent-encoded colon is part of a name, unless it makes a drive or a URL', () => {
  const p = project({ 'in/a.gltf': arm.gltf('take%3A1.bin'), 'in/take:1.bin': BIN });
  p.succeed('in', '-o', 'out');
  assert.equal(JSON.parse(p.read('out/a.gltf')).buffers[0].uri, 'take%3A1.bin');
  p.succeed('compare', 'in/a.gltf', 'out/a.gltf', '--tolerance=0.01mm');
  for (const uri of ['take:1.bin', 'C%3A/a.bin', 'C%3A%5Ca.bin', 'file%3A///a.bin']) {
    assert.match(run(['-'], { input: arm.gltf(uri) }).stderr, /only relative paths/);
  }
});

test('a missing buffer is told once', () => {
  const p = project({ 'a.gltf': arm.gltf('gone.bin') });
  p.refuse(/^keytrim: a\.gltf: buffers\[0]: cannot read "gone\.bin": No such file[^:]*$/, 'a.gltf');
});

test('--confine keeps reading inside one folder', () => {
  const p = project({
    'upload/fine.gltf': arm.gltf('../upload/a.bin'),
    'upload/a.bin': BIN,
    'upload/climbs.gltf': arm.gltf('../upload-2/secret.bin'),
    'upload/probes.gltf': arm.gltf('../missing.bin'),
    'upload/linked.gltf': arm.gltf('link.bin'),
    'upload-2/secret.bin': BIN,
    'upload-2/secret.glb': GLB,
  });
  symlinkSync('../upload-2/secret.bin', p.path('upload/link.bin'));
  symlinkSync('../upload-2/secret.glb', p.path('upload/link.glb'));
  const confine = ['--confine', 'upload'];
  p.succeed('upload/climbs.gltf', 'upload/linked.gltf');
  p.succeed('upload/fine.gltf', ...confine);
  for (const name of ['climbs', 'probes', 'linked']) {
    p.refuse(/outside the folder of --confine/, `upload/${name}.gltf`, '-o', 'o.gltf', ...confine);
  }
  p.refuse(/--confine/, 'compare', 'upload/fine.gltf', 'upload/climbs.gltf', ...confine);
  p.refuse(
    /--confine/,
    'upload/fine.gltf',
    '--rig',
    'upload/climbs.gltf',
    '--tolerance=1mm',
    ...confine,
  );
  p.refuse(/link\.glb: a link that leaves/, 'upload', '--include', '*.glb', ...confine);
});

test('an output that is named like the other container gets a warning', () => {
  const p = project({ 'a.glb': GLB });
  assert.match(p.succeed('a.glb', '-o', 'b.gltf').stderr, /warning: .*name it \.glb/);
});

test('a file past the limit on size is refused without being read', () => {
  const p = project({ 'huge.glb': GLB });
  truncateSync(p.path('huge.glb'), 5 * 2 ** 30);
  assert.match(p.run('huge.glb', '--in-place').stderr, /too large/);
});
