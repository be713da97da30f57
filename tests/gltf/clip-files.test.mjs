// --split-clips and --add-clips.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import BABYLON from 'babylonjs';
import LOADERS from 'babylonjs-loaders';
import validator from 'gltf-validator';
import { AnimationMixer, Vector3 } from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { figure } from '../../examples/figure/figure.mjs';
import { forBabylon, forThree } from '../players/loaders.mjs';
import { clipsOf, open } from '../support/judge.mjs';
import { baked, FLOAT, frames, Model, turn } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { along, straight, TRIANGLE, triangle } from './support.mjs';

BABYLON.Logger.LogLevels = BABYLON.Logger.ErrorLogLevel;
LOADERS.GLTF2.registerGLTFExtension('KEYTRIM_animation', true, forBabylon);

const TIME = 0.5;
const bend = (node, speed = 1) =>
  baked(node, 'rotation', frames(31), (t) => turn([0, 0, 1], speed * t * t));

/** Splits hero.glb into out/. Returns the folder, the files by name, and what was `said`. */
function split(model, flags = []) {
  const cwd = temporaryFolder({ 'hero.glb': model.glb() });
  const { stdout, stderr } = succeed(['hero.glb', '-o', 'out/', '--split-clips', ...flags], {
    cwd,
  });
  const names = readdirSync(join(cwd, 'out'));
  const files = new Map(names.map((name) => [name, readFileSync(join(cwd, 'out', name))]));
  return { cwd, files, said: stdout + stderr };
}

/** Adds the clips of `others`, by file name. Returns the process's result, and the output. */
function add(model, others) {
  const files = Object.entries(others).map(([name, other]) => [name, other.glb()]);
  const cwd = temporaryFolder({ 'hero.glb': model.glb(), ...Object.fromEntries(files) });
  const flags = files.flatMap(([name]) => ['--add-clips', name]);
  const result = run(['hero.glb', '-o', 'all.glb', ...flags], { cwd });
  return { ...result, cwd, bytes: result.status ? undefined : readFileSync(join(cwd, 'all.glb')) };
}

/** Animated nodes with repeated, missing and clashing names, and morphs on one and two parts. */
function awkward() {
  const model = new Model();
  const morphs = [along(1, 2, 3), along(0, 0, 5)];
  const drawn = (name, parent, mesh = model.mesh({ positions: TRIANGLE, indices: [0, 1, 2] })) =>
    model.node({ name, parent, mesh, translation: [0, 1, 0] });
  const morphed = () => model.mesh({ positions: TRIANGLE, indices: [0, 1, 2], morphs });
  model.json.scenes[0].name = 'Scene';
  const root = drawn('Scene', drawn('Arm'));
  const moving = [root, drawn('Arm', root), drawn('A.rm', root), drawn(undefined, root)];
  const faces = [drawn('Face', root, morphed()), drawn(undefined, root, morphed())];
  faces.push(drawn('Head', root, morphed()));
  const mesh = model.json.meshes.at(-1);
  Object.assign(mesh, { name: 'Head', primitives: [mesh.primitives[0], mesh.primitives[0]] });
  model.clip('Act', [
    ...moving.map((node, i) => bend(node, 1 + i)),
    ...faces.map((node, i) => baked(node, 'weights', frames(31), (t) => [t / (1 + i), t * t])),
  ]);
  return model;
}

async function poseInThree(model, clips) {
  const loader = new GLTFLoader().register(forThree);
  const load = (bytes) => loader.parseAsync(new Uint8Array(bytes).buffer, '');
  const { scene, animations } = await load(model);
  const mixer = new AnimationMixer(scene);
  mixer.clipAction((clips ? (await load(clips)).animations : animations)[0]).play();
  mixer.setTime(TIME);
  scene.updateMatrixWorld(true);
  const places = [];
  scene.traverse((mesh) => {
    for (let i = 0; mesh.isMesh && i < mesh.geometry.attributes.position.count; i++)
      places.push(...mesh.getVertexPosition(i, new Vector3()).applyMatrix4(mesh.matrixWorld));
  });
  return places;
}

