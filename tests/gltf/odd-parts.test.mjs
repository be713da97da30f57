// Parts of a file that are unusual but play: each is measured, and none keeps the rest from shrinking.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import draco3d from 'draco3dgltf';
import { judge } from '../judge/gltf/verdict.mjs';
import { open } from '../support/judge.mjs';
import { baked, FLOAT, frames, Model, SHORT, turn, UNSIGNED_SHORT } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { poolViews, straight, TRIANGLE, triangle, trim, trimUnjudged } from './support.mjs';

const TIMES = frames(121);
const sway = (node) => baked(node, 'rotation', TIMES, (t) => turn([0, 0, 1], Math.sin(2 * t) / 2));

/** A triangle that sways while the second of its morph targets stretches it fortyfold. */
function morphing(weightTrack) {
  const model = new Model();
  const morphs = [TRIANGLE.map(() => 0), TRIANGLE.map((x) => 10 * x)];
  const node = model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs }) });
  model.clip('clip', [sway(node), weightTrack]);
  return model;
}

for (const interpolation of ['LINEAR', 'STEP']) {
  test(`vertices are measured where a ${interpolation} pointer to one weight puts them`, async () => {
    const keys = { times: [0, 1, 4], interpolation };
    const pointed = morphing({ path: '/nodes/0/weights/1', values: [0, 4, 3], ...keys });
    const { bytes, said } = trimUnjudged(pointed.glb(), ['--tolerance', '5cm']);
    assert.match(said, /"\/nodes\/0\/weights\/1" stays lossless/);
    assert.match(said, /Keys +124 /);

    // The judge follows only whole tracks, so both files get the one that plays the same.
    const plain = morphing({ node: 0, path: 'weights', values: [0, 0, 0, 4, 0, 3], ...keys });
    const [weights] = plain.json.animations[0].samplers.slice(1);
    const [before, after] = [open(plain.glb()), open(bytes)];
    const { channels, samplers } = after.json.animations[0];
    const { output } = samplers[channels[1].sampler];
    const accessor = after.accessor.bind(after);
    after.accessor = (i) => (i === output ? before.accessor(weights.output) : accessor(i));
    channels[1].target = { node: 0, path: 'weights' };
    const report = await judge(before, after, { tolerance: 0.05 });
    assert.ok(report.error > 0.005 && report.error <= 0.05, `${report.error}`);
  });
}

test('a comparison sees what a pointer to one weight does', () => {
  const [a, b] = [1, 1.005].map((last) =>
    morphing({ path: '/nodes/0/weights/1', times: [0, 4], values: [0, last] }).glb(),
  );
  const cwd = temporaryFolder({ 'a.glb': a, 'b.glb': b });
  const { stdout } = run(['compare', 'a.glb', 'b.glb', '--json'], { cwd });
  assert.ok(Math.abs(JSON.parse(stdout).files[0].world.error - 0.05) < 1e-4, stdout);
});

test('sparse values that would grow stay, and the other tracks are trimmed', async () => {
  const model = new Model();
  const morphs = Array(40).fill(TRIANGLE.map((x) => x / 8));
  const node = model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs }) });
  const places = TIMES.map((_, key) => 40 * key + (key % 3 ? 0 : 1 + (key % 39)));
  const values = model.add('accessors', {
    componentType: FLOAT,
    type: 'SCALAR',
    count: 40 * TIMES.length,
    sparse: {
      count: places.length,
      indices: { bufferView: model.view(Uint16Array.from(places)), componentType: UNSIGNED_SHORT },
      values: { bufferView: model.view(Float32Array.from(places, (at) => (at < 4000 ? 1 : 0))) },
    },
  });
  model.clip('clip', [{ node, path: 'weights', times: TIMES, values }, straight(node)]);
  for (const tolerance of [0, 0.001]) {
    const { tracks, json } = await trim(model, { tolerance });
    assert.deepEqual(
      tracks.map(({ times }) => times.length),
      [TIMES.length, 2],
    );
    assert.ok(json.accessors.some(({ sparse }) => sparse));
  }
});

for (const where of ['middle', 'end']) {
  test(`an accessor of count 0 in the ${where} of a view does not hold the old keys there`, () => {
    const model = triangle(straight(0));
    poolViews(model);
    const byteOffset = where === 'end' ? model.binary().length : 400;
    model.add('accessors', {
      bufferView: 0,
      byteOffset,
      componentType: FLOAT,
      type: 'SCALAR',
      count: 0,
    });
    const { json } = open(trimUnjudged(model.glb()).bytes);
    assert.ok(json.buffers[0].byteLength < 100, `${json.buffers[0].byteLength} bytes`);
    const empty = json.accessors.find(({ count }) => count === 0);
    assert.ok(empty.byteOffset <= json.bufferViews[empty.bufferView].byteLength);
  });
}

test('a track without keys and a mesh without vertices stay, and the rest is trimmed', () => {
  const model = triangle();
  const empty = (type) => model.add('accessors', { componentType: FLOAT, type, count: 0 });
  model.json.meshes[0].primitives.push({ attributes: { POSITION: empty('VEC3') } });
  const keyless = { node: 0, path: 'scale', times: empty('SCALAR'), values: empty('VEC3') };
  model.clip('clip', [keyless, straight(0), sway(0)]);
  for (const flags of [
    ['--minimize', 'keys', '-v'],
    ['--tolerance', '1mm', '--meshopt', '--constants', 'drop', '--report', 'r.html'],
  ]) {
    const { bytes, said } = trimUnjudged(model.glb(), flags);
    assert.match(said, /samplers\[0\]: left as it is: it has no keys/);
    const { accessors, animations } = open(bytes).json;
    const { channels, samplers } = animations[0];
    const counts = channels.map(({ sampler }) => accessors[samplers[sampler].input].count);
    assert.deepEqual(counts.slice(0, 2), [0, 2]);
  }
});

test('normalized Draco positions have their true size', async () => {
  const draco = await draco3d.createEncoderModule();
  const [builder, mesh, data] = [
    new draco.MeshBuilder(),
    new draco.Mesh(),
    new draco.DracoInt8Array(),
  ];
  builder.AddFacesToMesh(mesh, 1, Uint32Array.of(0, 1, 2));
  const shorts = Int16Array.from(TRIANGLE, (x) => 32767 * x);
  const id = builder.AddInt16Attribute(mesh, draco.POSITION, 3, 3, shorts);
  const length = new draco.Encoder().EncodeMeshToDracoBuffer(mesh, data);

  const model = triangle(sway(0));
  const bufferView = model.view(Int8Array.from({ length }, (_, i) => data.GetValue(i)));
  model.json.accessors[0] = {
    componentType: SHORT,
    normalized: true,
    type: 'VEC3',
    count: 3,
    min: [0, 0, 0],
    max: [32767, 32767, 0],
  };
  model.json.meshes[0].primitives[0].extensions = {
    KHR_draco_mesh_compression: { bufferView, attributes: { POSITION: id } },
  };
  const cwd = temporaryFolder({ 'in.glb': model.glb() });
  const { stdout } = succeed(['in.glb', '--tolerance', '0.1%', '--json'], { cwd });
  assert.equal(JSON.parse(stdout).files[0].size, 1);
});
