// The options that single out joints, clips, times and curves, and the size limit.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { sample, sampleTimes } from '../judge/gltf/clip.mjs';
import { Pose, Scene } from '../judge/gltf/scene.mjs';
import { assertFaithful, clipsOf, open } from '../support/judge.mjs';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { run, temporaryFolder } from '../support/program.mjs';
import { trim } from './trim.mjs';

/** How far a point in a node's space strays in the first clip. */
function strayOf({ input, output }, node, point = [0, 0, 0]) {
  const clips = [input, output].map((file) => clipsOf(file)[0]);
  const scene = new Scene(open(input), [clips[0]]);
  const poses = clips.map(({ tracks }) => new Pose(scene, tracks));
  const place = (m) =>
    [0, 1, 2].map((r) => point.reduce((sum, x, c) => sum + x * m[3 * c + r], m[9 + r]));
  return sampleTimes(clips).reduce((worst, time) => {
    const [a, b] = poses.map((pose) => place(pose.at(time).world[node]));
    return Math.max(worst, Math.hypot(...a.map((x, c) => x - b[c])));
  }, 0);
}

/** Two swaying limbs on a still trunk: nodes 1 to 3 are arm0 to arm2, and 4 to 6 tail0 to tail2. */
function creature() {
  const model = new Model();
  const parent = model.node({ name: 'trunk' });
  const joints = ['arm', 'tail'].flatMap((name) => model.chain(3, { name, parent }));
  model.skinned([parent, ...joints]);
  const times = frames(121);
  const sway = (joint) => (t) => turn([1, 0, 2], 0.3 * Math.sin(2 * t + joint));
  model.clip(
    'sway',
    joints.map((joint) => baked(joint, 'rotation', times, sway(joint))),
  );
  return model;
}
const [HAND, TAIL_TIP] = [3, 6];

test('--joint tightens the matching nodes and those below them, and no others', () => {
  assert.ok(strayOf(trim(creature(), '--tolerance', '5mm'), HAND) > 0.001);
  const steered = trim(creature(), '--tolerance', '5mm', '--joint', 'a*1=0.2mm');
  assert.ok(strayOf(steered, HAND) <= 0.0002);
  assert.ok(strayOf(steered, TAIL_TIP) > 0.001);
});

test('--joint loosens a limb, even of a run that is otherwise lossless', () => {
  const steered = trim(creature(), '--joint', 'tail0=1%');
  assert.ok(steered.lossy);
  assert.ok(strayOf(steered, HAND) < 1e-5);
  assert.ok(strayOf(steered, TAIL_TIP) > 0.001);
  assert.ok(strayOf(steered, TAIL_TIP) <= 0.01 * steered.size);
});

test('of several --joint rules the nearest node wins, and on one node the last rule', () => {
  const nearest = trim(creature(), '--joint', 'arm2=0.2mm', '--joint', 'trunk=5mm');
  assert.ok(strayOf(nearest, HAND) <= 0.0002);
  const last = trim(creature(), '--joint', 'arm2=0.2mm', '--joint', '*=5mm');
  assert.ok(strayOf(last, HAND) > 0.001);
});

test('--clip leaves the other clips as they are, and takes a name with brackets as it is', () => {
  const model = swayingArm({ clips: ['idle', 'run [fast]', 'jump'] });
  const steered = trim(model, '--tolerance', '1mm', '--clip', 'run [fast]', '--clip', 'j*');
  const [before, after] = [steered.input, steered.output].map(clipsOf);
  assert.deepEqual(after[0], before[0]);
  assert.deepEqual(
    steered.clips.map((clip) => clip.keys_after < clip.keys_before),
    [false, true, true],
  );
});

