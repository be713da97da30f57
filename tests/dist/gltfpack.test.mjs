// The step through gltfpack, in the npm module and in `npx keytrim`.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { figure } from '../../examples/figure/figure.mjs';
import { clipsOf, open } from '../support/judge.mjs';
import { baked, Model, swayingArm } from '../support/model.mjs';
import { succeed, temporaryFolder, writeFiles } from '../support/program.mjs';
import { creature } from '../support/synthetic.mjs';
import { exec, installNpm } from './packages.mjs';
import { recordedClip } from './samples.mjs';

const project = installNpm({ gltfpack: 'gltfpack' });
writeFiles(project, { 'module.js': "export * from 'keytrim';" });
const { trim } = await import(pathToFileURL(join(project, 'module.js')));
const keytrim = (cwd, line, status = 0, from = project) =>
  exec([join(from, 'node_modules/.bin/keytrim'), ...line.split(' ')], { cwd, status });

const FIGURE = figure().glb();
const namesOf = (file) =>
  open(file)
    .json.nodes.flatMap(({ name }) => name ?? [])
    .sort();
const isCompressed = (file) => open(file).json.extensionsUsed.includes('KHR_mesh_quantization');

function assertWithin(source, shipped, tolerance) {
  const cwd = temporaryFolder({ 'a.glb': source, 'b.glb': shipped });
  succeed(['compare', 'a.glb', 'b.glb', '--tolerance', tolerance], { cwd });
}

for (const [name, source] of Object.entries({ figure: FIGURE, face: creature({ morphs: 5 }) })) {
  for (const options of [
    { tolerance: '0.1%', for: 'three' },
    { tolerance: '0.1%', pack: true },
    // Less than gltfpack's own rounding of rotations.
    { tolerance: '0.003%' },
  ]) {
    test(`the ${name} keeps names, channels and its bound with ${JSON.stringify(options)}`, async () => {
      const { data, summary } = await trim(source, { ...options, gltfpack: true });
      assert.ok(isCompressed(data));
      assert.deepEqual(namesOf(data), namesOf(source));
      assert.equal(summary.after.tracks, summary.before.tracks);
      assert.equal(summary.before.file_bytes, source.length);
      assertWithin(source, data, options.tolerance);
    });
  }
}

test('keys stay at times of the source', async () => {
  const timesOf = (file) => clipsOf(file)[0].tracks.flatMap(({ times }) => [...times]);
  const source = swayingArm().glb();
  const known = new Set(timesOf(source));
  const { data } = await trim(source, { gltfpack: true });
  assert.deepEqual(
    timesOf(data).filter((time) => !known.has(time)),
    [],
  );
});

test('a list of flags takes the place of -cc, but none may touch the animation', async () => {
  const { data } = await trim(FIGURE, { gltfpack: ['-noq'] });
  assert.equal(open(data).json.extensionsUsed, undefined);
  for (const [gltfpack, message] of [
    [['-cc', '-af', '10'], /-af/],
    [['-nonsense'], /gltfpack failed: .*-nonsense/],
    ['-cc', /a list/],
  ]) {
    await assert.rejects(trim(FIGURE, { gltfpack }), { code: 'ARGUMENT', message });
  }
});

test('a buffer is found by any spelling of its URI', async () => {
  const arm = swayingArm();
  for (const [uri, path] of [
    ['./arm.bin', './arm.bin'],
    ['../data/arm.bin#1', '../data/arm.bin'],
    ['take#1.bin', 'take#1.bin'],
  ]) {
    const options = { gltfpack: true, buffers: { [path]: arm.binary() } };
    const { data, buffers } = await trim(Buffer.from(arm.gltf(uri)), options);
    assert.ok(isCompressed(data));
    assert.deepEqual(Object.keys(buffers), [path]);
  }
});

test('a small part of a large scene keeps its shape', async () => {
  const model = swayingArm();
  for (const size of [0.001, 1000]) {
    model.node({
      name: `${size}`,
      mesh: model.mesh({ positions: [0, 0, 0, size, 0, 0, 0, size, size] }),
    });
  }
  const positionTypes = async (gltfpack) => {
    const { json } = open((await trim(model.glb(), { gltfpack })).data);
    return new Set(
      json.meshes.map(
        ({ primitives }) => json.accessors[primitives[0].attributes.POSITION].componentType,
      ),
    );
  };
  assert.deepEqual(await positionTypes(['-cc']), new Set([5123]));
  assert.deepEqual(await positionTypes(true), new Set([5126]));
});

