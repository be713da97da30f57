// Faults that other tools have had when removing keys, each in its smallest form.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clipsOf } from '../support/judge.mjs';
import { baked, frames, Model, turn } from '../support/model.mjs';
import {
  along,
  FEWEST_KEYS,
  straight,
  TRIANGLE,
  triangle,
  trim,
  trimUnjudged,
} from './support.mjs';

const degrees = (...angles) => angles.map((angle) => turn([0, 1, 0], (angle * Math.PI) / 180));
const move = (times, values, more) => ({ node: 0, path: 'translation', times, values, ...more });
const spin = (times, values) => ({ node: 0, path: 'rotation', times, values });
const rounded = (times) => times.map(Math.fround);

/** Trims as hard as it can, losslessly and within a millimetre, and checks both results. */
async function inBothModes(model, check, flags = []) {
  for (const tolerance of [0, 0.001]) {
    check(await trim(model, { tolerance, flags: [...FEWEST_KEYS, ...flags] }));
  }
}

test('a turn of more than 180 degrees is not reversed', () =>
  inBothModes(triangle(spin([0, 1, 2], degrees(0, 120, 240))), ({ tracks }) =>
    assert.deepEqual(tracks[0].times, [0, 1, 2]),
  ));

test('a full spin is not lost', () =>
  inBothModes(triangle(spin([0, 1, 2, 3, 4], degrees(0, 90, 180, 270, 360))), ({ tracks }) =>
    assert.deepEqual(tracks[0].times, [0, 1, 2, 3, 4]),
  ));

test('q, -q, q is constant', () => {
  const [q] = degrees(40);
  return inBothModes(triangle(spin([0, 1, 2], [q, q.map((x) => -x), q])), ({ tracks }) =>
    assert.deepEqual(tracks[0].times, [0, 2]),
  );
});

test('errors do not add up along a chain', async () => {
  const model = new Model();
  const joints = model.chain(10);
  model.skinned(joints);
  // Each bend alone moves the tip by less than the tolerance.
  const bend = (joint) => ({
    ...spin(
      [0, 1, 2],
      [0, 0.0035, 0].map((a) => turn([0, 0, 1], a)),
    ),
    node: joint,
  });
  model.clip('bend', joints.map(bend));
  const { after } = await trim(model, {
    tolerance: 0.01,
    flags: [...FEWEST_KEYS, '--planted', '1'],
  });
  assert.ok(after.keys > 20 && after.keys < 30, `${after.keys} keys`);
});

test('fewer keys do not make a compressed file larger', async () => {
  const model = new Model();
  const times = frames(200);
  const noise = (seed) => Math.sin(seed * seed) / 500;
  const shake = (node) =>
    baked(node, 'translation', times, (t, key) => [t, noise(key + node * 200), 0]);
  model.clip('shake', model.chain(8).map(shake));
  const first = await trim(model, { tolerance: 0.0005, flags: ['--meshopt'] });
  const { before, after } = await trim(first.bytes, { tolerance: 0.001 });
  assert.ok(after.bytes <= before.bytes && after.gzip <= before.gzip);
});

test('dense small steps stay within the tolerance', async () => {
  const model = triangle(
    baked(0, 'translation', frames(601, 60), (t) => [0.01 * Math.sin(t), 0, 0]),
  );
  const { after } = await trim(model, { tolerance: 0.0001 });
  assert.ok(after.keys < 100, `${after.keys} keys`);
});

test("a tiny model's motion is not taken for noise", async () => {
  const model = new Model();
  model.node({ mesh: model.mesh({ positions: TRIANGLE.map((x) => x / 1000) }) });
  model.clip('twitch', [move([0, 1, 2], along(0, 0.0002, 0))]);
  assert.equal((await trim(model, { flags: FEWEST_KEYS })).after.keys, 3);
});

test('a key of morph weights is the whole vector', () => {
  const model = new Model();
  model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs: [TRIANGLE, TRIANGLE] }) });
  model.clip('blink', [{ node: 0, path: 'weights', times: [0, 1, 2], values: [0, 0, 0, 1, 0, 0] }]);
  return inBothModes(model, ({ tracks }) => assert.deepEqual(tracks[0].times, [0, 1, 2]));
});

test('STEP keeps its mode and its switch times', () =>
  inBothModes(
    triangle(move([0, 0.11, 0.22], along(0, 1, 0), { interpolation: 'STEP' })),
    ({ tracks }) => {
      assert.equal(tracks[0].interpolation, 'STEP');
      assert.deepEqual(tracks[0].times, rounded([0, 0.11, 0.22]));
    },
  ));

