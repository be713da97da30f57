// A VRM animation, measured on a VRM model whose bones have other names, lengths and axes.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inverse, multiply, rotate } from '../../examples/figure/vectors.mjs';
import { sample } from '../judge/gltf/clip.mjs';
import { clipsOf } from '../support/judge.mjs';
import { baked, frames, Model, turn } from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';

const BONES = ['hips', 'spine', 'chest', 'head'];
const STEP = 1.5; // between the model's bones; the animation's are a sixth of that
const TIP = [0.4, 0.3, 0]; // from the head, in the world at rest
const TOLERANCE = 0.002;
const NO_TURN = [0, 0, 0, 1];

/** Each bone of the animation rests turned a quarter about its own length. */
const REST = turn([0, 1, 0], Math.PI / 2);

function animation(choose = (tracks) => tracks) {
  const model = new Model();
  const joints = model.chain(BONES.length, { step: STEP / 6, parent: model.node() });
  const times = frames(91);
  const swing = (joint, t) => turn([1, 0, joint], 0.4 * Math.sin(2 * t + joint));
  for (const joint of joints) model.json.nodes[joint].rotation = REST;
  const tracks = [
    baked(joints[0], 'translation', times, (t) => [Math.sin(t) / 9, STEP / 6, 0]),
    ...joints.map((joint) =>
      baked(joint, 'rotation', times, (t) => multiply(swing(joint, t), REST)),
    ),
  ];
  model.clip('dance', choose(tracks));
  const humanBones = Object.fromEntries(BONES.map((bone, i) => [bone, { node: joints[i] }]));
  model.json.extensions = { VRMC_vrm_animation: { humanoid: { humanBones } } };
  return model.glb();
}

function avatar(version) {
  const model = new Model();
  const joints = model.chain(BONES.length, { step: STEP, name: 'J_Bip', parent: model.node() });
  const tip = version ? TIP : [-TIP[0], TIP[1], -TIP[2]];
  model.node({ parent: joints.at(-1), mesh: model.mesh({ positions: [[0, 0, 0], tip] }) });
  const bones = BONES.map((bone, i) => ({ bone, node: joints[i] }));
  const byName = Object.fromEntries(bones.map(({ bone, node }) => [bone, { node }]));
  model.json.extensions = version
    ? { VRMC_vrm: { humanoid: { humanBones: byName } } }
    : { VRM: { humanoid: { humanBones: bones } } };
  return model.glb();
}

/** Where a VRM player puts the avatar's tip. */
function tipAt({ tracks }, time) {
  const [hips, ...turns] = tracks.map(
    (track, _, __, value = []) => (sample(track, time, value), value),
  );
  let [place, world, rest] = [hips.map((x) => 6 * x), NO_TURN, NO_TURN];
  turns.forEach((local, i) => {
    [world, rest] = [multiply(world, local), multiply(rest, REST)];
    const offset = rotate(
      multiply(world, inverse(rest)),
      i === BONES.length - 1 ? TIP : [0, STEP, 0],
    );
    place = place.map((x, c) => x + offset[c]);
  });
  return place;
}

function strayOf(version) {
  const cwd = temporaryFolder({ 'in.vrma': animation(), 'hero.vrm': avatar(version) });
  const rig = version === undefined ? [] : ['--rig', 'hero.vrm'];
  const { stdout } = succeed(
    ['in.vrma', '-o', 'out.vrma', `--tolerance=${TOLERANCE}m`, '--json', ...rig],
    { cwd },
  );
  const [before, after] = [animation(), readFileSync(join(cwd, 'out.vrma'))].map(
    (file) => clipsOf(file)[0],
  );
  const distances = frames(361, 120).map((time) => {
    const was = tipAt(before, time);
    return Math.hypot(...tipAt(after, time).map((x, c) => x - was[c]));
  });
  return { played: Math.max(...distances), reported: JSON.parse(stdout).files[0].world.error };
}

test('without the model, the bound does not hold on it', () => {
  assert.ok(strayOf(undefined).played > 2 * TOLERANCE);
});

for (const version of [0, 1]) {
  test(`with a VRM ${version} model as the rig, it holds, and is what a player shows`, () => {
    const { played, reported } = strayOf(version);
    assert.ok(played <= TOLERANCE && played > 0.8 * reported, `${played}, reported ${reported}`);
  });
}

test('a node that is constrained to a bone of the model is in the bound', () => {
  const REACH = [0, 0, 20];
  const model = new Model();
  const joints = model.chain(BONES.length, { step: STEP, name: 'J_Bip', parent: model.node() });
  const follower = model.node({ mesh: model.mesh({ positions: [[0, 0, 0], REACH] }) });
  const constraint = { rotation: { source: joints[1] } };
  model.json.nodes[follower].extensions = { VRMC_node_constraint: { constraint } };
  const humanBones = Object.fromEntries(BONES.map((bone, i) => [bone, { node: joints[i] }]));
  model.json.extensions = { VRMC_vrm: { humanoid: { humanBones } } };

  // Only the spine moves, so that the largest error is the follower's.
  const source = animation((tracks) => [tracks[2]]);
  const cwd = temporaryFolder({ 'in.vrma': source, 'hero.vrm': model.glb() });
  const flags = ['--tolerance=2cm', '--rig=hero.vrm', '--json'];
  const { stdout } = succeed(['in.vrma', '-o', 'out.vrma', ...flags], { cwd });
  const [before, after] = [source, readFileSync(join(cwd, 'out.vrma'))].map(
    (file) => clipsOf(file)[0].tracks[0],
  );
  const endAt = (spine, time, local = []) => {
    sample(spine, time, local);
    return rotate(multiply(multiply(REST, local), inverse(multiply(REST, REST))), REACH);
  };
  const distances = frames(361, 120).map((time) => {
    const was = endAt(before, time);
    return Math.hypot(...endAt(after, time).map((x, c) => x - was[c]));
  });
  const [played, reported] = [Math.max(...distances), JSON.parse(stdout).files[0].world.error];
  assert.ok(played <= 0.02 && played > 0.8 * reported, `${played}, reported ${reported}`);
});
