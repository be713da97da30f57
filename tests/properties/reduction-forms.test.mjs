// What the players named, and packing, let the search do with a track.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFaithful, clipsOf, sizeOf, trimFaithfully } from '../support/judge.mjs';
import { baked, frames, Model, turn } from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { DEEP, LONG, randomCase, SMALL } from './cases.mjs';
import { seeds } from './random.mjs';

/** A triangle that a clip of three seconds moves along one path. */
function prop(path, valueAt, fields = {}) {
  const model = new Model();
  const node = model.node({ mesh: model.mesh({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0] }) });
  model.clip('move', [{ ...baked(node, path, frames(91), valueAt), ...fields }]);
  return model;
}

test('a full spin keeps four keys under slerp, and more for players that blend components', async () => {
  const spin = prop('rotation', (t) => turn([0, 0, 1], (2 * Math.PI * t) / 3));
  for (const tolerance of [0, 0.001]) {
    const keysFor = async (...flags) =>
      (await trimFaithfully(spin, { tolerance, flags: ['--minimize', 'keys', ...flags] })).after
        .keys;
    assert.equal(await keysFor('--for', 'three'), 4);
    assert.ok((await keysFor()) > 8);
  }
});

test('a cubic track loses only level keys, unless its players are faithful', async () => {
  const key = (t) => (t < 2 ? [2 * (t - 2), (t - 2) ** 2, 2 * (t - 2)] : [0, 0, 0]);
  const ease = prop('translation', (t) => key(t).flatMap((x) => [x, 0, 0]), {
    interpolation: 'CUBICSPLINE',
  });
  const keysFor = async (...flags) =>
    (await trimFaithfully(ease, { tolerance: 0.001, flags })).after.keys;
  assert.equal(await keysFor(), 62);
  assert.equal(await keysFor('--for', 'three'), 3);
});

test('rotations for Bevy have unit length, however loose the tolerance', async () => {
  const sway = prop('rotation', (t) => turn([0.3, 1, 0.2], Math.sin(9 * t)));
  const { output } = await trimFaithfully(sway, { tolerance: 0.05, flags: ['--for', 'bevy'] });
  const [{ values }] = clipsOf(output)[0].tracks;
  for (let at = 0; at < values.length; at += 4) {
    assert.ok(Math.abs(Math.hypot(...values.slice(at, at + 4)) - 1) < 1e-4);
  }
});

test('last bits that all lean one way do not add up along a chain', async () => {
  const model = new Model();
  const joints = model.chain(60);
  const bump = (t) => Math.sin((Math.PI * t) / 3);
  model.clip(
    'drift',
    joints.flatMap((node) => [
      baked(node, 'rotation', frames(91), (t) => turn([0, 0, 1], 8e-7 * bump(t))),
      baked(node, 'scale', frames(91), (t) => Array(3).fill(1 + 4e-7 * bump(t))),
    ]),
  );
  for (const flags of [[], ['--constants', 'drop']]) await trimFaithfully(model, { flags });
});

for (const [name, shape, count] of [
  ['small rig', SMALL, 12],
  ['deep rig', DEEP, 1],
  ['long clip', LONG, 1],
]) {
  for (const seed of seeds(count)) {
    test(`${name} ${seed} keeps every promise on the packed stream's grids`, async () => {
      const { bytes, share } = randomCase(seed, shape);
      const tolerance = Number((share * sizeOf(bytes)).toPrecision(3));
      const folder = temporaryFolder({ 'in.glb': bytes });
      const [input, packed, plain] = ['in', 'packed', 'plain'].map(
        (file) => `${folder}/${file}.glb`,
      );
      const { stderr } = succeed([input, '-o', packed, `--tolerance=${tolerance}m`, '--pack']);
      assert.doesNotMatch(stderr, /could not be held/);
      succeed([packed, '-o', plain, '--no-pack']);
      await assertFaithful(input, plain, { tolerance });
    });
  }
}
