// The npm package beside glTF-Transform: the manual's script, and keytrim/gltf-transform.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { figure } from '../../examples/figure/figure.mjs';
import { io } from '../judge/gltf/rivals.mjs';
import { assertFaithful, clipsOf, open } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { succeed, writeFiles } from '../support/program.mjs';
import { exec, filesInManual, installNpm } from './packages.mjs';

const cwd = installNpm({ '@gltf-transform': '@gltf-transform' });
writeFiles(cwd, { 'module.js': "export * from 'keytrim/gltf-transform';" });
const { keytrim } = await import(pathToFileURL(join(cwd, 'module.js')));

/** A model as glTF-Transform writes it, before and after the transform. */
async function through(model, options) {
  const document = await io.readBinary(model.glb());
  const before = Buffer.from(await io.writeBinary(document));
  await document.transform(keytrim(options));
  return { before, after: Buffer.from(await io.writeBinary(document)), document };
}

test("the manual's scripts run, and the transform keeps extensions", () => {
  const model = figure();
  model.json.extensionsUsed = ['KHR_materials_unlit'];
  model.json.materials[0].extensions = { KHR_materials_unlit: {} };
  writeFiles(cwd, { ...filesInManual('npm.md'), 'hero.glb': model.glb() });
  assert.match(exec([process.execPath, 'trim.js'], { cwd }).stdout, /^\d+ true$/m);
  exec([process.execPath, 'build.js'], { cwd });
  const small = readFileSync(join(cwd, 'small.glb'));
  assert.ok(open(small).json.extensionsUsed.includes('KHR_materials_unlit'));
  assert.ok(small.length < model.glb().length);
  succeed(['compare', 'hero.glb', 'small.glb', '--tolerance', '0.1%'], { cwd });
});

test('the transform keeps the keys that the program does, within the tolerance', async () => {
  let summary;
  const onSummary = (given) => (summary = given);
  const { before, after } = await through(figure(), { tolerance: '1mm', onSummary });
  const verdict = await assertFaithful(before, after, { tolerance: 0.001 });
  const native = succeed(['-', '-o', '-', '--tolerance', '1mm'], { input: before }).stdoutBytes;
  const keys = (file) => clipsOf(file).map(({ tracks }) => tracks.map(({ values }) => values));
  assert.deepEqual(keys(after), keys(native));
  assert.deepEqual(open(after).json.asset.extras, open(native).json.asset.extras);
  assert.equal(summary.after.keys, verdict.after.keys);
});

test('clips and channels leave the document, and a preset leaves meshopt off', async () => {
  const options = { tolerance: '1mm', for: 'three', dropClips: 'sway' };
  const { after, document } = await through(swayingArm({ clips: ['sway', 'nod'] }), options);
  const { animations, extensionsUsed } = open(after).json;
  assert.deepEqual([animations.map(({ name }) => name), extensionsUsed], [['nod'], undefined]);
  const accessors = document.getRoot().listAccessors();
  assert.ok(accessors.every((accessor) => accessor.listParents().length > 1));
});

test('what the writer would lose is refused', () => {
  for (const options of [{ meshopt: true }, { pack: true }, { splitClips: true }]) {
    assert.throws(() => keytrim(options), { code: 'ARGUMENT', message: /trim\(\)/ });
  }
});