/** Binds the clip as docs/gltf.md says. */
async function poseInBabylon(model, clips) {
  const engine = new BABYLON.NullEngine();
  const scene = new BABYLON.Scene(engine);
  const gltf = { animationStartMode: 0, skipMaterials: true };
  const options = { pluginExtension: '.glb', pluginOptions: { gltf } };
  await BABYLON.AppendSceneAsync(new Uint8Array(model), scene, options);
  let [group] = scene.animationGroups;
  if (clips) {
    const file = await BABYLON.LoadAssetContainerAsync(new Uint8Array(clips), scene, options);
    const twins = new Map();
    for (const { name, morphTargetManager: own } of file.meshes)
      for (let i = 0; i < own?.numTargets; i++)
        twins.set(own.getTarget(i), scene.getMeshByName(name).morphTargetManager.getTarget(i));
    group = file.animationGroups[0].clone(
      'Act',
      (t) => twins.get(t) ?? scene.getNodeByName(t.name),
    );
  }
  group
    .start()
    .pause()
    .goToFrame(TIME * 60);
  const places = scene.meshes.flatMap((mesh) => [
    ...mesh.computeWorldMatrix(true).asArray(),
    ...(mesh.getPositionData(true, true) ?? []),
  ]);
  engine.dispose();
  return places;
}

for (const [player, pose] of Object.entries({
  'three.js': poseInThree,
  'Babylon.js': poseInBabylon,
}))
  for (const flags of [[], ['--pack']])
    test(`a clip file binds in ${player}, whatever the names ${flags}`, async () => {
      for (const model of [awkward(), figure()]) {
        const { files } = split(model, flags);
        const name = `hero.${model.json.animations[0].name}.glb`;
        assert.equal(files.get(name).includes('KEYTRIM_animation'), flags.length > 0);
        const wanted = await pose(model.glb());
        const shown = await pose(files.get('hero.glb'), files.get(name));
        assert.equal(shown.length, wanted.length);
        shown.forEach((x, i) => assert(Math.abs(x - wanted[i]) < 1e-4, `${x} is not ${wanted[i]}`));
      }
    });

test('a clip file is valid, and has only its nodes and those above them', async () => {
  const model = new Model();
  const joints = model.chain(4);
  model.skinned(joints);
  model.clip('Bend', [bend(joints[1])]);
  const { files, said } = split(model);
  const { nodes, meshes, skins, materials, images } = open(files.get('hero.Bend.glb')).json;
  assert.deepEqual(
    nodes.map(({ name }) => name),
    ['joint0', 'joint1'],
  );
  assert.equal(meshes ?? skins ?? materials ?? images, undefined);
  assert.deepEqual(open(files.get('hero.glb')).json.nodes, open(model.glb()).json.nodes);
  assert.equal(open(files.get('hero.glb')).json.animations, undefined);
  assert.doesNotMatch(said, /renamed/);
  for (const bytes of [...files.values(), ...split(awkward()).files.values()])
    assert.equal((await validator.validateBytes(new Uint8Array(bytes))).issues.numErrors, 0);
});

test('file names are safe and distinct, whatever the clips are called', () => {
  const model = triangle();
  const names = [
    '../up',
    'Walk',
    'walk',
    'Walk',
    'a:b|c\n',
    undefined,
    '歩く',
    'É',
    'é',
    'x'.repeat(300),
  ];
  for (const name of names) model.clip(name, [straight(0)]);
  const parts = [
    '___up',
    'Walk',
    'walk.2',
    'Walk.3',
    'a_b_c_',
    '_5',
    '歩く',
    'É',
    'é.2',
    'x'.repeat(64),
  ];
  assert.deepEqual(
    [...split(model).files.keys()].map((name) => name.normalize()).sort(),
    ['hero.glb', ...parts.map((part) => `hero.${part}.glb`)].sort(),
  );
});