test("a split model's morph targets stay where its clip files look for them", async () => {
  const face = new Model();
  const shape = { positions: [0, 0, 0, 1, 0, 0, 0, 1, 1], morphs: [[0, 0, 1, 0, 0, 0, 0, 0, 0]] };
  const node = face.node({ name: 'Face', mesh: face.mesh(shape) });
  face.clip('smile', [baked(node, 'weights', [0, 1], (time) => [time])]);
  const { data, clipFiles } = await trim(face.glb(), { splitClips: true });
  const [model, clip] = [(await trim(data, { gltfpack: true })).data, clipFiles[0].data];
  const meshNames = (file) =>
    open(file)
      .json.nodes.filter((node) => 'mesh' in node)
      .map(({ name }) => name);
  assert.deepEqual([model, clip].map(meshNames), [['Face'], ['Face']]);
});

test('what gltfpack would drop is refused', async () => {
  const avatar = swayingArm();
  avatar.json.extensionsUsed = ['VRMC_springBone'];
  avatar.json.extensions = { VRMC_springBone: { specVersion: '1.0' } };
  const message = /gltfpack would drop VRMC_springBone/;
  await assert.rejects(trim(avatar.glb(), { gltfpack: true }), { code: 'UNSUPPORTED', message });
  const cwd = temporaryFolder({ 'models/avatar.glb': avatar.glb() });
  assert.match(keytrim(cwd, 'models -o out --gltfpack', 2).stderr, message);
});

test('the command line writes what the module does, for a folder of every kind of file', async () => {
  const [model, still] = [figure(), figure()];
  delete still.json.animations;
  model.json.images = [{ uri: 'skin.png' }];
  model.json.textures = [{ source: 0 }];
  model.json.materials[0].pbrMetallicRoughness.baseColorTexture = { index: 0 };
  const cwd = temporaryFolder({
    'in/figure.glb': FIGURE,
    'in/still.glb': still.glb(),
    'in/apart.gltf': model.gltf('the%20data.bin?v=2'),
    'in/the data.bin': model.binary(),
    'in/skin.png': 'not read',
    'in/take.anim': recordedClip(),
  });
  keytrim(cwd, 'in -o out --gltfpack --tolerance 1mm');
  const out = (name) => readFileSync(join(cwd, 'out', name));
  assert.ok(
    out('figure.glb').equals((await trim(FIGURE, { gltfpack: true, tolerance: '1mm' })).data),
  );
  assert.ok(isCompressed(out('still.glb')) && isCompressed(out('apart.gltf')));
  assert.equal(open(out('apart.gltf')).json.images[0].uri, '../in/skin.png');
  assert.ok(existsSync(join(cwd, 'out/take.anim')));
  succeed(['compare', 'in/apart.gltf', 'out/apart.gltf', '--tolerance', '1mm'], { cwd });

  keytrim(cwd, 'in/apart.gltf -o in/beside.gltf --gltfpack');
  assert.ok(readFileSync(join(cwd, 'in/the data.bin')).equals(model.binary()));
});

test('gltfpack gets no file that is not evidently a buffer', () => {
  const model = figure();
  const cwd = temporaryFolder({
    'up/a.gltf': model.gltf('../notes.txt'),
    'notes.txt': model.binary(),
  });
  assert.match(keytrim(cwd, 'up/a.gltf -o b.gltf --gltfpack', 2).stderr, /notes\.txt/);
  assert.ok(!existsSync(join(cwd, 'b.gltf')));
});

test('a missing or old gltfpack is named, with the way to get it', () => {
  const bare = installNpm();
  writeFiles(bare, { 'a.glb': FIGURE });
  const said = () => keytrim(bare, 'a.glb -o b.glb --gltfpack', 2, bare).stderr;
  assert.match(said(), /gltfpack is not installed: .*npm install/);
  writeFiles(bare, {
    'node_modules/gltfpack/package.json': '{ "version": "0.18.0" }',
    'node_modules/gltfpack/index.js': '',
  });
  assert.match(said(), /gltfpack 0\.18\.0 is older than 1\.0: .*npm install/);
});
