// --for: which flags it stands for, and that each player that runs here shows the same poses.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AnimationUtils } from 'three';
import { project } from '../cli/fixtures.mjs';
import { clipsOf } from '../support/judge.mjs';
import { baked, frames, Model, swayingArm } from '../support/model.mjs';
import * as babylon from './babylon.mjs';
import * as playcanvas from './playcanvas.mjs';
import { farthestApart } from './poses.mjs';
import * as three from './three.mjs';

const TOLERANCE = 0.002;
const TIMES = [0, 0.21, 0.77, 1.3, 1.9];

/** Two flags with morph targets. In each clip one waves, while the other's tracks rest. */
function flags({ meshes = true } = {}) {
  const model = new Model();
  const positions = [
    [0, 0, 0],
    [0.5, 0, 0],
    [0, 1, 0],
  ];
  const morphs = [positions.map(([x]) => [0, 0, x])];
  const nodes = ['Left', 'Right'].map((name) =>
    model.node({
      name,
      ...(meshes && { mesh: model.mesh({ positions, indices: [0, 1, 2], morphs }) }),
    }),
  );
  const times = frames(61);
  for (const moving of nodes) {
    const tracks = nodes.flatMap((node) => {
      const swing = (t) => (node === moving ? Math.sin(2 * t + 1) / 3 : 0);
      return [
        baked(node, 'translation', times, (t) => [swing(t), 0, 0]),
        baked(node, 'rotation', times, (t) => [0, 0, Math.sin(swing(t)), Math.cos(swing(t))]),
        baked(node, 'scale', times, () => [1, 1, 1]),
        ...(meshes ? [baked(node, 'weights', times, (t) => [swing(t) ** 2])] : []),
      ];
    });
    model.clip(`wave${moving}`, tracks);
  }
  return model.glb();
}

const original = flags();
const p = project({ 'a.glb': original, 'bare.glb': flags({ meshes: false }) });
const output = (line) => p.succeed(...line.split(' '), '-o', '-').stdoutBytes;
const trimmed = (line) => output(`a.glb --tolerance ${TOLERANCE}m ${line}`);
const trackCount = (bytes) => clipsOf(bytes).flatMap(({ tracks }) => tracks).length;

/** How far a player's poses are from those of the original, in the second clip after the first. */
async function errorIn(player, bytes) {
  const [before, after] = [
    await player.play(original, 'wave1', TIMES, 'wave0'),
    await player.play(bytes, 'wave1', TIMES, 'wave0'),
  ];
  assert.ok(farthestApart([before.poses[0]], [before.poses[3]]) > 0.1);
  assert.equal(after.seconds, before.seconds);
  return farthestApart(before.poses, after.poses);
}

// PlayCanvas blends rotations by component.
for (const [name, player, bound] of [
  ['three', three, TOLERANCE],
  ['babylon', babylon, TOLERANCE],
  ['playcanvas', playcanvas, 2 * TOLERANCE],
]) {
  test(`${name} plays the output of its preset like the original, after another clip`, async () => {
    const error = await errorIn(player, trimmed(`--for ${name}`));
    assert.ok(error > 0 && error <= bound + 0.00002, `a vertex moved by ${error}`);
  });
}

test("three.js's preset plays in Babylon.js too, where a dropped channel would show", async () => {
  assert.ok((await errorIn(babylon, trimmed('--for three'))) <= TOLERANCE + 0.00002);
  assert.ok((await errorIn(babylon, trimmed('--for three --constants drop'))) > 0.1);
});

test('the summary names the flags that a preset stands for', () => {
  const plain = '--quantize --dedup --constants one';
  for (const [line, meaning] of [
    ['--for three', '--meshopt --quantize --constants one'],
    ['--for model-viewer', '--meshopt --quantize --constants one'],
    ['--for babylon', `--meshopt ${plain}`],
    ...['playcanvas', 'godot', 'blender', 'bevy'].map((name) => [`--for ${name}`, plain]),
    ['--for gltfast', '--quantize --constants one'],
    ['--for three --for bevy', '--quantize --constants one'],
    ['--no-meshopt --constants two --for three', '--quantize --constants two'],
    ['--meshopt --for godot --no-dedup', '--meshopt --quantize --constants one'],
  ]) {
    const { stderr } = p.succeed('a.glb', '--tolerance=2mm', ...line.split(' '), '-o', '-');
    assert.equal(stderr.match(/ means (.*)/)[1], meaning, line);
  }
});

test('it tells what the page must do, once, and in the JSON too', () => {
  assert.equal(p.succeed('.', '--for', 'three').stdout.match(/setMeshoptDecoder/g).length, 1);
  assert.match(p.json('a.glb', '--for', 'three').files[0].notes.join(), /setMeshoptDecoder/);
  assert.doesNotMatch(p.succeed('a.glb', '--for', 'three', '--no-meshopt').stdout, /Decoder/);
});

test('no preset drops a channel, with a mesh or without, unless a flag says so', () => {
  for (const file of ['a.glb', 'bare.glb']) {
    const all = trackCount(p.read(file));
    for (const name of ['three', 'babylon', 'godot', 'gltfast']) {
      assert.equal(trackCount(output(`${file} --for ${name}`)), all, name);
    }
    assert.ok(trackCount(output(`${file} --for three --constants drop`)) < all);
  }
});

test("the manual's pins give three.js's subclip the keys at both of its ends", async () => {
  const arm = project({ 'a.glb': swayingArm({ keys: 91 }).glb() });
  arm.succeed('a.glb', '-o', 'b.glb', '--tolerance', '5cm', '--keep-times', '1,2');
  const { animations } = await three.load(arm.read('b.glb'));
  const { tracks } = AnimationUtils.subclip(animations[0], 'wave', 30, 61, 30);
  assert.equal(tracks.length, animations[0].tracks.length);
  for (const { times } of tracks) assert.deepEqual([times[0], times.at(-1)], [0, 1]);
});

test('three.js, which does not normalize rotations, gets wider ones than Godot', () => {
  const arm = project({ 'a.glb': swayingArm({ keys: 601 }).glb() });
  const countOf = (componentType, line) => {
    const bytes = arm.succeed(...`a.glb -o - ${line}`.split(' ')).stdoutBytes;
    const { accessors } = JSON.parse(bytes.subarray(20, 20 + bytes.readUInt32LE(12)));
    return accessors.filter((a) => a.type === 'VEC4' && a.componentType === componentType).length;
  };
  for (const [componentType, tolerance] of [
    [5120, '5cm'],
    [5122, '0.05mm'],
  ]) {
    assert.ok(
      countOf(componentType, `--tolerance ${tolerance} --for three --no-meshopt`) <
        countOf(componentType, `--tolerance ${tolerance} --for godot`),
      tolerance,
    );
  }
});

test('rotations stored for three.js hold the tolerance there, unnormalized', async () => {
  const bytes = swayingArm({ keys: 61 }).glb();
  const arm = project({ 'a.glb': bytes });
  const times = frames(61);
  const { poses } = await three.play(bytes, 'sway', times);
  for (const tolerance of [0.00002, 0.00003, 0.00005, 0.0001, 0.002, 0.02]) {
    const flags = `a.glb -o - --for three --no-meshopt --tolerance ${tolerance}m`.split(' ');
    const played = await three.play(arm.succeed(...flags).stdoutBytes, 'sway', times);
    const error = farthestApart(poses, played.poses);
    assert.ok(error > 0 && error <= tolerance, `a vertex moved by ${error / tolerance} tolerances`);
  }
});
