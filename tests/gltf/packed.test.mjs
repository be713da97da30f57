// The container of KEYTRIM_animation: what goes into it, and that all of it comes back.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import validator from 'gltf-validator';
import { figure } from '../../examples/figure/figure.mjs';
import { assertFaithful, clipsOf, open } from '../support/judge.mjs';
import { baked, frames, Model, packGlb, SHORT, turn, UNSIGNED_BYTE } from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { along, assertRefused, edited, straight, triangle, trimUnjudged } from './support.mjs';

const NAME = 'KEYTRIM_animation';
const pack = (bytes, ...flags) => trimUnjudged(bytes, ['--pack', ...flags]).bytes;
const unpack = (bytes) => trimUnjudged(bytes, ['--no-pack']).bytes;

/** Keys of which no run removes any. */
const jerky = (node, path = 'translation') =>
  baked(node, path, frames(5), (_, k) => [1 + (k % 2), 1 + k * k, 1]);

/** Every sampler's numbers and types, and all else that is said of its channel. */
function channelsOf(bytes) {
  const asset = open(bytes);
  const array = (index) => {
    const { type, componentType, normalized, extras, count } = asset.json.accessors[index];
    return { type, componentType, normalized, extras, data: count && [...asset.accessor(index)] };
  };
  return asset.json.animations.map(({ channels, samplers, ...rest }) => ({
    ...rest,
    channels: channels?.map(({ sampler, ...channel }) => {
      const { input, output, ...more } = samplers[sampler];
      return { ...channel, sampler: more, input: array(input), output: array(output) };
    }),
  }));
}

function assertComesBack(bytes) {
  const packed = pack(bytes);
  assert.equal(open(packed).json.animations, undefined);
  assert.deepEqual(channelsOf(unpack(packed)), channelsOf(bytes));
  return packed;
}

async function assertValid(bytes) {
  const { issues } = await validator.validateBytes(new Uint8Array(bytes));
  assert.deepEqual(
    issues.messages.filter(({ severity }) => severity === 0),
    [],
  );
}

test('ordinary clips need only their names, and the extension is required', async () => {
  const packed = assertComesBack(triangle(jerky(0), jerky(0, 'scale')).glb());
  const { extensions, extensionsRequired, accessors, bufferViews } = open(packed).json;
  assert.deepEqual(extensions, { [NAME]: { bufferView: 1, animations: [{ name: 'clip' }] } });
  assert.deepEqual(extensionsRequired, [NAME]);
  assert.deepEqual([accessors.length, bufferViews.length], [1, 2]);
  await assertValid(packed);
});

test('pointers, types, interpolations, extras and extensions come back', async () => {
  const model = triangle();
  model.add('materials', {});
  model.use('VENDOR_marks');
  const [times, node] = [frames(3), model.node()];
  const flags = model.accessor([1, 0, 1], 'SCALAR', { componentType: UNSIGNED_BYTE });
  model.clip('all', [
    { ...baked(0, 'rotation', times, (_, k) => turn([0, 1, 0], k * k)), componentType: SHORT },
    { ...jerky(0), interpolation: 'STEP' },
    {
      node,
      path: 'scale',
      times,
      values: along(1, 2, 3, 5, 4, 9, 1, 7, 2),
      interpolation: 'CUBICSPLINE',
    },
    { path: '/materials/0/emissiveFactor', type: 'VEC3', times, values: along(0, 1, 0) },
    { path: '/nodes/0/extras/on', times, values: flags, interpolation: 'STEP' },
    { ...jerky(undefined, `/nodes/${node}/translation`), type: 'VEC3' },
  ]);
  model.json.nodes[0].extras = { on: true };
  const [animation] = model.json.animations;
  Object.assign(animation, { extras: { loop: true }, extensions: { VENDOR_marks: { at: 1 } } });
  animation.samplers[0].extras = 'sampler';
  animation.channels[1].extras = 'channel';
  animation.channels[1].target.extras = 'target';
  model.json.accessors[animation.samplers[1].input].extras = 'input';
  model.json.accessors[animation.samplers[2].output].extras = 'output';
  model.json.animations.push({ name: 'only a name' });
  assertComesBack(model.glb());
});

test('samplers that an extension may count stay in their places', () => {
  const model = triangle(jerky(0), { ...jerky(0, 'scale'), interpolation: 'STEP' });
  model.use('VENDOR_marks');
  model.json.animations[0].extensions = { VENDOR_marks: { sampler: 1 } };
  model.json.animations[0].channels.reverse();
  const [{ samplers }] = open(unpack(assertComesBack(model.glb()))).json.animations;
  assert.equal(samplers[1].interpolation, 'STEP');
});

test('tracks that break the rules come back as they were', () => {
  const model = triangle();
  model.clip('odd', [
    { node: 0, path: 'translation', times: [0, 2, 1], values: along(0, NaN, 2) },
    { ...jerky(0, 'scale'), interpolation: 'BEZIER' },
    { ...jerky(0, 'colour'), type: 'VEC3' },
  ]);
  assertComesBack(model.glb());
});

