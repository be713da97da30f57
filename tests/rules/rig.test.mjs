// Files that hold animation but no mesh, with and without --rig.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { compareMotion } from '../judge/gltf/motion.mjs';
import { Scene } from '../judge/gltf/scene.mjs';
import { clipsOf, open, sizeOf } from '../support/judge.mjs';
import { baked, frames, Model, packGlb, turn } from '../support/model.mjs';
import { ROOT, run } from '../support/program.mjs';
import { stored, trim } from './trim.mjs';

/** A neck of three joints that nods, with no mesh. */
function nodding() {
  const model = new Model();
  const times = frames(121);
  const tracks = model
    .chain(3)
    .flatMap((joint) => [
      baked(joint, 'rotation', times, (t) => turn([1, 0, 2], 0.3 * Math.sin(2 * t + joint))),
      baked(joint, 'translation', times, () => model.json.nodes[joint].translation),
    ]);
  model.clip('nod', tracks);
  return model;
}

/** The same neck with a head 2 m wide, and with its nodes numbered from 2. */
function character({ scale = 1, ...options } = {}) {
  const model = new Model();
  model.node({ name: 'lamp' });
  const parent = model.node({ name: 'armature', scale: [scale, scale, scale] });
  const joints = model.chain(3, { parent, ...options });
  model.json.nodes[joints[0]].translation = [0, 0, 0];
  model.skinned(joints, 2);
  return stored(model);
}

/** The error when both versions play on the full model, bound to its nodes by name. */
function errorOn(model, { input, output }) {
  const asset = open(model);
  const { nodes } = open(input).json;
  const bind = (track) => ({
    ...track,
    node: asset.json.nodes.findIndex(({ name }) => name === nodes[track.node].name),
  });
  const [before, after] = [input, output].map((file) =>
    clipsOf(file).map((clip) => ({ ...clip, tracks: clip.tracks.map(bind) })),
  );
  return compareMotion(new Scene(asset, before), before, after).error;
}

test('without a mesh the shell is a fifth of the size, and keytrim says so', () => {
  const bare = trim(nodding(), '--tolerance', '2mm');
  assert.match(bare.warnings.join(), /no mesh.* 0\.1 m .*--rig/);
  const explicit = trim(nodding(), '--tolerance', '2mm', '--shell', '20%');
  assert.deepEqual(explicit.warnings, []);
  assert.deepEqual(explicit.world, bare.world);
  assert.deepEqual(trim(nodding()).warnings, []);
});

test('--constants drop warns when there is no mesh', () => {
  assert.match(trim(nodding(), '--constants', 'drop').warnings.join(), /rest pose/);
  assert.deepEqual(trim(nodding(), '--constants', 'drop', '--rig', character()).warnings, []);
});

test("--rig holds the other file's vertices, at that file's scale", () => {
  for (const rig of [character(), character({ scale: 3 })]) {
    assert.ok(errorOn(rig, trim(nodding(), '--tolerance', '2mm')) > 0.004);
    const steered = trim(nodding(), '--tolerance', '2mm', '--rig', rig);
    const error = errorOn(rig, steered);
    assert.ok(error <= 0.002 && Math.abs(steered.world.error / error - 1) < 0.02);
    assert.deepEqual(steered.warnings, []);
    assert.equal(open(steered.output).json.meshes, undefined);
  }
});

test('with --rig, a track is dropped only where both files have it at rest', () => {
  const tracksLeft = (model, rig) => trim(model, '--constants', 'drop', '--rig', rig).after.tracks;
  const posed = nodding();
  posed.json.nodes[2].translation = [1, 1, 1];
  assert.equal(tracksLeft(nodding(), character()), 3);
  assert.equal(tracksLeft(nodding(), character({ step: 0.3 })), 5);
  assert.equal(tracksLeft(posed, character()), 4);
});

test('--rig warns of the animated nodes that it lacks, and fails if it lacks all', () => {
  const model = nodding();
  model.json.nodes[2].name = 'antenna';
  const { warnings } = trim(model, '--tolerance', '2mm', '--rig', character());
  assert.match(warnings.join(), /lacks 1 of the 3 animated nodes.*"antenna"/);

  const { status, stderr } = run([stored(model), '--rig', character({ name: 'bone' })]);
  assert.equal(status, 2);
  assert.match(stderr, /none of the animated nodes: "joint0"/);
});

const KNIGHT = join(ROOT, '../shared/corpus/gltf/bench/KayKit_Knight.glb');

test('a real character without its mesh', { skip: !existsSync(KNIGHT) }, (t) => {
  const { json, chunk } = open(KNIGHT);
  const nodes = json.nodes.map((node) => ({ ...node, mesh: undefined, skin: undefined }));
  const animations = json.animations.slice(0, 4); // the judge takes long over all of them
  const text = JSON.stringify({ ...json, nodes, animations, meshes: undefined, skins: undefined });
  const tolerance = 0.001 * sizeOf(KNIGHT);
  const flags = ['--tolerance', `${tolerance}m`];
  const [bare, rigged] = [[], ['--rig', KNIGHT]].map((more) => {
    const trimmed = trim(packGlb(text, chunk), ...flags, ...more);
    const share = errorOn(KNIGHT, trimmed) / tolerance;
    t.diagnostic(`${more[0] ?? 'alone'}: ${trimmed.after.keys} keys, ${share} of the tolerance`);
    return share;
  });
  assert.ok(bare > 1 && rigged <= 1);
});