test('a pointer to a node moves with it, and a clip that animates a material stays', () => {
  const model = triangle();
  model.add('materials', {});
  const node = model.node({ name: 'second' });
  model.clip('Move', [{ ...straight(undefined, `/nodes/${node}/translation`), type: 'VEC3' }]);
  model.clip('Glow', [{ ...straight(undefined, '/materials/0/emissiveFactor'), type: 'VEC3' }]);
  const { files, said } = split(model);
  const { animations, extensionsUsed } = open(files.get('hero.Move.glb')).json;
  const { pointer } = animations[0].channels[0].target.extensions.KHR_animation_pointer;
  assert.deepEqual([pointer, extensionsUsed], ['/nodes/0/translation', ['KHR_animation_pointer']]);
  assert.deepEqual(
    clipsOf(files.get('hero.glb')).map(({ name }) => name),
    ['Glow'],
  );
  assert.match(said, /"Glow" stays in the model/);
});

test('a model that is split and added again is within its tolerance', () => {
  for (const flags of [[], ['--for', 'three'], ['--pack']]) {
    const { cwd, files } = split(figure(), ['--tolerance', '0.1%', ...flags]);
    files.delete('hero.glb');
    const added = [...files.keys()].flatMap((name) => ['--add-clips', `out/${name}`]);
    succeed(['out/hero.glb', '-o', 'all.glb', ...added, '--tolerance', '0.1%', ...flags], { cwd });
    succeed(['compare', 'hero.glb', 'all.glb', '--tolerance', '0.1%'], { cwd });
  }
});

/** A character as Mixamo gives it, with one clip, after `change` has had the model. */
function download({ name = 'mixamo.com', speed = 1, skinned = true, change } = {}) {
  const model = new Model();
  if (speed > 1) model.node({ name: 'shifts every index' });
  const joints = model.chain(4, { parent: model.node({ name: `Armature${speed}` }) });
  if (skinned) model.skinned(joints);
  model.clip(name ?? undefined, [bend(joints[1], speed), bend(joints[2], speed)]);
  change?.(
    joints.map((joint) => model.json.nodes[joint]),
    model,
    joints,
  );
  return model;
}

test('added clips move the nodes of the same name, and take their files’ names if need be', () => {
  const others = {
    'walk.glb': download({ speed: 2 }),
    'in/run.glb': download({ speed: 3, name: null, skinned: false }),
    'other.glb': download({ speed: 1.5, name: 'Jump' }),
    'again/walk.glb': download({ speed: 2.5 }),
  };
  const { bytes, stderr } = add(download(), others);
  assert(bytes, stderr);
  const clips = clipsOf(bytes);
  assert.deepEqual(
    clips.map(({ name }) => name),
    ['mixamo.com', 'walk', 'run', 'Jump', 'walk-2'],
  );
  Object.values(others).forEach((other, i) => {
    const keys = ({ tracks }) => tracks.map(({ values }) => [...values.slice(-4)]);
    assert.deepEqual(
      clips[1 + i].tracks.map(({ node }) => node),
      [2, 3],
    );
    assert.deepEqual(keys(clips[1 + i]), keys(clipsOf(other.glb())[0]));
  });
});

test('repeated and missing names are matched by their place', () => {
  const { bytes, stderr } = add(awkward(), { 'twin.glb': awkward() });
  assert(bytes, stderr);
  const [own, added] = clipsOf(bytes);
  assert.deepEqual(added.tracks, own.tracks);
});

test('a model with no buffer takes clips', () => {
  const model = new Model();
  model.chain(4, { parent: model.node() });
  assert.equal(clipsOf(add(model, { 'a.glb': download() }).bytes).length, 1);
});

test('a file saved in another pose is taken, if its skin was bound alike', () => {
  const change = (nodes) => (nodes[1].rotation = turn([0, 0, 1], 1));
  assert.equal(add(download(), { 'a.glb': download({ change }) }).status, 0);
});