test('--keep-times keeps the nearest key in every track of the clips that it names', () => {
  const model = swayingArm({ clips: ['a', 'b'] });
  const holders = ({ output }, key) =>
    clipsOf(output).map(
      ({ tracks }) => tracks.filter(({ times }) => times.includes(frames(61)[key])).length,
    );
  for (const flags of [[], ['--tolerance', '5mm'], ['--meshopt', '--constants', 'drop']]) {
    const steered = trim(model, ...flags, '--keep-times', '0.44,1.3', '--keep-times', 'b=1.57');
    assert.deepEqual(holders(steered, 13), [12, 12]);
    assert.deepEqual(holders(steered, 39), [12, 12]);
    assert.equal(holders(steered, 47)[1], 12);
    assert.deepEqual(steered.warnings, []);
  }
  const [other, named] = holders(trim(model, '--minimize', 'keys', '--keep-times', 'b=1.57'), 47);
  assert.ok(other < named);
});

test('--keep-times keeps the last key of a constant track that would keep only one', () => {
  for (const flags of [[], ['--tolerance', '5mm']]) {
    const { output } = trim(swayingArm(), ...flags, '--constants', 'one', '--keep-times', '2');
    assert.ok(clipsOf(output)[0].tracks.every(({ times }) => times.at(-1) === 2));
  }
});

test('--keep-times warns of a time with no key within half a frame', () => {
  const { warnings } = trim(swayingArm(), '--keep-times', '2.01,2.5');
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /"sway" has no key within half a frame of 2\.5 s/);
});

test('--shell guards what is attached at that distance', () => {
  const reach = (trimmed) => strayOf(trimmed, HAND, [0, 3, 0]);
  assert.ok(reach(trim(creature(), '--tolerance', '2mm')) > 0.004);
  assert.ok(reach(trim(creature(), '--tolerance', '2mm', '--shell', '3m')) <= 0.002);
});

test('VRM animation: the gaze is held like a camera, and an expression like a weight', () => {
  const model = new Model();
  const hips = model.node({ name: 'hips', translation: [0, 4, 0] });
  const [gaze, smile] = ['gaze', 'smile'].map((name) => model.node({ name }));
  const times = frames(121);
  model.clip('act', [
    baked(hips, 'translation', times, () => [0, 4, 0]),
    baked(gaze, 'rotation', times, (t) => turn([0, 1, 0], 0.5 * Math.sin(2 * t))),
    baked(smile, 'translation', times, (t) => [Math.sin(t) ** 2, 0, 0]),
  ]);
  const plain = trim(model, '--tolerance', '5cm');
  assert.ok(strayOf(plain, gaze, [0, 0, 4]) > 0.05 && strayOf(plain, smile) > 0.01);

  model.use('VRMC_vrm_animation');
  const roles = { lookAt: { node: gaze }, expressions: { preset: { happy: { node: smile } } } };
  model.json.extensions = { VRMC_vrm_animation: { specVersion: '1.0', ...roles } };
  const vrm = trim(model, '--tolerance', '5cm');
  assert.ok(strayOf(vrm, gaze, [0, 0, 4]) <= 0.05 && strayOf(vrm, smile) <= 0.01);
});

/** Per track of the first clip, the largest change of its first component. */
function changesOf({ input, output }) {
  const clips = [input, output].map((file) => clipsOf(file)[0]);
  return clips[0].tracks.map((track, t) =>
    sampleTimes(clips).reduce((worst, time) => {
      const [a, b] = [[], []];
      sample(track, time, a);
      sample(clips[1].tracks[t], time, b);
      return Math.max(worst, Math.abs(a[0] - b[0]));
    }, 0),
  );
}

function flickering() {
  const model = new Model();
  model.add('materials', { pbrMetallicRoughness: {} });
  model.node({ mesh: model.mesh({ positions: [[0, 0, 0]], morphs: [[[0, 1, 0]]] }) });
  const times = frames(241);
  const wave = (gain) => (t) => [gain * Math.sin(t) ** 2];
  model.clip('flicker', [
    baked(undefined, '/materials/0/pbrMetallicRoughness/roughnessFactor', times, wave(1)),
    baked(undefined, '/materials/0/pbrMetallicRoughness/metallicFactor', times, wave(0.1)),
    baked(undefined, '/nodes/0/weights/0', times, wave(1)),
  ]);
  return model;
}