test('a file with no mesh is left with no empty array, and unpacking leaves no trace', async () => {
  for (const extensions of [undefined, {}]) {
    const model = new Model();
    model.clip('clip', [jerky(model.node())]);
    model.json.extensions = extensions;
    const packed = pack(model.glb());
    await assertValid(packed);
    await assertFaithful(model.glb(), unpack(packed));
  }
});

test('a packed file stays packed, and as small, through later runs', async () => {
  const source = figure().glb();
  const lossy = pack(source, '--tolerance', '2mm');
  const packed = trimUnjudged(lossy).bytes;
  assert(packed.length <= lossy.length);
  await assertFaithful(source, unpack(packed), { tolerance: 0.002 });
  assert.deepEqual(trimUnjudged(packed).bytes, packed);
  const drop = ['--drop-clips', clipsOf(source)[0].name];
  const fewer = trimUnjudged(packed, drop).bytes;
  assert(open(fewer).json.extensions[NAME] && fewer.length < packed.length);
  await assertFaithful(trimUnjudged(unpack(packed), drop).bytes, unpack(fewer));
});

test('unpacking removes no key', () => {
  const packed = pack(triangle(straight(0)).glb(), '--keep-times', '1');
  assert.equal(clipsOf(unpack(packed))[0].tracks[0].times.length, 3);
});

test('meshopt is no longer required once only the animation had it', async () => {
  const source = figure().glb();
  const compressed = trimUnjudged(source, ['--meshopt']).bytes;
  assert.match(`${open(compressed).json.extensionsRequired}`, /meshopt/);
  const packed = pack(compressed);
  assert.deepEqual(open(packed).json.extensionsUsed, [NAME]);
  await assertValid(packed);
  await assertFaithful(source, unpack(packed));
});

test('a text file keeps its stream in its own buffer', async () => {
  const model = triangle(jerky(0));
  const { json } = open(model.glb());
  json.buffers[0].uri = 'a.bin';
  const cwd = temporaryFolder({ 'a.gltf': JSON.stringify(json, null, 2), 'a.bin': model.binary() });
  succeed(['a.gltf', '-o', 'b.gltf', '--pack'], { cwd });
  succeed(['b.gltf', '-o', 'c.gltf'], { cwd });
  succeed(['c.gltf', '-o', 'd.gltf', '--no-pack'], { cwd });
  assert.match(readFileSync(join(cwd, 'c.gltf'), 'utf8'), /KEYTRIM_animation/);
  await assertFaithful(join(cwd, 'a.gltf'), join(cwd, 'd.gltf'));
});

test('a damaged container is an error that names its place', () => {
  const { json, chunk } = open(pack(triangle(jerky(0)).glb()));
  const target = { node: 0, path: 'rotation' };
  for (const [change, pattern] of [
    [{ bufferView: 9 }, /KEYTRIM_animation: no such bufferView/],
    [{ bufferView: 0 }, /KEYTRIM_animation: /],
    [{ animations: [] }, /KEYTRIM_animation: .*each clip/],
    [{ animations: [{ channels: [{ sampler: 0, target }] }] }, /animations\[0\]/],
    [{ animations: [{ samplers: [{ output: { type: 'VEC2' } }] }] }, /animations\[0\]/],
  ]) {
    const extensions = { [NAME]: { ...json.extensions[NAME], ...change } };
    assertRefused(packGlb(JSON.stringify({ ...json, extensions }), chunk), pattern);
  }
});

test('keys that keytrim cannot decode are refused, not lost', () => {
  const bytes = edited(triangle(jerky(0)), (json) => {
    json.buffers.push({ byteLength: 60 });
    json.bufferViews[2] = { buffer: 1, byteLength: 60, extensions: { VENDOR_zip: {} } };
  });
  assert.throws(() => pack(bytes), /samplers\[0\]: cannot be packed/);
});

test('a clip with an extension keeps its channels, but an empty list of them holds nothing', () => {
  const rests = baked(0, 'scale', frames(9), () => [1, 1, 1]);
  const model = triangle(rests, straight(0));
  const [animation] = model.json.animations;
  const channelsAfter = (...flags) => {
    const { bytes } = trimUnjudged(model.glb(), ['--constants', 'drop', ...flags]);
    return open(trimUnjudged(bytes, ['--no-pack']).bytes).json.animations[0].channels.length;
  };
  animation.extensions = { ACME_events: { channel: 1 } };
  assert.deepEqual([channelsAfter(), channelsAfter('--pack')], [2, 2]);
  animation.extensions = {};
  animation.samplers.push(animation.samplers[0]);
  assert.deepEqual([channelsAfter(), channelsAfter('--pack')], [1, 1]);
});

test('a packed clip can go, unless extras may hold its index: its channels hold none', () => {
  const model = triangle(jerky(0));
  model.clip('next', [jerky(0), { ...jerky(undefined, '/nodes/0/scale'), type: 'VEC3' }]);
  const drop = () => trimUnjudged(pack(model.glb()), ['--drop-clips', 'clip']).bytes;
  assert.deepEqual(
    open(drop()).json.extensions[NAME].animations.map(({ name }) => name),
    ['next'],
  );
  model.json.animations[1].extras = { nextClip: 1 };
  assert.throws(drop, /animations\[0\] cannot go: "nextClip"/);
});
