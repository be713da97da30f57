// keytrim compare on glTF files, as keytrim and other tools leave them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { Logger, NodeIO } from '@gltf-transform/core';
import { ALL_EXTENSIONS } from '@gltf-transform/extensions';
import { compareMotion } from '../judge/gltf/motion.mjs';
import { Scene } from '../judge/gltf/scene.mjs';
import { stored, trim } from '../rules/trim.mjs';
import { clipsOf, open } from '../support/judge.mjs';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { needsNode } from '../support/node.mjs';
import { run, temporaryFolder } from '../support/program.mjs';

const withFunctions = needsNode(20, "glTF-Transform's functions");

/** The entry in `--json` for two paths or Models, and the exit status as `exit`. */
function compare(first, second, ...flags) {
  const paths = [first, second].map((file) => (typeof file === 'string' ? file : stored(file)));
  const { status, stdout, stderr } = run(['compare', ...paths, '--json', ...flags]);
  assert.ok(status === 0 || status === 1, stderr);
  return { ...JSON.parse(stdout).files[0], exit: status };
}

/** The judge's measurement of two files whose nodes and clips have the same numbers. */
function judged(first, second, tolerance = 0) {
  const [before, after] = [first, second].map(clipsOf);
  return compareMotion(new Scene(open(first), before), before, after, { tolerance });
}

const assertNear = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) <= 0.02 * expected, `${actual} is not near ${expected}`);

async function transformed(path, ...transforms) {
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS);
  const document = await io.read(path);
  await document.setLogger(new Logger(Logger.Verbosity.SILENT)).transform(...transforms);
  return stored(await io.writeBinary(document));
}

const TRIANGLE = [
  [0, 0, 0],
  [0.3, 0, 0],
  [0, 0.2, 0.1],
];

/** A scaled stand with a skinned arm, a prop in its hand, a morphing face and a still ornament. */
function workshop({ named = true } = {}) {
  const model = new Model();
  const stand = model.node({ name: 'stand', translation: [1, 0, 0], scale: [2, 2, 2] });
  const mesh = (more) => model.mesh({ positions: TRIANGLE, indices: [0, 1, 2], ...more });
  model.node({ name: 'ornament', parent: stand, mesh: mesh() });
  const base = model.node({ name: 'base', parent: stand, translation: [0, 0, 1] });
  const joints = model.chain(3, { parent: base });
  model.skinned(joints);
  model.node({ name: 'prop', parent: joints[2], translation: [0, 0.1, 0], mesh: mesh() });
  const face = model.node({ name: 'face', parent: stand, mesh: mesh({ morphs: [TRIANGLE] }) });
  const times = frames(61);
  const sway = (joint) => (t) => turn([1, 0, 2], 0.3 * Math.sin(2 * t + joint));
  model.clip('work', [
    ...joints.map((joint) => baked(joint, 'rotation', times, sway(joint))),
    baked(face, 'weights', times, (t) => [Math.sin(t) ** 2]),
  ]);
  for (const item of named ? [] : [...model.json.nodes, ...model.json.animations]) delete item.name;
  return model;
}

/** The same model with its nodes and clips in reverse order. */
function renumbered(model) {
  const { nodes, scenes, skins = [], animations } = model.json;
  const flip = (index) => nodes.length - 1 - index;
  for (const node of nodes.reverse()) node.children &&= node.children.map(flip);
  scenes[0].nodes = scenes[0].nodes.map(flip);
  for (const skin of skins) skin.joints = skin.joints.map(flip);
  for (const { channels } of animations.reverse()) {
    for (const { target } of channels) target.node = flip(target.node);
  }
  return model;
}

/** A foot that rests for a second and then steps, moved sideways by `offsetAt(time)`. */
function stepping(offsetAt = () => 0) {
  const model = new Model();
  const foot = model.node({ name: 'foot', mesh: model.mesh({ positions: TRIANGLE }) });
  const place = (t) => [Math.max(0, t - 1), 0, offsetAt(t)];
  model.clip('step', [baked(foot, 'translation', frames(301), place)]);
  return model;
}
const blip = (time, height) => (t) => (Math.abs(t - time) < 0.01 ? height : 0);

