// Every form in which glTF stores animation, and the geometry that it moves.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import draco3d from 'draco3dgltf';
import {
  baked,
  BYTE,
  FLOAT,
  frames,
  Model,
  SHORT,
  turn,
  UNSIGNED_BYTE,
  UNSIGNED_SHORT,
} from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { along, FEWEST_KEYS, straight, TRIANGLE, triangle, trim } from './support.mjs';

const FAR_TRIANGLE = TRIANGLE.map((x) => 100 * x);

for (const componentType of [BYTE, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT]) {
  test(`normalized rotations and weights of type ${componentType} keep it`, async () => {
    const model = new Model();
    model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs: Array(3).fill(TRIANGLE) }) });
    const times = frames(41);
    model.clip('clip', [
      { ...baked(0, 'weights', times, (t, key) => [key === 20 ? 1 : 0, 0.5, 0]), componentType },
      {
        ...baked(0, 'rotation', times, (t, key) => turn([0, 1, 0], key === 20 ? 1 : 0)),
        componentType,
      },
      straight(0),
    ]);
    assert.equal((await trim(model, { flags: FEWEST_KEYS })).after.keys, 5 + 5 + 2);
  });
}

/** Values that are zero but for the key in the middle. */
function sparseValues(model, count, base) {
  const indices = {
    bufferView: model.view(Uint16Array.of(count >> 1)),
    componentType: UNSIGNED_SHORT,
  };
  const sparse = {
    count: 1,
    indices,
    values: { bufferView: model.view(Float32Array.of(1, 2, 3)) },
  };
  if (base) return model.accessor(Array(count).fill([0, 0, 0]), 'VEC3', { sparse });
  return model.add('accessors', { componentType: FLOAT, type: 'VEC3', count, sparse });
}

for (const base of [true, false]) {
  test(`a sparse output ${base ? 'over a view' : 'over zeros'} is trimmed`, async () => {
    const model = triangle();
    model.clip('clip', [{ ...straight(0), values: sparseValues(model, 60, base) }]);
    const { after, json } = await trim(model);
    assert.equal(after.keys, 5);
    assert.equal(json.bufferViews.length, 2);
  });
}

test('a sparse output that keeps its keys stays sparse', async () => {
  const model = triangle();
  const bump = { node: 0, path: 'translation', times: [0, 1, 2], values: sparseValues(model, 3) };
  model.clip('clip', [straight(0, 'scale'), bump]);
  const { json, after } = await trim(model);
  assert.equal(after.keys, 5);
  assert.ok(json.accessors[json.animations[0].samplers[1].output].sparse);
});

test('times and values interleaved in one view are read', async () => {
  const model = triangle();
  const rows = frames(60, 32).flatMap((t) => [t, 2 * t, 0, 0]);
  const shape = {
    bufferView: model.view(Float32Array.from(rows), { byteStride: 16 }),
    componentType: FLOAT,
    count: 60,
  };
  const times = model.add('accessors', { ...shape, type: 'SCALAR', min: [0], max: [59 / 32] });
  const values = model.add('accessors', { ...shape, type: 'VEC3', byteOffset: 4 });
  model.clip('clip', [{ node: 0, path: 'translation', times, values }]);
  assert.deepEqual((await trim(model)).tracks[0].values, [0, 0, 0, 59 / 16, 0, 0]);
});

test('floats at an odd address are read', async () => {
  const model = triangle(straight(0));
  const shifted = Buffer.concat([Buffer.alloc(1), model.binary()]);
  const json = JSON.parse(model.gltf('data.bin'));
  json.buffers[0].byteLength++;
  for (const view of json.bufferViews) view.byteOffset++;
  const folder = temporaryFolder({ 'in.gltf': JSON.stringify(json), 'data.bin': shifted });
  assert.equal((await trim(join(folder, 'in.gltf'))).after.keys, 2);
});