test('a skeleton on which the clip would play wrongly is refused, and the joint named', () => {
  const turned = turn([0, 1, 0], 1);
  const rebound = (nodes, model, joints) => {
    nodes[2].translation = [0, 0.3, 0];
    model.json.skins[0].inverseBindMatrices =
      model.json.skins[model.skin(joints)].inverseBindMatrices;
  };
  const reparented = (nodes, model, joints) => {
    delete nodes[1].children;
    nodes[0].children.push(joints[2]);
    nodes[2].translation = [0, 0.5, 0];
  };
  const longer = (nodes, model, joints) => {
    rebound(nodes, model, joints);
    nodes[2].translation = [0, 0.25, 0];
  };
  for (const [options, pattern] of [
    [{ change: (nodes) => (nodes[2].name = 'elbow') }, /"elbow" is not in the model/],
    [{ change: reparented }, /"joint2" has another parent/],
    [
      { change: (_, { json }) => (json.nodes[0].scale = [100, 100, 100]) },
      /"joint1" has other units/,
    ],
    [{ change: (nodes) => (nodes[0].rotation = turned) }, /"joint1" has another rest pose/],
    [{ change: (nodes) => (nodes[3].rotation = turned) }, /"joint3" has another rest pose/],
    [{ change: longer }, /"joint2" has another rest pose/],
    [
      { change: (nodes) => (nodes[2].rotation = turned), skinned: false },
      /"joint2" has another rest/,
    ],
    [{ change: (_, { json }) => delete json.animations }, /no clip/],
  ]) {
    const { status, stderr, cwd } = add(download(), { 'walk.glb': download(options) });
    assert.equal(status, 2, `${pattern}`);
    assert.match(stderr, /walk\.glb/);
    assert.match(stderr, pattern);
    assert(!readdirSync(cwd).includes('all.glb'));
  }
});

test('a path that only looks like a pointer keeps its clip in the model', () => {
  const model = triangle(straight(0));
  model.json.animations[0].channels[0].target = { path: '/nodes/0/translation' };
  assert.match(split(model).said, /"clip" stays in the model/);
});

test('an added pointer to one axis follows its node, and keeps its extras', () => {
  const change = (_, model, joints) => {
    model.clip('Slide', [
      { path: `/nodes/${joints[3]}/translation/1`, times: [0, 1], values: [0.25, 1] },
    ]);
    const { target } = model.json.animations[1].channels[0];
    target.extras = 'target';
    target.extensions.KHR_animation_pointer.extras = 'pointer';
  };
  const { json } = open(add(download(), { 'a.glb': download({ speed: 2, change }) }).bytes);
  const node = json.nodes.findIndex(({ name }) => name === 'joint3');
  const pointer = { pointer: `/nodes/${node}/translation/1`, extras: 'pointer' };
  assert.deepEqual(json.animations[2].channels[0].target, {
    path: 'pointer',
    extensions: { KHR_animation_pointer: pointer },
    extras: 'target',
  });
  assert.deepEqual(json.extensionsUsed, ['KHR_animation_pointer']);
});

test('added clips share the values that they shared in their own file, and no others', () => {
  const change = (_, { json }) => (json.animations[0].samplers[1] = json.animations[0].samplers[0]);
  const other = download({ change });
  const { json } = open(add(download(), { 'a.glb': other, 'b.glb': other }).bytes);
  const outputs = json.animations.map(({ samplers }) => samplers.map(({ output }) => output));
  assert.deepEqual(
    outputs.map((own) => new Set(own).size),
    [2, 1, 1],
  );
  assert.equal(new Set(outputs.flat()).size, 4);
});

test('odd and keyless tracks move as they are, and a warning names their file', () => {
  const change = (_, model, joints) => {
    const empty = (type) => model.add('accessors', { componentType: FLOAT, type, count: 0 });
    model.clip('Odd', [
      { node: joints[3], path: 'scale', times: empty('SCALAR'), values: empty('VEC3') },
      { node: joints[3], path: 'translation', times: [0, 2, 1], values: along(1, 2, 3) },
    ]);
  };
  const shapeOf = (bytes) => {
    const asset = open(bytes);
    const { channels, samplers } = asset.json.animations.at(-1);
    return channels.map(({ sampler }) => {
      const { input, output } = samplers[sampler];
      return [input, output].map((i) => asset.json.accessors[i].count && [...asset.accessor(i)]);
    });
  };
  const other = download({ change });
  const { bytes, stderr } = add(download(), { 'a.glb': other });
  assert.match(stderr, /a\.glb: animations\[1\]\.samplers\[1\]: left as it is/);
  assert.deepEqual(shapeOf(bytes), shapeOf(other.glb()));
  for (const flags of [[], ['--meshopt']])
    assert.deepEqual(shapeOf(split(other, flags).files.get('hero.Odd.glb')), shapeOf(other.glb()));
});