test("agrees with the judge on keytrim's and glTF-Transform's outputs", withFunctions, async () => {
  const { resample } = await import('@gltf-transform/functions');
  const { input, output, before, after } = trim(workshop(), '--tolerance', '3mm', '--meshopt');
  const own = compare(input, output, '--tolerance', '3mm');
  assertNear(own.world.error, judged(input, output).error);
  assert.deepEqual([own.exit, own.unmatched, own.before, own.after], [0, [], before, after]);

  const resampled = await transformed(input, resample({ tolerance: 0.003 }));
  assertNear(compare(input, resampled).world.error, judged(input, resampled).error);
});

test('says where the largest error is, and that 99% of the time is well below it', () => {
  const { world, percentile_99, planted } = compare(
    stepping(),
    stepping((t) => blip(5, 0.02)(t) + (t > 2 ? 0.001 : 0)),
  );
  assertNear(world.error, 0.021);
  assert.deepEqual([world.clip, world.target, world.time], ['step', 'foot', 5]);
  assertNear(percentile_99, 0.001);
  assert.equal(planted.error, 0);
});

test('--tolerance makes it a gate, which --planted tightens for joints at rest', () => {
  const [first, moving, resting] = [
    stepping(),
    stepping(blip(5, 0.002)),
    stepping(blip(0.5, 0.002)),
  ];
  assert.equal(compare(first, moving).exit, 0);
  assert.equal(compare(first, moving, '--tolerance', '2.1mm').exit, 0);
  assert.equal(compare(first, moving, '--tolerance', '1.9mm').exit, 1);
  assert.equal(compare(first, moving, '--tolerance', '3mm', '--joint', 'foot=1mm').exit, 1);
  assert.equal(compare(first, moving, '--tolerance', '1mm', '--joint', 'foot=3mm').exit, 0);

  const slid = compare(first, resting, '--tolerance', '3mm');
  assert.equal(slid.exit, 1);
  assertNear(slid.planted.error, judged(stored(first), stored(resting), 0.003).plantedError);
  assert.equal(compare(first, resting, '--tolerance', '3mm', '--planted', '0.7').exit, 0);
});

test("a loose joint's slide does not hide a tight one's", () => {
  const pair = (slide) => {
    const model = stepping();
    const place = (t) => [0, 0, blip(0.5, 2 * slide)(t)];
    const tail = baked(model.node({ name: 'tail' }), 'translation', frames(31), place);
    const foot = baked(0, 'translation', frames(31), (t) => [0, 0, blip(0.5, slide)(t)]);
    model.clip('stand', [tail, foot]);
    return model;
  };
  const flags = ['--clip', 'stand', '--joint', 'tail=2cm', '--tolerance'];
  assert.equal(compare(pair(0), pair(0.002), ...flags, '3mm').exit, 1);
  assert.equal(compare(pair(0), pair(0.002), ...flags, '9mm').exit, 0);
});

test('a tolerance of 0 allows float rounding, even far from the origin', () => {
  const model = swayingArm();
  model.json.nodes[model.node({ translation: [500, 0, 0] })].children = [0];
  model.json.scenes[0].nodes.shift();
  const { input, output } = trim(model);
  assert.equal(compare(input, output, '--tolerance', '0').exit, 0);
  assert.equal(compare(stepping(), stepping(blip(5, 0.001)), '--tolerance', '0').exit, 1);
});

test('renumbered nodes and clips are matched, with repeated names or none', () => {
  const arm = () => swayingArm({ clips: ['a', 'b'] });
  const twins = () => {
    const model = workshop();
    for (const node of model.json.nodes) node.name = 'Bone';
    return model;
  };
  for (const make of [arm, twins, () => workshop({ named: false })]) {
    const { exit, world, unmatched } = compare(make(), renumbered(make()), '--tolerance', '0');
    assert.deepEqual([exit, world.error, unmatched], [0, 0, []]);
  }
});