test('pointer channels of any type are trimmed', async () => {
  const model = triangle();
  model.add('materials', { pbrMetallicRoughness: {} });
  model.use('KHR_node_visibility');
  model.json.nodes[0].extensions = { KHR_node_visibility: { visible: true } };
  const times = frames(60, 32);
  const colour = baked(
    undefined,
    '/materials/0/pbrMetallicRoughness/baseColorFactor',
    times,
    (t) => [t / 2, 0, 1, 1],
  );
  const flags = model.accessor(
    times.map((t) => Number(t < 1)),
    'SCALAR',
    { componentType: UNSIGNED_BYTE },
  );
  const visible = {
    path: '/nodes/0/extensions/KHR_node_visibility/visible',
    times,
    values: flags,
    interpolation: 'STEP',
  };
  model.clip('clip', [{ ...colour, type: 'VEC4' }, visible]);
  const { tracks } = await trim(model, { flags: FEWEST_KEYS });
  assert.deepEqual(tracks[0].times, [0, 59 / 32]);
  assert.deepEqual(tracks[1].values.slice(0, 2), [1, 0]);
  assert.ok(tracks[1].times.length <= 3);
});

/** Makes node 0 sway so slightly that only what lies far from it needs the keys. */
function sway(model, path = 'rotation') {
  const track = baked(0, path, frames(91), (t) => turn([0, 0, 1], 0.002 * Math.sin(4 * t)));
  model.clip('sway', [{ ...track, type: 'VEC4' }]);
  return model;
}

/** The judge finds the bound broken if keytrim overlooked the far points. */
async function assertFelt(model) {
  const result = await trim(model, { tolerance: 0.01 });
  assert.ok(result.after.keys > 4 && result.after.keys < 91, `${result.after.keys} keys`);
  return result;
}

test('the sway needs no keys for a small mesh', async () =>
  assert.equal((await trim(sway(triangle()), { tolerance: 0.01 })).after.keys, 2));

test('a pointer to a rotation is a rotation', () => {
  const model = new Model();
  model.node({ mesh: model.mesh({ positions: FAR_TRIANGLE }) });
  return assertFelt(sway(model, '/nodes/0/rotation'));
});

test('instances count', () => {
  const model = triangle();
  model.use('EXT_mesh_gpu_instancing');
  const attributes = {
    TRANSLATION: model.accessor(along(0, 10), 'VEC3'),
    SCALE: model.accessor([1, 1, 1, 90, 90, 90], 'VEC3'),
  };
  model.json.nodes[0].extensions = { EXT_mesh_gpu_instancing: { attributes } };
  return assertFelt(sway(model));
});

test('quantized positions count, under a matrix', () => {
  const model = new Model();
  model.use('KHR_mesh_quantization');
  model.json.extensionsRequired = ['KHR_mesh_quantization'];
  const bufferView = model.view(Int16Array.of(0, 0, 0, 0, -32767, 0, 0, 0), { byteStride: 8 });
  const bounds = { min: [-32767, 0, 0], max: [0, 0, 0] };
  const POSITION = model.add('accessors', {
    bufferView,
    componentType: SHORT,
    normalized: true,
    type: 'VEC3',
    count: 2,
    ...bounds,
  });
  const mesh = model.add('meshes', { primitives: [{ attributes: { POSITION }, mode: 0 }] });
  model.node({
    parent: model.node(),
    mesh,
    matrix: [100, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
  });
  return assertFelt(sway(model));
});

test("a node's own morph weights count", () => {
  const model = new Model();
  model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs: [FAR_TRIANGLE] }), weights: [1] });
  return assertFelt(sway(model));
});

test('a second set of joints counts', () => {
  const model = new Model();
  const joints = [model.node(), model.node()];
  const each = (row) => Array(3).fill(row);
  const mesh = model.mesh({
    positions: FAR_TRIANGLE,
    joints: each([1, 0, 0, 0]),
    weights: each([0.5, 0, 0, 0]),
  });
  Object.assign(model.json.meshes[mesh].primitives[0].attributes, {
    JOINTS_1: model.accessor(each([0, 0, 0, 0]), 'VEC4', { componentType: UNSIGNED_BYTE }),
    WEIGHTS_1: model.accessor(each([0.5, 0, 0, 0]), 'VEC4'),
  });
  model.node({ mesh, skin: model.add('skins', { joints }) });
  return assertFelt(sway(model));
});