test('a sparse cubic clip is not baked', () => {
  const model = triangle(move([0, 60], along(0, 0, 1, 1, 5, 0), { interpolation: 'CUBICSPLINE' }));
  return inBothModes(model, ({ bytes }) => assert.deepEqual(bytes, model.glb()));
});

test('late times keep every bit under --meshopt', () => {
  const times = frames(600, 60).map((t) => Math.fround(1000 + t));
  const model = triangle(baked(0, 'translation', times, (t, key) => [key % 2, Math.sin(t), 0]));
  const check = ({ tracks, json }) => {
    assert.deepEqual(json.extensionsRequired, ['EXT_meshopt_compression']);
    assert.deepEqual(tracks[0].times, times);
  };
  return inBothModes(model, check, ['--meshopt']);
});

test('a channel that equals the rest pose stays', () =>
  inBothModes(triangle(move([0, 1, 2], along(0, 0, 0)), straight(0, 'scale')), ({ tracks }) =>
    assert.deepEqual(
      tracks.map(({ path }) => path),
      ['translation', 'scale'],
    ),
  ));

test('a constant pointer channel stays, even under --constants drop', () => {
  const path = '/materials/0/pbrMetallicRoughness/metallicFactor';
  const model = triangle({ path, times: [0, 1], values: [0.5, 0.5] }, straight(0));
  model.add('materials', { pbrMetallicRoughness: { metallicFactor: 0.5 } });
  return inBothModes(model, ({ tracks }) => assert.equal(tracks[0].path, path), [
    '--constants',
    'drop',
  ]);
});

test('channels at rest go only when asked, and their samplers with them', async () => {
  const model = triangle();
  const leg = model.node({ name: 'leg' });
  model.clip('wave', [{ ...move([0, 0.5, 1], along(0, 0, 0)), node: leg }, straight(0)]);
  assert.equal((await trim(model)).after.channels, 2);
  const { json } = await trim(model, { flags: ['--constants', 'drop'] });
  assert.deepEqual(json.animations[0].channels, [
    { sampler: 0, target: { node: 0, path: 'translation' } },
  ]);
  assert.equal(json.animations[0].samplers.length, 1);
});

test('a constant track does not become STEP, or a single key', () => {
  const constant = (path) => ({ ...move([0, 0.5, 1], along(1, 1, 1)), path });
  return inBothModes(triangle(constant('translation'), constant('scale')), ({ tracks }) => {
    for (const { interpolation, times } of tracks)
      assert.deepEqual([interpolation, times], ['LINEAR', [0, 1]]);
  });
});

test('a shared input is not edited in place', () => {
  const times = [0, 1, 2];
  const model = triangle();
  model.clip('clip', [
    { ...move(times, along(0, 0, 0)), node: model.node() },
    move(times, along(0, 1, 0)),
  ]);
  return inBothModes(model, ({ tracks }) =>
    assert.deepEqual(
      tracks.map((track) => track.times),
      [[0, 2], times],
    ),
  );
});

test('key times can be pinned for a later cut', async () => {
  const model = triangle(move([0, 1, 2, 3], along(0, 1, 2, 3)), straight(0, 'scale'));
  assert.deepEqual((await trim(model, { flags: FEWEST_KEYS })).tracks[0].times, [0, 3]);
  await inBothModes(model, ({ tracks }) => assert.deepEqual(tracks[0].times, [0, 1, 2, 3]), [
    '--keep-times',
    '1,2',
  ]);
});

test('a repeated time leaves its track alone, with a warning', () =>
  inBothModes(
    triangle(move([0, 1, 1], along(0, 1, 2)), straight(0, 'scale')),
    ({ tracks, said }) => {
      assert.deepEqual(
        tracks.map(({ times }) => times.length),
        [3, 2],
      );
      assert.match(said, /animations\[0\]\.samplers\[0\]: left as it is: its key times repeat/);
    },
  ));

test('unknown extensions and extras survive', () => {
  const model = triangle(straight(0));
  model.use('ACME_rigging');
  model.json.extensions = { ACME_rigging: { version: 3 } };
  Object.assign(model.json.nodes[0], { extensions: { ACME_rigging: { ik: true } }, extras: [1] });
  return inBothModes(model, ({ json, after }) => {
    assert.equal(after.keys, 2);
    assert.deepEqual([json.extensions, json.nodes], [model.json.extensions, model.json.nodes]);
  });
});

test('hundreds of clips on a very deep hierarchy finish', () => {
  const model = new Model();
  const joints = model.chain(50_000, { step: 0.001 });
  for (let clip = 0; clip < 300; clip++) model.clip(`clip${clip}`, [straight(joints.at(-1))]);
  const { bytes } = trimUnjudged(model.glb());
  assert.deepEqual(
    clipsOf(bytes).map(({ tracks }) => tracks[0].times.length),
    Array(300).fill(2),
  );
});