test('unnamed nodes are matched by shape and rest pose where a tool removed one above them', () => {
  const figure = (wrapped, sides) => {
    const model = new Model();
    const root = model.node({ rotation: turn([1, 0, 0], 1) });
    const hips = model.node({ parent: wrapped ? model.node({ parent: root }) : root });
    const swing = (node, phase) =>
      baked(node, 'rotation', frames(31), (t) => turn([0, 0, 1], Math.sin(3 * t + phase)));
    const limbs = sides.flatMap((side) => {
      const upper = model.node({
        parent: hips,
        translation: [0, 1, 0],
        rotation: turn([0, 1, 0], side),
      });
      const lower = model.node({ parent: upper, translation: [1, 0, 0] });
      return [swing(upper, side), swing(lower, 2 * side)];
    });
    model.clip('walk', [swing(hips, 0), ...limbs]);
    for (const node of model.json.nodes) delete node.name;
    return model;
  };
  for (const wrapped of [
    [true, false],
    [false, true],
    [false, false],
  ]) {
    const { exit, unmatched } = compare(
      figure(wrapped[0], [1, -1]),
      figure(wrapped[1], [-1, 1]),
      '--tolerance',
      '0.1mm',
    );
    assert.equal(exit, 0, `${wrapped}: ${unmatched}`);
  }
});

test('unnamed still siblings in one place are told apart by how they are turned', () => {
  const hand = (sides) => {
    const model = new Model();
    const palm = model.node({});
    for (const side of sides) {
      const finger = model.node({
        parent: palm,
        translation: [0, 1, 0],
        rotation: turn([0, 0, 1], side),
      });
      model.node({ parent: finger, translation: [0, 1, 0] });
    }
    model.clip('wave', [baked(palm, 'rotation', frames(31), (t) => turn([1, 0, 0], t))]);
    for (const node of model.json.nodes) delete node.name;
    return model;
  };
  assert.equal(compare(hand([1, -1]), hand([-1, 1]), '--tolerance', '0').exit, 0);
});

test('nodes and clips that got names by being split off and added again are matched', () => {
  for (const name of [undefined, 'Bone']) {
    const model = swayingArm();
    for (const node of model.json.nodes) node.name = name;
    delete model.json.animations[0].name;
    const cwd = temporaryFolder({ 'a.glb': model.glb() });
    const split = run(['a.glb', '-o', 'out/', '--split-clips', '--json'], { cwd });
    const [part] = JSON.parse(split.stdout).files[0].clip_files;
    run(['out/a.glb', '-o', 'all.glb', '--add-clips', `out/${part.name}`], { cwd });
    const { exit, unmatched } = compare(join(cwd, 'a.glb'), join(cwd, 'all.glb'), '--tolerance=0');
    assert.deepEqual([exit, unmatched], [0, []]);
  }
});

test('a rest pose that differs counts where no track covers it', () => {
  const moved = workshop();
  moved.json.nodes[0].translation[1] = 0.01;
  assertNear(compare(workshop(), moved).world.error, 0.01);

  const covered = swayingArm();
  covered.json.nodes[1].translation = [5, 5, 5];
  assert.equal(compare(swayingArm(), covered).world.error, 0);
});

test('a matrix equals its translation, rotation and scale', () => {
  const [parts, whole] = [workshop(), workshop()];
  Object.assign(parts.json.nodes[0], { rotation: turn([0, 0, 1], Math.PI / 2), scale: [2, 3, -1] });
  const { name, children } = whole.json.nodes[0];
  const matrix = [0, 2, 0, 0, -3, 0, 0, 0, 0, 0, -1, 0, 1, 0, 0, 1];
  whole.json.nodes[0] = { name, children, matrix };
  assert.equal(compare(parts, whole, '--tolerance', '0').exit, 0);
  assert.equal(compare(whole, parts, '--tolerance', '0').exit, 0);
});

test('a track that only one file has plays against the rest pose', () => {
  const still = stepping();
  still.json.animations[0].channels[0].target.path = 'scale';
  still.json.nodes[0].mesh = undefined;
  assert.ok(compare(stepping(), still).world.error >= 9);
  const { input, output } = trim(swayingArm(), '--constants', 'drop');
  assert.equal(compare(input, output, '--tolerance', '0').exit, 0);
  assert.equal(compare(output, input, '--tolerance', '0').exit, 0);
});

