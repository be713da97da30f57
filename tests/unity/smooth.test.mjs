// What a tolerance leaves as it was: smooth keys, a loop's speed, and the text of curves that gain little.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { curvesOf, Rigged } from '../judge/unity-world.mjs';
import { readAsset } from '../judge/unity.mjs';
import { Random } from '../properties/random.mjs';
import { turn } from '../support/model.mjs';
import { temporaryFolder } from '../support/program.mjs';
import { asset, baked, split } from './clip.mjs';
import { prefab } from './prefab.mjs';
import { trim } from './trim.mjs';

const TURN = 2 * Math.PI;
const loop = baked(91, (t) =>
  [1, 2, 4].map((beats, c) => 0.1 * Math.sin((beats * TURN * t) / 3 + c)),
);
const MILLIMETRE = ['--curve-tolerance', '1mm'];
const IN_THE_WORLD = ['--tolerance', '1mm', '--find-rigs'];

const hasCorner = (before, after) =>
  before.inSlope.some((slope, c) => Math.abs(slope - after.outSlope[c]) > 1e-5);

/** How many keys have a corner, with the seam as one. */
const corners = (keys) =>
  keys.slice(1, -1).filter((key) => hasCorner(key, key)).length + hasCorner(keys.at(-1), keys[0]);

const rigFlags = (root) => {
  const folder = temporaryFolder({ 'Rig.prefab': prefab(root) });
  return ['--tolerance', '1mm', '--rig', join(folder, 'Rig.prefab')];
};

test('under a curve tolerance a loop gets no corner, in what plays or in its copies', () => {
  const clip = { position: [{ keys: loop }], editor: split(loop, 'm_LocalPosition') };
  const { keys } = trim(clip, MILLIMETRE);
  assert.ok(keys[0].length < 25);
  assert.deepEqual(keys.map(corners), [0, 0, 0, 0]);
  assert.ok(keys[1].length < keys[0].length / 2, 'the slow component needs fewer keys');
  assert.ok(keys.flat().every(({ tangentMode }) => tangentMode[0] === 0));
});

test('a corner stays one, with broken tangents', () => {
  const keys = baked(61, (t) => Math.abs(Math.sin(Math.PI * t)) + 0.1 * t);
  Object.assign(keys[30], { inSlope: 0.1 - Math.PI, outSlope: 0.1 + Math.PI });
  const [after] = trim({ float: [{ keys }] }, ['--curve-tolerance', '0.002abs']).keys;
  const broken = after.slice(1, -1).filter((key) => hasCorner(key, key));
  assert.deepEqual(
    broken.map(({ time, tangentMode }) => [...time, ...tangentMode]),
    [[1, 1]],
  );
});

test('in the world a camera and what carries it get no corner', () => {
  const moving = (path) => ({ position: [{ path, keys: loop }] });
  const crane = (more) => ({
    name: 'Set',
    children: [{ name: 'Crane', children: [{ name: 'Eye', ...more }] }],
  });
  const cornersOf = (clip, flags) => corners(trim(clip, flags).keys[0]);
  assert.ok(cornersOf(moving('Crane'), rigFlags(crane())) > 0);
  assert.equal(cornersOf(moving('Crane'), rigFlags(crane({ camera: true }))), 0);
  assert.equal(cornersOf(moving('Main Camera'), IN_THE_WORLD), 0);
});

test('in the world other keys are smooth where that costs none', () => {
  const wave = baked(91, (t) => [0.1 * Math.sin((TURN * t) / 3), 0, 0]);
  const [keys] = trim({ position: [{ path: 'Hips', keys: wave }] }, [
    ...['--tolerance', '5mm', '--find-rigs', '--planted', '1'],
  ]).keys;
  assert.ok(keys.length < 6 && keys.slice(1, -1).some((key) => !hasCorner(key, key)));
});

test('a curve that would lose only a few keys keeps its bytes', () => {
  const jitter = (t) => (t < 0.2 ? 0 : 0.02 * Math.cos(30 * Math.PI * t));
  const keys = baked(120, (t) => [t + jitter(t), 0, 0]).map((key) => ({
    ...key,
    slope: [1, 0, 0],
  }));
  const few = { position: [{ path: 'Hips', keys }] };
  const many = { position: [{ path: 'Hips', keys: keys.slice(0, 20) }] };
  for (const flags of [MILLIMETRE, IN_THE_WORLD]) {
    assert.equal(trim(few, flags).text, asset(few));
    assert.ok(trim(few, [...flags, '--keep-values']).keys[0].length < 120);
    assert.ok(trim(many, flags).keys[0].length < 18);
  }
});

/** The errors of a trimmed chain: with all its curves, then with each one alone. */
function errorsOf(clip, tolerance) {
  const flags = ['--tolerance', `${tolerance}m`, '--find-rigs', '--shell', '2cm'];
  const { input, output, said } = trim(clip, flags);
  assert.doesNotMatch(said, /lossless/);
  const played = new Rigged(readAsset(input).clips[0]);
  const [was, is] = [input, output].map(curvesOf);
  const versions = [is, ...is.map((curve, i) => was.map((own, k) => (k === i ? curve : own)))];
  return versions.map((curves) => played.measure(curves).error / tolerance);
}

const CHAIN = ['A', 'A/B', 'A/B/C', 'A/B/C/D'];

test('one trimmed curve stays within the tolerance when it plays without the others', () => {
  const turning = (i) => (t) => {
    const half = 0.3 * Math.sin(5 * t + i) + 0.02 * Math.sin((23 + 4 * i) * t);
    return [0, 0, Math.sin(half), Math.cos(half)];
  };
  const clip = {
    rotation: CHAIN.map((path, i) => ({ path, keys: baked(60, turning(i)) })),
    position: CHAIN.map((path, i) => ({
      path,
      keys: baked(60, (t) => [0.3, 0.02 * Math.sin((9 + 5 * i) * t), 0]),
    })),
  };
  const worst = Math.max(...errorsOf(clip, 0.01).slice(1));
  assert.ok(worst > 0.5 && worst <= 1, `${worst}`);
});

test('peaks between frames, from slopes that disagree with the values, stay within it too', () => {
  for (let seed = 1; seed <= 12; seed++) {
    const random = new Random(seed);
    const rough = (motion) =>
      baked(200, motion).map((key) => ({
        ...key,
        slope: key.slope.map(
          (slope) => slope + (random.chance(0.1) ? random.between(-0.5, 0.5) : 0),
        ),
      }));
    const bouncing = (i) => (t) =>
      turn([1, 2, 3], 0.3 * Math.sin(2 * t + i) + 0.15 * Math.abs(Math.sin((seed * t) / 3 + i)));
    const clip = {
      rotation: CHAIN.map((path, i) => ({ path, keys: rough(bouncing(i)) })),
      position: CHAIN.map((path) => ({ path, keys: baked(2, () => [0.3, 0, 0]) })),
    };
    const worst = Math.max(...errorsOf(clip, 0.002));
    assert.ok(worst > 0.8 && worst <= 1, `seed ${seed}: ${worst}`);
  }
});