test('--curve-tolerance bounds pointer channels, but never a single morph weight', () => {
  const within = (change, bound) => change > bound / 4 && change <= bound + 1e-7;
  assert.ok(changesOf(trim(flickering(), '--tolerance', '1cm')).every((change) => change < 1e-6));

  const shared = trim(flickering(), '--curve-tolerance', '1%', '--minimize', 'keys');
  const [roughness, metal, weight] = changesOf(shared);
  assert.ok(within(roughness, 0.01) && within(metal, 0.001) && weight < 1e-6);
  assert.ok(shared.lossy && Math.abs(shared.curve.error - roughness) < 1e-6);
  assert.match(shared.curve.target, /roughnessFactor$/);

  const rules = ['--curve-tolerance', '0.02abs', '--curve-tolerance', '*/rough*=0.002abs'];
  const changes = changesOf(trim(flickering(), ...rules, '--minimize', 'keys'));
  assert.ok(within(changes[0], 0.002) && within(changes[1], 0.02));
});

test('a --curve-tolerance that covers nothing in a glTF file says so', () => {
  assert.match(trim(swayingArm(), '--curve-tolerance', '1mm').warnings[0], /covers nothing/);
});

test('--max-size finds the smallest tolerance that fits, which gives the same file', async () => {
  const lossless = trim(creature());
  assert.equal(trim(creature(), '--max-size', `${lossless.after.bytes}`).tolerance, 0);

  const fitted = trim(creature(), '--max-size', '5000');
  const { tolerance, input, output } = fitted;
  assert.ok(fitted.after.bytes <= 5000 && tolerance > 0);
  assert.ok((await assertFaithful(input, output, { tolerance })).after.bytes <= 5000);
  assert.ok(trim(creature(), '--tolerance', `${0.8 * tolerance}m`).after.bytes > 5000);
  const again = trim(creature(), '--tolerance', `${tolerance}m`);
  assert.deepEqual(readFileSync(again.output), readFileSync(output));
});

/** The standard error of a run that must fail and write nothing. */
function refusal(model, ...flags) {
  const cwd = temporaryFolder({ 'in.glb': model.glb() });
  const { status, stderr } = run(['in.glb', '-o', 'out.glb', ...flags], { cwd });
  assert.equal(status, 2);
  assert.ok(!existsSync(join(cwd, 'out.glb')));
  return stderr;
}

test('--max-size that nothing reaches names a floor that can be reached', () => {
  const [, floor] = refusal(creature(), '--max-size', '100').match(/the floor is (\d+) bytes/);
  assert.ok(trim(creature(), '--max-size', floor).after.bytes <= Number(floor));
});

test('a glob that matches nothing is an error that lists the nearest names', () => {
  assert.match(refusal(creature(), '--joint', 'Tial2=1mm'), /no node .* nearest: "tail2"/);
  assert.match(refusal(creature(), '--clip', 'swat'), /no clip .* nearest: "sway"/);
  assert.match(refusal(creature(), '--keep-times', 'swat=1'), /no clip .* nearest: "sway"/);
  assert.match(
    refusal(flickering(), '--curve-tolerance', 'metalic*=1%'),
    /no curve .* nearest: "[^"]*metallicFactor"/,
  );
});

test('--pack says when its loader would weigh more than it saves', () => {
  const warns = (clips) =>
    trim(swayingArm({ clips }), '--pack', '--tolerance', '1mm').warning_codes.includes(
      'loader-outweighs',
    );
  assert.deepEqual(
    [warns(['one']), warns(Array.from({ length: 60 }, (_, i) => `${i}`))],
    [true, false],
  );
});
