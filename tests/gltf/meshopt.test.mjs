// Compressed input and output. The judge decodes with the reference library.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { MeshoptEncoder } from 'meshoptimizer';
import { meshoptOf } from '../judge/gltf/asset.mjs';
import { open } from '../support/judge.mjs';
import { baked, frames, Model, SHORT, swayingArm, turn, UNSIGNED_BYTE } from '../support/model.mjs';
import { temporaryFolder } from '../support/program.mjs';
import {
  compressed,
  FEWEST_KEYS,
  poolViews,
  straight,
  TRIANGLE,
  triangle,
  trim,
} from './support.mjs';

const EXT = 'EXT_meshopt_compression';
const KHR = 'KHR_meshopt_compression';

/** The compression of the view that holds a sampler's input or output. */
function packingOf(json, sampler, role = 'output') {
  const accessor = json.accessors[json.animations[0].samplers[sampler][role]];
  return meshoptOf(json.bufferViews[accessor.bufferView]);
}

/** Rotations and translations that move and then rest, filtered as gltfpack does it. */
function filtered(options) {
  const times = frames(600);
  const phase = (t) => Math.sin(Math.min(t, 10));
  const rotation = baked(0, 'rotation', times, (t) => turn([1, 2, 3], phase(t)));
  const translation = baked(0, 'translation', times, (t) => [phase(t), 1, -phase(t) / 3]);
  const floats = ({ values }) => Float32Array.from(values.flat());
  const views = [
    { view: 1, stride: 4 },
    {
      view: 2,
      stride: 8,
      filter: 'QUATERNION',
      elements: MeshoptEncoder.encodeFilterQuat(floats(rotation), 600, 8, 16),
    },
    {
      view: 3,
      stride: 12,
      filter: 'EXPONENTIAL',
      elements: MeshoptEncoder.encodeFilterExp(floats(translation), 600, 12, 16),
    },
  ];
  return compressed(triangle({ ...rotation, componentType: SHORT }, translation), views, options);
}

test('without a tolerance, --meshopt keeps floats and their bits', async () => {
  const model = swayingArm({ keys: 301 });
  const [plain, packed] = [await trim(model), await trim(model, { flags: ['--meshopt'] })];
  assert.deepEqual(packed.json.extensionsUsed, [EXT]);
  assert.deepEqual(packed.json.extensionsRequired, [EXT]);
  assert.deepEqual(packed.json.buffers[1].extensions, { [EXT]: { fallback: true } });
  assert.equal(packingOf(packed.json, 1).filter, undefined);
  assert.deepEqual(packed.tracks[1], plain.tracks[1]);
  assert.ok(packed.after.bytes < plain.after.bytes && packed.after.gzip < plain.after.gzip);
});

test('with a tolerance, --meshopt filters rotations and leaves the mesh alone', async () => {
  const { json } = await trim(swayingArm({ keys: 901 }), {
    tolerance: 0.0001,
    flags: ['--meshopt'],
  });
  const { filter, byteStride } = packingOf(json, 1);
  assert.deepEqual([filter, byteStride], ['QUATERNION', 8]);
  assert.equal(packingOf(json, 1, 'input')?.filter, undefined);
  assert.equal(meshoptOf(json.bufferViews[json.accessors[0].bufferView]), undefined);
});

test('a few keys stay plain, need no extension, and keytrim says so', async () => {
  const { json, after, said } = await trim(triangle(straight(0)), { flags: ['--meshopt'] });
  assert.equal(after.keys, 2);
  assert.equal(json.extensionsUsed, undefined);
  assert.match(said, /not compressed/);
});

test('morph weights are coded in whole keys', async () => {
  const model = new Model();
  model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs: Array(7).fill(TRIANGLE) }) });
  const weights = (t) => Array.from({ length: 7 }, (_, i) => Math.sin(t / 3 + i) ** 2 * (i / 7));
  model.clip('talk', [
    { ...baked(0, 'weights', frames(1001), weights), componentType: UNSIGNED_BYTE },
  ]);
  const { json } = await trim(model, { flags: ['--meshopt'] });
  assert.equal(packingOf(json, 0).byteStride, 28);
});

