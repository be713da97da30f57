// What a plain run must never do: leak a file, break a neighbour, or lose motion unasked.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { test } from 'node:test';
import { assertFaithful } from '../support/judge.mjs';
import { succeed, writeFiles } from '../support/program.mjs';
import { arm, BIN, clip, GLB, project, sha256 } from './fixtures.mjs';

const REPOSITORY = { '.git/HEAD': 'ref: refs/heads/main\n' };

test('a file that is not evidently a buffer is refused, even at the right length', () => {
  const text = 'x'.repeat(BIN.length);
  const p = project({ 'wallet.dat': BIN, 'in/wallet.dat': BIN, 'in/a.txt': text, 'a.dat': BIN });
  fs.symlinkSync('../wallet.dat', p.path('in/link.bin'));
  for (const uri of ['../wallet.dat', 'wallet.dat', 'a.txt', '../a.dat', 'link.bin']) {
    writeFiles(p.cwd, { 'in/a.gltf': arm.gltf(uri) });
    p.refuse(/does not look like a buffer/, 'in', '-o', 'out');
    p.refuse(/does not look like a buffer/, 'in/a.gltf', '--in-place');
  }
  p.succeed('in/a.gltf', '--confine', '.');
});

test('ordinary layouts of buffers work', () => {
  const p = project({ 'shared/hero.bin': BIN, 'in/a.data': BIN });
  fs.symlinkSync('../shared/hero.bin', p.path('in/link.bin'));
  for (const uri of ['../shared/hero.bin', 'a.data', 'link.bin']) {
    writeFiles(p.cwd, { 'in/a.gltf': arm.gltf(uri) });
    assert.equal(p.json('in', '-o', 'out').totals.changed, 1);
  }
});

test('a link cannot pass off another file as an image or a clip', () => {
  const pictured = { ...JSON.parse(arm.gltf('a.bin')), images: [{ uri: 'skin.png' }] };
  const p = project({ 'in/a.gltf': JSON.stringify(pictured), 'in/a.bin': BIN, 'keys.yml': clip() });
  fs.symlinkSync('../keys.yml', p.path('in/skin.png'));
  fs.symlinkSync('../keys.yml', p.path('in/b.anim'));
  p.refuse(/skin\.png: it links to/, 'in/a.gltf', '-o', 'out/', '--copy-images');
  p.succeed('in', '-o', 'out');
  assert.deepEqual(fs.readdirSync(p.path('out')), ['a.bin', 'a.gltf']);
});

test('in place, a buffer is spared for a model anywhere in the project', async () => {
  for (const [other, uri, cwd, more] of [
    ['game/models/skins/deep/red.gltf', '../../hero.bin', '.'],
    ['game/levels/red.gltf', '../models/hero.bin', 'game/models'],
    ['far/away/red.gltf', '../../game/models/hero.bin?v=2', 'game/models', REPOSITORY],
  ]) {
    const hero = { 'game/models/hero.gltf': arm.gltf('hero.bin'), 'game/models/hero.bin': BIN };
    const p = project({ ...hero, [other]: `\uFEFF${arm.gltf(uri)}`, ...more });
    succeed([p.path('game/models/hero.gltf'), '--in-place'], { cwd: p.path(cwd) });
    assert.deepEqual(p.read('game/models/hero.bin'), Buffer.from(BIN), other);
    const { before, after } = await assertFaithful(
      ...[project(hero), p].map((at) => at.path('game/models/hero.gltf')),
    );
    assert.ok(after.keys < before.keys);
  }
});

const LOSSY = '{ "tolerance": "1%" }';
const isLossy = (cwd, ...flags) =>
  JSON.parse(succeed(['a.glb', '--json', ...flags], { cwd }).stdout).files[0].lossy;

test('settings above the repository are not taken, and those at its root are', () => {
  const p = project({ 'keytrim.json': LOSSY, 'game/.git': 'gitdir: x', 'game/models/a.glb': GLB });
  assert.equal(isLossy(p.path('game/models')), false);
  writeFiles(p.cwd, { 'game/keytrim.json': LOSSY });
  assert.equal(isLossy(p.path('game/models')), true);
});

test("another user's settings need --config", { skip: process.getuid() !== 0 }, () => {
  const p = project({ 'keytrim.json': LOSSY, 'a.glb': GLB });
  fs.chownSync(p.path('keytrim.json'), 65534, 65534);
  assert.match(p.succeed('a.glb').stderr, /keytrim\.json belongs to another user/);
  assert.equal(isLossy(p.cwd), false);
  assert.equal(isLossy(p.cwd, '--config', 'keytrim.json'), true);
});

test('what a killed run left staged is removed, and a live one is spared', () => {
  const [dead, live] = [spawnSync('true').pid, process.pid].map((id) => `.keytrim-${id}-0.tmp`);
  const p = project({ 'in/sub/a.glb': GLB, [`out/sub/${dead}`]: '', [`out/sub/${live}`]: '' });
  p.succeed('in', '-o', 'out');
  assert.deepEqual(fs.readdirSync(p.path('out/sub')), [live, 'a.glb']);
});

test('a link planted in the journal lends an original no permissions', () => {
  const p = project({ 'a.glb': GLB, tool: '', '.keytrim/objects/other': '' });
  const object = p.path(`.keytrim/objects/${sha256(GLB)}`);
  fs.chmodSync(p.path('a.glb'), 0o600);
  fs.chmodSync(p.path('tool'), 0o4777);
  fs.symlinkSync('../../tool', object);
  p.succeed('a.glb', '--in-place');
  assert.equal(fs.lstatSync(object).mode & 0o7777, 0o600);
});
