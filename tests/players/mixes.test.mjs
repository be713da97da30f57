// Presets and packed files must play like the original when clips are weighted, masked or layered.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { project } from '../cli/fixtures.mjs';
import { baked, frames, Model, turn } from '../support/model.mjs';
import * as babylon from './babylon.mjs';
import { forBabylon, forThree } from './loaders.mjs';
import { farthestApart } from './poses.mjs';
import * as three from './three.mjs';

const TOLERANCE = 0.002;
const PLAYER_ROUNDING = 0.00002;
const TIMES = [0.11, 0.4, 0.93, 1.27, 1.8];

const isUpper = (node) => node >= 'joint2';

// Each way's limit in tolerances, as the judge's `mix` has them, and its layers. A layer `over` a
// clip is additive, and is made so in place.
const WAYS = {
  alone: [1, { name: 'a' }],
  'half and half': [1.5, { name: 'a', weight: 0.5 }, { name: 'b', weight: 0.5 }],
  'five over one': [1.5, { name: 'a' }, { name: 'b', weight: 5 }],
  masked: [1.5, { name: 'a', mask: (node) => !isUpper(node) }, { name: 'b', mask: isUpper }],
  additive: [5, { name: 'a' }, { name: 'b', over: 'b' }],
  'additive against another clip': [5, { name: 'a' }, { name: 'b', over: 'a' }],
};

/** An arm with two clips. Each rests a joint that the other moves, and they move joint3 alike. */
function arm() {
  const model = new Model();
  const joints = model.chain(4);
  model.skinned(joints);
  const times = frames(61);
  for (const [c, name] of ['a', 'b'].entries()) {
    const angle = (j, t) => (j === c + 1 ? 0 : Math.sin(2 * t + j + (j < 3 ? c : 0)) / 2);
    const tracks = joints.flatMap((node, j) => [
      baked(node, 'translation', times, (t) => [j ? 0 : Math.sin(t + c) / 4, j ? 0.25 : 0, 0]),
      baked(node, 'rotation', times, (t) => turn([j % 2, 0, 1 - (j % 2)], angle(j, t))),
      baked(node, 'scale', times, () => [1, 1, 1]),
    ]);
    model.clip(name, tracks);
  }
  return model.glb();
}

const original = arm();
const p = project({ 'a.glb': original });

for (const [name, player, loader] of [
  ['three', three, forThree],
  ['babylon', babylon, forBabylon],
]) {
  describe(name, () => {
    const expected = {};

    test('shows another motion for each way of mixing the original', async () => {
      for (const [way, [, ...layers]] of Object.entries(WAYS)) {
        expected[way] = await player.mix(original, layers, TIMES);
        assert.ok(farthestApart([expected[way][0]], [expected[way][2]]) > 0.05, way);
        assert.ok(way === 'alone' || farthestApart(expected.alone, expected[way]) > 0.05, way);
      }
    });

    for (const tolerance of [0, TOLERANCE]) {
      for (const packs of [false, true]) {
        const flags = [`--for=${name}`, `--tolerance=${tolerance}m`, ...(packs ? ['--pack'] : [])];
        test(`mixes the output of ${flags.join(' ')} like the original`, async () => {
          const bytes = p.succeed('a.glb', ...flags, '-o', '-').stdoutBytes;
          assert.equal(bytes.includes('KEYTRIM_animation'), packs);
          for (const [way, [share, ...layers]] of Object.entries(WAYS)) {
            const poses = await player.mix(bytes, layers, TIMES, packs ? loader : undefined);
            const error = farthestApart(expected[way], poses);
            assert.ok(error <= share * tolerance + PLAYER_ROUNDING, `${way}: off by ${error}`);
          }
        });
      }
    }
  });
}
