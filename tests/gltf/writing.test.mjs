// What the output keeps, shares and loses, down to the bytes that the judge does not look at.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { open } from '../support/judge.mjs';
import { baked, FLOAT, frames, Model, packGlb, swayingArm } from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';
import {
  along,
  edited,
  FEWEST_KEYS,
  poolViews,
  straight,
  TRIANGLE,
  triangle,
  trim,
  trimUnjudged,
} from './support.mjs';

/** Two straight tracks whose data comes before the mesh's, so that trimming leaves gaps. */
function animationFirst() {
  const model = new Model();
  model.node({ mesh: 0 });
  model.clip('clip', [straight(0), straight(0, 'scale')]);
  model.mesh({ positions: TRIANGLE, indices: [0, 1, 2] });
  return model;
}

const outputsOf = (json, clip = 0) => json.animations[clip].samplers.map(({ output }) => output);
const MIDDLE_KEY = Buffer.from(Float32Array.of(1.5, 1, 1).buffer);

test('JSON that need not change keeps its bytes', async () => {
  const odd = '"extras" : {"n":[1.0,1E2,-0, 12345678901234567890],\t"s":"\\u00e9\\/é😀","n":null}';
  const text = `\uFEFF${triangle(straight(0)).gltf().replace('{', `{ ${odd},`).replaceAll('\n', '\r\n')}\r\n`;
  const folder = temporaryFolder({ 'in.gltf': text });
  const result = await trim(join(folder, 'in.gltf'));
  assert.equal(result.after.keys, 2);
  const between = (from, to) => text.slice(text.indexOf(from), text.indexOf(to));
  assert.ok(result.text.startsWith(text.slice(0, text.indexOf('"buffers"'))));
  assert.ok(result.text.includes(between('"asset"', '"bufferViews"')));
  assert.ok(result.text.includes(between('"meshes"', '"samplers"')));
  assert.ok(result.text.endsWith(text.slice(text.indexOf('"channels"'))));
});

test('member names may be escaped, and numbers spelled freely', async () => {
  const model = triangle(straight(0));
  const text = JSON.stringify(open(model.glb()).json)
    .replace('"animations"', '"\\u0061nimations"')
    .replaceAll('"count":60', '"count":6.0e1');
  assert.equal((await trim(packGlb(text, model.binary()))).after.keys, 2);
});

test('a file with nothing to trim comes back byte for byte', async () => {
  const model = triangle({
    node: 0,
    path: 'translation',
    times: [0, 1, 2],
    values: along(0, 1, 0),
    interpolation: 'LINEAR',
  });
  for (const flags of [[], FEWEST_KEYS])
    assert.deepEqual((await trim(model, { flags })).bytes, model.glb());
  assert.deepEqual(trimUnjudged(triangle().glb(), ['--meshopt']).bytes, triangle().glb());
});

for (const flags of [
  [],
  FEWEST_KEYS,
  ['--dedup'],
  ['--meshopt', '--dedup', '--constants', 'drop'],
]) {
  test(`a second lossless run changes nothing: ${flags.join(' ')}`, async () => {
    const { bytes, before, after } = await trim(swayingArm({ clips: ['a', 'b'] }), { flags });
    assert.ok(after.bytes < before.bytes);
    assert.deepEqual(trimUnjudged(bytes, flags).bytes, bytes);
  });
}

test('a file stays as it is when fewer keys would take more bytes', async () => {
  const model = triangle();
  const times = [0, 1, 2, 3];
  const tracks = [along(0, 1, 2, 0), along(0, 2, 1, 0)].map((values) => ({
    node: model.node(),
    path: 'translation',
    times,
    values,
  }));
  model.clip('clip', tracks);
  assert.deepEqual((await trim(model)).bytes, model.glb());
  assert.equal((await trim(model, { flags: FEWEST_KEYS })).after.keys, 6);
});

test('what is rewritten is as short as glTF allows', async () => {
  const model = triangle({
    ...straight(0),
    times: frames(60, 10),
    values: Array(60).fill([1, 2, 3]),
    interpolation: 'LINEAR',
  });
  Object.assign(model.json.accessors[2], {
    min: [1, 2, 3],
    max: [1, 2, 3],
    byteOffset: 0,
    normalized: false,
  });
  const { json } = await trim(model);
  assert.deepEqual(json.animations[0].samplers, [{ input: 1, output: 2 }]);
  assert.deepEqual(json.accessors.slice(1), [
    { bufferView: 1, componentType: FLOAT, type: 'SCALAR', count: 2, min: [0], max: [5.9] },
    { bufferView: 1, componentType: FLOAT, type: 'VEC3', count: 2, byteOffset: 8 },
  ]);
});

test('channels keep their order', async () => {
  const model = swayingArm();
  model.json.animations[0].channels.reverse();
  const targets = ({ json }) => json.animations[0].channels.map(({ target }) => target);
  assert.deepEqual(targets(await trim(model, { flags: ['--dedup'] })), targets(model));
});

test('a timeline is written once, even across clips', async () => {
  const model = triangle(straight(0), straight(0, 'scale'));
  model.clip('again', [straight(0)]);
  const { json } = await trim(model);
  assert.equal(
    new Set(json.animations.flatMap(({ samplers }) => samplers.map(({ input }) => input))).size,
    1,
  );
});

test('a timeline with which a longer one begins shares its bytes', async () => {
  const zigzag = (count) => baked(0, 'translation', frames(count), (t, key) => [key % 2, 0, 0]);
  const model = triangle(zigzag(20), straight(0, 'scale'));
  model.clip('longer', [zigzag(30)]);
  const { json } = await trim(model);
  const [short, long] = json.animations.map(({ samplers }) => json.accessors[samplers[0].input]);
  assert.deepEqual([short.count, long.count], [20, 30]);
  assert.deepEqual([short.bufferView, short.byteOffset], [long.bufferView, long.byteOffset]);
});

test('equal outputs are shared only with --dedup, and then samplers are too', async () => {
  const model = triangle(straight(0), straight(0, 'scale'));
  model.clip('again', [straight(0)]);
  const plain = (await trim(model)).json;
  assert.equal(new Set([...outputsOf(plain), ...outputsOf(plain, 1)]).size, 3);
  const { json } = await trim(model, { flags: ['--dedup'] });
  assert.equal(json.animations[0].samplers.length, 1);
  assert.deepEqual(outputsOf(json, 1), outputsOf(json));
});

test('a step that is cut to one key loses its interpolation, and no other does', async () => {
  const model = triangle(straight(0));
  const held = (node) => baked(node, 'scale', frames(60, 32), () => [1, 2, 3]);
  const single = { node: model.node(), path: 'scale', times: [0], values: [[3, 2, 1]] };
  const steps = [held(model.node()), single].map((track) => ({ ...track, interpolation: 'STEP' }));
  model.clip('stepped', [straight(0), ...steps]);
  const modes = async (...flags) =>
    (await trim(model, { flags })).json.animations[1].samplers.map((own) => own.interpolation);
  assert.deepEqual(await modes(), [undefined, 'STEP', 'STEP']);
  assert.deepEqual(await modes('--constants', 'one'), [undefined, undefined, 'STEP']);
});

test('constants that differ by noise share a value under a tolerance and --dedup', async () => {
  const model = triangle(straight(0));
  const noisy = (shift) => baked(model.node(), 'translation', frames(60, 32), () => [shift, 0, 0]);
  model.clip('noisy', [straight(0), noisy(1e-7), noisy(-3e-8), noisy(0.01)]);
  const flags = ['--dedup', '--constants', 'one'];
  const [, a, b, apart] = (await trim(model, { tolerance: 0.001, flags })).json.animations[1]
    .channels;
  assert.equal(a.sampler, b.sampler);
  assert.notEqual(a.sampler, apart.sampler);
});

test('a clip takes more bytes than without loss only where others make up for it', async () => {
  const model = triangle();
  const moving = (times, at) => baked(model.node(), 'translation', times, (t, k) => [at(k), 0, 0]);
  // Every second key would do for one track, but saves less than its timeline costs.
  const jerky = Array.from({ length: 12 }, (_, n) => moving(frames(9), (k) => (k % 2) * (n + 1)));
  model.clip('short', [...jerky, moving(frames(9), (k) => 0.00022 * k * k)]);
  const keysOf = ({ tracks }) => tracks.at(-1).times.length;
  const alone = await trim(model, { tolerance: 0.001 });
  assert.ok(alone.after.bytes <= (await trim(model)).after.bytes);
  assert.equal(keysOf(alone), 9);
  model.clip('long', [moving(frames(90), (k) => 0.00004 * k * k)]);
  const helped = await trim(model, { tolerance: 0.001 });
  assert.ok(helped.after.bytes < (await trim(model)).after.bytes);
  assert.ok(keysOf(helped) <= 5);
});

test('what was shared stays shared while it is equal', async () => {
  const model = triangle(straight(0));
  const [{ input, output }] = model.json.animations[0].samplers;
  model.json.animations[0].channels.push({ sampler: 0, target: { node: 0, path: 'scale' } });
  model.clip('same', [{ node: 0, path: 'translation', times: input, values: output }]);
  model.clip('stepped', [
    { node: 0, path: 'translation', times: input, values: output, interpolation: 'STEP' },
  ]);
  const { json, after } = await trim(model, { flags: FEWEST_KEYS });
  assert.equal(after.keys, 2 + 2 + 2 + 60);
  assert.deepEqual(outputsOf(json, 1), outputsOf(json));
  assert.notDeepEqual(outputsOf(json, 2), outputsOf(json));
});

test('one accessor never serves as both input and output', async () => {
  const model = triangle({
    path: '/materials/0/alphaCutoff',
    times: frames(33, 32),
    values: frames(33, 32),
  });
  model.add('materials', { alphaMode: 'MASK' });
  const [{ input, output }] = (await trim(model, { flags: ['--dedup'] })).json.animations[0]
    .samplers;
  assert.notEqual(input, output);
});

test('an accessor that a mesh uses too stays for the mesh', async () => {
  const model = new Model();
  const { values, ...track } = straight(0);
  model.node({ mesh: model.mesh({ positions: values }) });
  model.clip('clip', [{ ...track, values: 0 }]);
  assert.equal((await trim(model)).after.keys, 2);
});

test('extras, extensions and names of samplers, accessors and views stay', async () => {
  const model = animationFirst();
  model.use('KHR_xmp_json_ld');
  const { accessors, bufferViews, animations } = model.json;
  const extensions = { KHR_xmp_json_ld: { packet: 0 } };
  animations[0].samplers[1].extras = { from: 'sampler' };
  Object.assign(accessors[2], { name: 'beat', extras: { from: 'input' } });
  Object.assign(accessors[3], { extras: { from: 'output' }, extensions });
  Object.assign(bufferViews[3], { name: 'keys', extras: { from: 'view' }, extensions });
  for (const flags of [[], ['--dedup', '--meshopt']]) {
    const { json, after } = await trim(model, { flags });
    assert.equal(after.keys, 4);
    const [plain, noted] = json.animations[0].samplers;
    const [input, output] = [json.accessors[noted.input], json.accessors[noted.output]];
    const view = json.bufferViews[output.bufferView];
    assert.deepEqual(
      [noted, input, output, view].map(({ extras }) => extras.from),
      ['sampler', 'input', 'output', 'view'],
    );
    assert.deepEqual([output.extensions, view.extensions], [extensions, extensions]);
    assert.equal(json.accessors[plain.input].extras, undefined);
    if (!flags.length) assert.deepEqual([input.name, view.name], ['beat', 'keys']);
  }
});

test('old keys leave a view that holds the mesh too', async () => {
  const model = animationFirst();
  model.clip('late', [straight(0)]);
  poolViews(model);
  model.json.bufferViews[0].extras = { pooled: true };
  const { bytes, json } = await trim(model);
  assert.ok(model.glb().includes(MIDDLE_KEY) && !bytes.includes(MIDDLE_KEY));
  assert.deepEqual(json.bufferViews[0], { buffer: 0, byteLength: 48, extras: { pooled: true } });
});

test('bytes that another view overlaps stay', async () => {
  const model = animationFirst();
  const { byteOffset } = model.json.bufferViews[1];
  model.add('images', {
    bufferView: model.add('bufferViews', {
      buffer: 0,
      byteOffset: byteOffset + 101,
      byteLength: 7,
    }),
    mimeType: 'image/png',
  });
  assert.equal((await trim(model)).after.keys, 4);
});

test('gaps close when every extension is known', async () => {
  const { json } = await trim(animationFirst());
  assert.deepEqual([json.accessors.length, json.bufferViews.length], [5, 3]);
  assert.equal(json.meshes[0].primitives[0].attributes.POSITION, 3);
});

for (const [holder, hide] of Object.entries({
  'an extension': (primitive, index) =>
    (primitive.extensions = { EXT_mesh_manifold: { mergeIndices: index } }),
  'a telling name in extras': (primitive) =>
    (primitive.extras = { outlineAccessor: primitive.indices }),
  'any number in extras': (primitive, index) => (primitive.extras = { seams: [index] }),
})) {
  test(`nothing is renumbered when ${holder} may hold an index`, async () => {
    const model = animationFirst();
    hide(model.json.meshes[0].primitives[0], model.accessor([7, 8, 9], 'SCALAR'));
    const { json, output, after } = await trim(model);
    assert.equal(after.keys, 4);
    assert.deepEqual(json.meshes, open(model.glb()).json.meshes);
    assert.deepEqual(json.accessors.slice(4), model.json.accessors.slice(4));
    assert.deepEqual([...open(output).accessor(6)], [7, 8, 9]);
  });
}

test('views of an unknown extension keep their 8-byte alignment', async () => {
  const model = triangle({
    ...straight(0),
    times: frames(61, 32),
    values: Array(61).fill([1, 1, 1]),
  });
  model.view(new Uint8Array(4));
  const values = model.view(Float64Array.of(Math.PI));
  model.json.bufferViews.splice(3, 1, model.json.bufferViews[0]);
  model.use('ACME_table');
  model.json.extensions = { ACME_table: { values } };
  assert.equal(model.json.bufferViews[values].byteOffset % 8, 0);
  const { json, after } = await trim(model);
  assert.equal(after.keys, 2);
  assert.equal(json.bufferViews[values].byteOffset % 8, 0);
});

test('bytes do not move when an unknown extension points into a buffer', async () => {
  const model = animationFirst();
  model.clip('late', [straight(0)]);
  const { byteOffset } = model.json.bufferViews[4];
  model.use('ACME_blob');
  model.json.extensions = { ACME_blob: { buffer: 0, byteOffset } };
  const { json, chunk } = open(trimUnjudged(model.glb()).bytes);
  assert.ok(chunk.length < model.binary().length);
  assert.equal(json.bufferViews[4].byteOffset, byteOffset);
  assert.deepEqual(chunk.subarray(0, byteOffset + 36), model.binary().subarray(0, byteOffset + 36));
});

test('unused samplers go, unless an extension of the clip may name them', async () => {
  const model = animationFirst();
  const [animation] = model.json.animations;
  animation.channels.shift();
  assert.equal((await trim(model)).json.animations[0].samplers.length, 1);
  model.use('EXT_property_animation');
  animation.extensions = { EXT_property_animation: { channels: [{ sampler: 0 }] } };
  const { json } = await trim(model);
  assert.deepEqual(
    json.animations[0].samplers.map(({ input }) => json.accessors[input].count),
    [60, 2],
  );
});

test('unknown chunks, bytes after the end and zeros after the JSON are no obstacle', async () => {
  const model = triangle(straight(0));
  const chunk = Buffer.from('\x04\0\0\0ACMEdata', 'latin1');
  const text = JSON.stringify(open(model.glb()).json);
  const glb = Buffer.concat([packGlb(`${text}\0\0\0\0`, model.binary()), chunk]);
  glb.writeUInt32LE(glb.length, 8);
  const { bytes } = trimUnjudged(Buffer.concat([glb, Buffer.from('signed')]));
  assert.ok(bytes.length < glb.length);
  assert.equal(bytes.subarray(-18).toString('latin1'), `${chunk.toString('latin1')}signed`);
  assert.equal(bytes.readUInt32LE(8), bytes.length - 6);
});

test('a buffer whose byteLength is misstated is mended', async () => {
  for (const error of [-40, 40]) {
    const glb = edited(triangle(straight(0)), ({ buffers }) => (buffers[0].byteLength += error));
    const { json } = await trim(glb);
    assert.equal(json.buffers[0].byteLength, 36 + 8 + 24);
  }
});

test('keys stay in their own buffer, and other buffers keep their text', async () => {
  const model = triangle(straight(0));
  const binary = model.binary();
  const json = JSON.parse(model.gltf());
  const embed = (bytes) => ({
    byteLength: bytes.length,
    uri: `data:application/gltf-buffer;base64,${bytes.toString('base64')}`,
  });
  json.buffers = [embed(binary.subarray(0, 36)), embed(binary.subarray(36))];
  for (const view of json.bufferViews.slice(1))
    Object.assign(view, { buffer: 1, byteOffset: view.byteOffset - 36 });
  const result = await trim(join(temporaryFolder({ 'in.gltf': JSON.stringify(json) }), 'in.gltf'));
  assert.deepEqual(result.json.buffers[0], json.buffers[0]);
  assert.equal(result.json.buffers[1].byteLength, 32);
  assert.match(result.json.buffers[1].uri, /^data:application\/gltf-buffer;base64,/);
});

test('URIs are escaped, and resolve from the output', async () => {
  const model = triangle(straight(0));
  const kept = ['https://example.com/a.png', 'data:image/png;base64,AAAA'];
  model.json.images = ['skin%20tone.png', 'missing.png', ...kept].map((uri) => ({ uri }));
  model.use('ACME_audio');
  model.json.extensions = { ACME_audio: { uri: 'step.ogg' } };
  const folder = temporaryFolder({
    'é #1/in.gltf': model.gltf('my%20keys%25.bin'),
    'é #1/my keys%.bin': model.binary(),
    'out/.keep': '',
  });
  succeed(['é #1/in.gltf', '-o', 'out/a b.gltf'], { cwd: folder });
  const asset = open(join(folder, 'out/a b.gltf'));
  const { images, buffers, extensions } = asset.json;
  const way = '../%C3%A9%20%231/';
  assert.deepEqual(
    images.map(({ uri }) => uri),
    [`${way}skin%20tone.png`, `${way}missing.png`, ...kept],
  );
  assert.equal(extensions.ACME_audio.uri, `${way}step.ogg`);
  assert.match(buffers[0].uri, /^[\w%.-]+$/);
  assert.equal(asset.resource(buffers[0].uri).length, buffers[0].byteLength);
  assert.deepEqual(readFileSync(join(folder, 'é #1/my keys%.bin')), model.binary());
});

test("the summary's figures are the judge's", async () => {
  const { stdout, before, after } = await trim(swayingArm({ keys: 21 }), { flags: ['--json'] });
  const figures = (name) =>
    [...stdout.matchAll(new RegExp(`"${name}": ?(\\d+)`, 'g'))]
      .slice(0, 2)
      .map(([, n]) => Number(n));
  assert.deepEqual(figures('bytes'), [before.bytes, after.bytes]);
  figures('gzip_bytes').forEach((size, i) =>
    assert.ok(Math.abs(size / [before, after][i].gzip - 1) < 0.05),
  );
});

test('for three.js, which scales times in place, tracks share none that they did not', async () => {
  const model = triangle(straight(0), straight(0, 'scale'));
  model.clip('longer', [{ ...straight(0), times: [0, 59 / 32, 3], values: along(0, 5, 1) }]);
  const placesOf = ({ json }) =>
    json.animations.flatMap(({ samplers }) =>
      samplers.map(({ input }) => json.accessors[input].byteOffset ?? 0),
    );
  assert.equal(new Set(placesOf(await trim(model))).size, 1);
  assert.equal(new Set(placesOf(await trim(model, { flags: ['--for', 'three'] }))).size, 3);
});

test('the error spent is noted beside other extras, and spares those that are no object', async () => {
  for (const extras of [undefined, {}, { author: 'someone' }, 'text', [1], 7]) {
    const model = triangle(baked(0, 'translation', frames(90), (t) => [t * t, 0, 0]));
    model.json.asset.extras = extras;
    const first = await trim(model, { tolerance: 0.005 });
    const fits = typeof (extras ?? {}) === 'object' && !Array.isArray(extras);
    assert((fits ? first.json.asset : first.json.buffers[0]).extras.keytrim);
    assert.deepEqual((await trim(first.bytes, { tolerance: 0.005 })).tracks, first.tracks);
  }
});
