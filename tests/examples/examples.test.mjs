// The C examples, which the build puts beside the program.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { assertFaithful } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { KEYTRIM, temporaryFolder } from '../support/program.mjs';

const example = (name, ...args) =>
  spawnSync(join(dirname(KEYTRIM), 'examples', name), args, { encoding: 'utf8' });

test('trim_file trims with the defaults', async () => {
  const folder = temporaryFolder({ 'in.glb': swayingArm({ keys: 601 }).glb() });
  const [input, output] = ['in.glb', 'out.glb'].map((name) => join(folder, name));
  const { status, stdout, stderr } = example('trim_file', input, output);
  assert.equal(status, 0, stderr);
  const { before, after } = await assertFaithful(input, output, { defaults: true });
  assert.ok(after.keys < before.keys);
  assert.equal(stdout, `${before.keys} keys -> ${after.keys}\n`);
});

test('trim_file names the cause of a failure, and writes nothing', () => {
  const folder = temporaryFolder({ 'in.glb': '' });
  const { status, stderr } = example('trim_file', join(folder, 'in.glb'), join(folder, 'out.glb'));
  assert.equal(status, 2);
  assert.match(stderr, /in\.glb: the file is empty/);
  assert.ok(!existsSync(join(folder, 'out.glb')));
});

test('trim_arrays trims a track and a rig within their tolerances', () => {
  const { status, stdout, stderr } = example('trim_arrays');
  assert.equal(status, 0, stderr);
  const counts = [...stdout.matchAll(/(\d+) of 121 keys/g)].map(([, kept]) => Number(kept));
  assert.equal(counts.length, 4);
  assert.ok(counts.every((kept) => kept >= 2 && kept < 60));
  assert.ok(Number(stdout.match(/^glow: .* error (\S+)$/m)[1]) <= 0.01);
  assert.ok(Number(stdout.match(/^arm: error (\S+) mm$/m)[1]) <= 1);
});