for (const [kind, fields] of Object.entries({
  camera: { camera: 0 },
  light: { extensions: { KHR_lights_punctual: { light: 0 } } },
})) {
  test(`a ${kind} looks as far as the model is wide`, () => {
    const model = new Model();
    model.use('KHR_lights_punctual');
    model.json.extensions = { KHR_lights_punctual: { lights: [{ type: 'directional' }] } };
    model.add('cameras', { type: 'perspective', perspective: { yfov: 1, znear: 1 } });
    model.node(fields);
    model.clip('carry', [straight(model.node({ mesh: model.mesh({ positions: FAR_TRIANGLE }) }))]);
    return assertFelt(sway(model));
  });
}

test("a VRM expression's translation is a weight, not a distance", async () => {
  const model = new Model();
  const [face, hips] = [model.node(), model.node({ translation: [0, 100, 0] })];
  model.clip('smile', [
    baked(face, 'translation', frames(31), (t) => [t * (1 - t), 0, 0]),
    straight(hips, 'scale'),
  ]);
  const keysOfFace = async () =>
    (await trim(model, { tolerance: 2, flags: FEWEST_KEYS })).tracks[0].times.length;
  assert.equal(await keysOfFace(), 2);
  model.use('VRMC_vrm_animation');
  model.json.extensions = {
    VRMC_vrm_animation: { expressions: { custom: { smile: { node: face } } } },
  };
  assert.ok((await keysOfFace()) > 3);
});

async function dracoModel() {
  const draco = await draco3d.createEncoderModule();
  const [builder, mesh, out] = [
    new draco.MeshBuilder(),
    new draco.Mesh(),
    new draco.DracoInt8Array(),
  ];
  builder.AddFacesToMesh(mesh, 1, Uint32Array.of(0, 1, 2));
  const id = builder.AddFloatAttribute(mesh, draco.POSITION, 3, 3, Float32Array.from(FAR_TRIANGLE));
  const length = new draco.Encoder().EncodeMeshToDracoBuffer(mesh, out);

  const model = new Model();
  model.use('KHR_draco_mesh_compression');
  model.json.extensionsRequired = ['KHR_draco_mesh_compression'];
  model.node({ mesh: 0 });
  sway(model);
  const bufferView = model.view(Int8Array.from({ length }, (_, i) => out.GetValue(i)));
  // A box that is too large shows whether the vertices were decoded.
  const bounds = { min: [0, 0, 0], max: [200, 200, 0] };
  const POSITION = model.add('accessors', {
    componentType: FLOAT,
    type: 'VEC3',
    count: 3,
    ...bounds,
  });
  const extensions = { KHR_draco_mesh_compression: { bufferView, attributes: { POSITION: id } } };
  model.add('meshes', { primitives: [{ attributes: { POSITION }, extensions }] });
  return model;
}

test('Draco vertices count, or else their box does', async () => {
  const { input, said } = await assertFelt(await dracoModel());
  const { stdout } = succeed([input, '--json']);
  assert.match(stdout, said.includes('no Draco decoder') ? /"size": ?200\b/ : /"size": ?100\b/);
});

test('the box stands in for vertices that only an unknown extension can decode', async () => {
  const model = new Model();
  const bounds = { min: [0, 0, 0], max: [100, 100, 0] };
  const hidden = (type, more) =>
    model.add('accessors', { componentType: FLOAT, type, count: 3, ...more });
  const attributes = {
    POSITION: hidden('VEC3', bounds),
    WEIGHTS_0: hidden('VEC4'),
    JOINTS_0: hidden('VEC4', { componentType: UNSIGNED_BYTE }),
  };
  const skin = model.add('skins', { joints: [model.node(), model.node()] });
  model.node({ skin, mesh: model.add('meshes', { primitives: [{ attributes }] }) });
  assert.match(
    (await assertFelt(sway(model))).said,
    /meshes\[0\]\.primitives\[0\]: .* bounding boxes stand in/,
  );
});