test('what is unmatched is listed, and fails the gate if it is animated', () => {
  const extra = swayingArm();
  extra.node({ name: 'lamp' });
  const harmless = compare(swayingArm(), extra, '--tolerance', '1mm');
  assert.deepEqual(harmless.unmatched, ['node "lamp" is only in the second file']);
  assert.equal(harmless.exit, 0);

  const renamed = swayingArm();
  renamed.json.nodes[3].name = 'hand';
  const nodes = compare(swayingArm(), renamed, '--tolerance', '1mm');
  assert.deepEqual(nodes.unmatched, [
    'animated node "joint3" is only in the first file',
    'animated node "hand" is only in the second file',
  ]);
  assert.deepEqual([nodes.exit, nodes.world.error], [1, 0]);

  const [walks, runs] = ['walk', 'run'].map((name) => swayingArm({ clips: ['idle', name] }));
  const clips = compare(walks, runs, '--tolerance', '1mm');
  assert.deepEqual(clips.unmatched, [
    'clip "walk" is only in the first file',
    'clip "run" is only in the second file',
  ]);
  assert.equal(clips.exit, 1);
  const chosen = compare(walks, runs, '--tolerance', '1mm', '--clip', 'idle');
  assert.deepEqual([chosen.exit, chosen.unmatched, chosen.clips.length], [0, [], 1]);
});

test('a node under another parent is listed', () => {
  const moved = swayingArm();
  moved.json.nodes[1].children.push(3);
  delete moved.json.nodes[2].children;
  const { exit, unmatched } = compare(swayingArm(), moved, '--tolerance', '1m');
  assert.deepEqual([exit, unmatched], [1, ['node "joint3" has another parent in the second file']]);
});

test('pointer channels are held to --curve-tolerance', () => {
  const fading = (gain, property = 'roughnessFactor') => {
    const model = new Model();
    model.add('materials', { pbrMetallicRoughness: {} });
    const pointer = `/materials/0/pbrMetallicRoughness/${property}`;
    model.clip('fade', [baked(undefined, pointer, [0, 1], (t) => [gain * t])]);
    return model;
  };
  const { exit, curve } = compare(fading(0.5), fading(0.51), '--curve-tolerance', '1%');
  assert.deepEqual([exit, curve.time], [1, 1]);
  assertNear(curve.error, 0.01);
  assert.equal(compare(fading(0.5), fading(0.51), '--curve-tolerance', '3%').exit, 0);
  assert.equal(compare(fading(1), fading(1, 'metallicFactor')).unmatched.length, 2);
});

test('--rig and --shell widen what is measured', () => {
  const bare = (angle) => {
    const model = new Model();
    model.node({ name: 'foot' });
    model.clip('turn', [baked(0, 'rotation', [0, 1], (t) => turn([0, 0, 1], angle * t))]);
    return model;
  };
  const errorWith = (...flags) => compare(bare(0), bare(0.01), ...flags).world.error;
  assertNear(errorWith(), judged(stored(bare(0)), stored(bare(0.01))).error);
  assertNear(errorWith('--shell', '2m'), 0.02);
  assertNear(errorWith('--rig', stored(stepping())), 0.003);
});

test("glTF-Transform's flattened and quantized scenes move as before", withFunctions, async () => {
  const { flatten, quantize } = await import('@gltf-transform/functions');
  const input = stored(workshop());
  const output = await transformed(input, flatten(), quantize());
  assert.equal(compare(input, output, '--tolerance', '0.1mm').exit, 0);
});

test("gltfpack's outputs are matched, down to the morph weights of meshes that it moves", () => {
  for (const named of [true, false]) {
    const input = stored(workshop({ named }));
    const packed = (...flags) => {
      const output = join(temporaryFolder(), 'packed.glb');
      execFileSync('gltfpack', ['-i', input, '-o', output, ...flags]);
      return compare(input, output, '--tolerance', '1cm', '--planted', '1');
    };
    for (const flags of [[], ['-kn'], ['-cc'], ['-noq']]) {
      const { exit, world, unmatched } = packed(...flags);
      assert.equal(exit, 0, `${flags}: ${world.error}, ${unmatched}`);
      assert.ok(world.error > 0);
    }
    assert.equal(packed('-af', '2').exit, 1);
  }
});
