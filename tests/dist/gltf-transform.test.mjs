// The npm package beside glTF-Transform: the manual's script, and keytrim/gltf-transform.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { figure } from '../../examples/figure/figure.mjs';
import { io } from '../judge/gltf/rivals.mjs';
import { assertFaithful, clipsOf, open } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { run, succeed, writeFiles } from '../support/program.mjs';
import { exec, filesInManual, installNpm } from './packages.mjs';

const cwd = installNpm({ '@gltf-transform': '@gltf-transform', meshoptimizer: 'meshoptimizer' });
writeFiles(cwd, { 'module.js': "export * from 'keytrim/gltf-transform';" });
const { keytrim } = await import(pathToFileURL(join(cwd, 'module.js')));

/** A model as glTF-Transform writes it, before and after the transform. */
async function through(model, options) {
  const document = await io.readBinary(model.glb());
  const before = Buffer.from(await io.writeBinary(document));
  await document.transform(keytrim(options));
  return { before, after: Buffer.from(await io.writeBinary(document)), document };
}

test("the manual's script keeps extensions, and beats glTF-Transform's defaults after gzip", () => {
  const model = figure();
  model.json.extensionsUsed = ['KHR_materials_unlit'];
  model.json.materials[0].extensions = { KHR_materials_unlit: {} };
  writeFiles(cwd, { ...filesInManual('npm.md'), 'hero.glb': model.glb() });
  exec([process.execPath, 'build.js'], { cwd });
  const cli = 'node_modules/@gltf-transform/cli/bin/cli.js';
  exec([process.execPath, cli, 'optimize', 'hero.glb', 'alone.glb'], { cwd });
  const [ours, theirs] = ['hero.min.glb', 'alone.glb'].map((name) => readFileSync(join(cwd, name)));
  assert.ok(open(ours).json.extensionsUsed.includes('KHR_materials_unlit'));
  assert.ok(gzipSync(ours).length < gzipSync(theirs).length);
  const [trimmed, alone] = ['hero.min.glb', 'alone.glb'].map(
    (name) => JSON.parse(run(['compare', 'hero.glb', name, '--json'], { cwd }).stdout).files[0],
  );
  assert.ok(trimmed.world.error < alone.world.error + 0.001 * alone.size);
});

test('the transform keeps the keys that the program does, within the tolerance', async () => {
  let summary;
  const onSummary = (given) => (summary = given);
  const { before, after } = await through(figure(), { tolerance: '1mm', onSummary });
  const verdict = await assertFaithful(before, after, { tolerance: 0.001 });
  const native = succeed(['-', '-o', '-', '--tolerance', '1mm'], { input: before }).stdoutBytes;
  const keys = (file) => clipsOf(file).map(({ tracks }) => tracks.map(({ values }) => values));
  assert.deepEqual(keys(after), keys(native));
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
  assert.throws(() => keytrim({ meshopt: true }), { code: 'ARGUMENT', message: /trim\(\)/ });
});
