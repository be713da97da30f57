// keytrim/three, keytrim/babylon and keytrim/unpack. tests/players mixes what they load.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { project } from '../cli/fixtures.mjs';
import * as babylon from '../players/babylon.mjs';
import { forBabylon, forThree, unpack } from '../players/loaders.mjs';
import { farthestApart } from '../players/poses.mjs';
import * as three from '../players/three.mjs';
import { assertFaithful, open } from '../support/judge.mjs';
import { baked, frames, Model, packGlb, turn } from '../support/model.mjs';
import { ROOT } from '../support/program.mjs';

/** Every kind of track, on a mesh of two primitives. The last clip has notes and a pointer. */
function varied() {
  const model = new Model();
  const positions = [
    [0, 0, 0],
    [1, 0, 0],
    [0, 1, 0],
  ];
  const mesh = model.mesh({ positions, indices: [0, 1, 2], morphs: [positions] });
  const { primitives } = model.json.meshes[mesh];
  primitives.push(primitives[0]);
  const [body, hand] = ['body', 'hand'].map((name) => model.node({ name, mesh }));
  model.json.materials = [{}];
  const times = frames(31);
  const tracks = [
    baked(body, 'weights', times, (t) => [t * t]),
    baked(body, 'rotation', times, (t) => turn([0, 1, 0], 3 * t * t)),
    baked(hand, 'rotation', times, (t) => turn([0, 1, 0], 3 * t * t)),
    baked(hand, 'scale', times, () => [1, 1, 1]),
    { ...baked(body, 'scale', [0, 0.5, 1], (t) => [1 + t, 1, 1]), interpolation: 'STEP' },
    {
      node: hand,
      path: 'translation',
      interpolation: 'CUBICSPLINE',
      times: [0, 1],
      values: [0, 1, 0, 1, 1, 0].flatMap((x, i) => [x, i, 0]),
    },
  ];
  const glow = baked(undefined, '/materials/0/emissiveFactor', times, (t) => [t * t, 0, 1]);
  model.clip('first', tracks);
  model.clip(undefined, tracks);
  const noted = model.json.animations[model.clip('noted', [...tracks, { ...glow, type: 'VEC3' }])];
  noted.samplers[1].extras = { from: 'a sampler' };
  model.json.animations[0].extras = { loops: true };
  return model.glb();
}

const original = varied();
const p = project({ 'a.glb': original });
p.succeed('a.glb', '--pack', '-o', 'packed.glb');
const packed = p.read('packed.glb');
const plain = p.succeed('packed.glb', '--no-pack', '-o', '-').stdoutBytes;

/** The packed file after a change to its JSON or its stream. */
function altered(change) {
  const asset = open(Buffer.from(packed));
  const extension = asset.json.extensions.KEYTRIM_animation;
  change({ json: asset.json, extension, stream: asset.stored(extension.bufferView) });
  return packGlb(JSON.stringify(asset.json), asset.chunk);
}

test('each loader takes at most 8 kB gzipped, with its decoder', () => {
  for (const name of ['three', 'babylon', 'unpack']) {
    const entryPoints = [join(ROOT, `packaging/npm/package/loaders/${name}.js`)];
    const { outputFiles } = buildSync({
      entryPoints,
      bundle: true,
      minify: true,
      format: 'esm',
      write: false,
    });
    const { length } = gzipSync(outputFiles[0].contents);
    assert.ok(length <= 8000, `${name}: ${length} bytes`);
  }
});

test("three.js's clips are those of the standard file", async () => {
  const describe = ({ animations }) =>
    animations.map(({ name, duration, userData, tracks }) => ({
      name,
      duration,
      userData,
      tracks: tracks.map((track) => ({
        kind: track.constructor,
        name: track.name,
        times: [...track.times],
        values: [...track.values],
        between: [...track.createInterpolant().evaluate(0.37)],
      })),
    }));
  const expected = describe(await three.load(plain));
  assert.deepEqual(
    expected.map(({ tracks }) => tracks.length),
    [7, 7, 7],
  );
  assert.deepEqual(describe(await three.load(packed, forThree)), expected);
  assert.deepEqual(describe(await three.load(plain, forThree)), expected);
});

test('each of its tracks owns its arrays', async () => {
  const { animations } = await three.load(packed, forThree);
  const arrays = animations.flatMap(({ tracks }) =>
    tracks.flatMap(({ times, values }) => [times, values]),
  );
  arrays.forEach((array, i) => array.fill(i));
  arrays.forEach((array, i) => assert.deepEqual(new Set(array), new Set([i])));
});

test('its other plug-ins find channels and accessors in the JSON', async () => {
  const lastValues = async (bytes) => {
    const found = [];
    const reader = (parser) => ({
      name: 'reader',
      async afterRoot() {
        for (const { channels, samplers } of parser.json.animations) {
          const { target, sampler } = channels.at(-1);
          const { array, itemSize } = await parser.getDependency(
            'accessor',
            samplers[sampler].output,
          );
          found.push({ target, itemSize, array });
        }
      },
    });
    await new GLTFLoader()
      .register(reader)
      .register(forThree)
      .parseAsync(new Uint8Array(bytes).buffer, '');
    return found;
  };
  const found = await lastValues(packed);
  assert.equal(found[2].target.path, 'pointer');
  assert.deepEqual(found, await lastValues(plain));
});

test('Babylon.js plays every kind of track, and refuses the file without the loader', async () => {
  for (const name of ['first', 'noted']) {
    const play = (bytes, loader) => babylon.mix(bytes, [{ name }], [0.1, 0.37, 0.9], loader);
    const expected = await play(plain);
    assert.ok(farthestApart([expected[0]], [expected[2]]) > 0.1);
    assert.deepEqual(await play(packed, forBabylon), expected);
    await assert.rejects(play(packed), /KEYTRIM_animation is not available/);
  }
});

test('unpack gives a valid GLB that lacks nothing, and leaves any other alone', async () => {
  const unpacked = await unpack(new Uint8Array(packed).buffer);
  assert.ok(!Buffer.from(unpacked).includes('KEYTRIM_animation'));
  await assertFaithful(original, unpacked);
  assert.ok(original.equals(await unpack(original)));
});

test('a damaged file is a clear error in each loader', async () => {
  for (const [message, change] of [
    [/cut short or corrupt/, ({ stream }) => (stream[20] ^= 1)],
    [
      /cut short or corrupt/,
      ({ json, extension }) => json.bufferViews[extension.bufferView].byteLength--,
    ],
    [/needs a later loader/, ({ stream }) => stream[0]++],
    [/does not match its stream/, ({ extension }) => extension.animations.pop()],
    [/missing node/, ({ json }) => [json.nodes.pop(), json.scenes[0].nodes.pop()]],
  ]) {
    const bytes = altered(change);
    await assert.rejects(unpack(bytes), message);
    await assert.rejects(three.load(bytes, forThree), message);
    await assert.rejects(babylon.mix(bytes, [], [], forBabylon), message);
  }
  await assert.rejects(unpack(packed.subarray(0, -40)), /cut short/);
  await assert.rejects(unpack(readFileSync(join(ROOT, 'package.json'))), /takes a \.glb file/);
});