for (const name of [EXT, KHR]) {
  test(`${name} input stays compressed, and its kept keys exact`, async () => {
    const { json, tracks, input, after } = await trim(filtered({ name }), { flags: FEWEST_KEYS });
    assert.ok(after.keys < 700, `${after.keys} keys`);
    assert.deepEqual([json.extensionsUsed, json.buffers.length], [[name], 2]);
    assert.deepEqual(
      [0, 1].map((i) => packingOf(json, i).filter),
      ['QUATERNION', 'EXPONENTIAL'],
    );
    const before = open(input);
    tracks.forEach(({ times, values, width }, i) => {
      const original = before.accessor(2 + i);
      const kept = times.flatMap((t) => [
        ...original.subarray(Math.round(t * 30) * width).subarray(0, width),
      ]);
      assert.deepEqual(values, kept);
    });
  });
}

/** The codec version of each compressed view. */
function versionsOf(file) {
  const { json, chunk } = open(file);
  return json.bufferViews
    .flatMap(({ extensions = {} }) => Object.values(extensions))
    .map(({ byteOffset = 0 }) => chunk[byteOffset] & 15);
}

test('codec version 1 is trimmed, and stays in that version', async () => {
  const { output, after } = await trim(filtered({ name: KHR, version: 1 }), { flags: FEWEST_KEYS });
  assert.ok(after.keys < 700, `${after.keys} keys`);
  assert.deepEqual(new Set(versionsOf(output)), new Set([1]));
});

for (const [what, source] of Object.entries({
  plain: () => swayingArm({ keys: 600 }),
  EXT: () => filtered(),
})) {
  test(`--meshopt-version 1 makes ${what} input smaller after gzip than version 0 does`, async () => {
    const [older, newer] = await Promise.all(
      [['--meshopt'], ['--meshopt-version', '1']].map((flags) =>
        trim(source(), { tolerance: 0.0001, flags }),
      ),
    );
    assert.deepEqual(new Set(versionsOf(older.output)), new Set([0]));
    assert.deepEqual(new Set(versionsOf(newer.output)), new Set([1]));
    assert.ok(newer.json.extensionsRequired.includes(KHR));
    assert.ok(newer.after.gzip < older.after.gzip, `${newer.after.gzip}, ${older.after.gzip}`);
  });
}

test('old keys leave a compressed view that holds the mesh too', async () => {
  const model = triangle(straight(0));
  poolViews(model);
  const { output, after } = await trim(compressed(model, [{ view: 0, stride: 4 }]));
  assert.equal(after.keys, 2);
  assert.ok(
    open(output)
      .view(0)
      .subarray(36)
      .every((byte) => byte === 0),
  );
});

test('a real fallback is filled, and the extension stays optional', async () => {
  const asset = open(filtered());
  const { json } = asset;
  const fallback = Buffer.concat([1, 2, 3].map((view) => asset.view(view)));
  delete json.extensionsRequired;
  Object.assign(json.buffers[0], { uri: 'packed.bin' });
  Object.assign(json.buffers[1], { uri: 'fallback.bin' });
  const folder = temporaryFolder({
    'in.gltf': JSON.stringify(json),
    'packed.bin': asset.chunk,
    'fallback.bin': fallback,
  });
  const result = await trim(join(folder, 'in.gltf'), { flags: FEWEST_KEYS });
  assert.ok(result.after.keys < 700);
  assert.equal(result.json.extensionsRequired, undefined);

  const plain = open(result.output);
  for (const view of plain.json.bufferViews) delete view.extensions;
  result.json.animations[0].samplers.forEach(({ output }, i) => {
    const gaps = plain.accessor(output).map((x, at) => Math.abs(x - result.tracks[i].values[at]));
    assert.ok(Math.max(...gaps) < 1.5 / 32767);
  });
});
