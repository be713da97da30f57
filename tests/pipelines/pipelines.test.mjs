// keytrim as the last step after gltfpack or glTF-Transform, as docs/web.md advises.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { before, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { MeshoptEncoder } from 'meshoptimizer';
import { gltfpack, io } from '../judge/gltf/rivals.mjs';
import { plumedFigure } from '../players/poses.mjs';
import { open, trimFaithfully } from '../support/judge.mjs';
import { needsNode } from '../support/node.mjs';
import { KEYTRIM, ROOT, run, temporaryFolder } from '../support/program.mjs';

const TOLERANCE = 0.002;

function nativeGltfpack(bytes, flags) {
  const cwd = temporaryFolder({ 'in.glb': bytes });
  execFileSync('gltfpack', ['-i', 'in.glb', '-o', 'out.glb', ...flags], { cwd, stdio: 'pipe' });
  return readFileSync(join(cwd, 'out.glb'));
}

/** The functions of these names, and then meshopt. */
async function gltfTransform(bytes, ...names) {
  const functions = await import('@gltf-transform/functions');
  await MeshoptEncoder.ready;
  const document = await io.readBinary(bytes);
  const compress = functions.meshopt({ encoder: MeshoptEncoder, level: 'high' });
  await document.transform(...names.map((name) => functions[name]()), compress);
  return Buffer.from(await io.writeBinary(document));
}

const withNewNode = needsNode(20, 'glTF-Transform');
const npmGltfpack = async (bytes, flags) => (await gltfpack(bytes, flags)).bytes;

/** First steps that leave the tolerance for keytrim to spend. */
const RECIPES = {
  'gltfpack at full precision': (bytes) => npmGltfpack(bytes, '-cc -af 0 -ar 16 -at 24 -as 24'),
  'gltf-transform meshopt': (bytes) => gltfTransform(bytes),
};

const DEFAULTS = {
  gltfpack: (bytes) => npmGltfpack(bytes, ''),
  'gltfpack -cc': (bytes) => npmGltfpack(bytes, '-cc'),
  'gltfpack -cc with coarse rotations': (bytes) => npmGltfpack(bytes, '-cc -ar 8 -af 10'),
  "the system's gltfpack -cc": (bytes) => nativeGltfpack(bytes, ['-cc']),
  'gltf-transform resample, dedup and meshopt': (bytes) =>
    gltfTransform(bytes, 'resample', 'dedup'),
};

const isCompressed = (file) =>
  Boolean(open(file).json.extensionsUsed?.includes('EXT_meshopt_compression'));

for (const [name, firstStep] of Object.entries({ ...RECIPES, ...DEFAULTS })) {
  describe(`after ${name}`, name.startsWith('gltf-transform') ? withNewNode : {}, () => {
    let packed;
    before(async () => (packed = await firstStep(plumedFigure())));

    for (const [run, options] of Object.entries({
      'a lossless run': {},
      'a tolerance': { tolerance: TOLERANCE },
      'a tolerance with --meshopt': { tolerance: TOLERANCE, flags: ['--meshopt'] },
    })) {
      test(`${run} never makes the file larger`, async () => {
        const { output, before, after } = await trimFaithfully(packed, options);
        const trimmed = readFileSync(output);
        assert.ok(trimmed.length <= packed.length, `${packed.length} became ${trimmed.length}`);
        if (isCompressed(packed)) {
          assert.ok(isCompressed(trimmed), 'compressed input must stay compressed');
          assert.ok(after.gzip <= before.gzip, `gzipped, ${before.gzip} became ${after.gzip}`);
          const [from, to] = [packed, trimmed].map((bytes) => gzipSync(bytes).length);
          assert.ok(to <= from, `the whole file gzipped, ${from} became ${to}`);
        }
        if (name in RECIPES && options.flags) {
          assert.ok(
            after.gzip < 0.7 * before.gzip,
            `gzipped, ${before.gzip} only fell to ${after.gzip}`,
          );
        }
      });
    }
  });
}

test("the manual's recipe for glTF-Transform beats its defaults, gzipped", withNewNode, () => {
  const [recipe] = readFileSync(join(ROOT, 'docs/web.md'), 'utf8').match(/^gltf-transform .*\n.*/m);
  const cwd = temporaryFolder({ 'hero.glb': plumedFigure() });
  const PATH = [dirname(KEYTRIM), join(ROOT, 'node_modules/.bin'), process.env.PATH].join(':');
  const script = `gltf-transform optimize hero.glb alone.glb\n${recipe}`;
  execFileSync('sh', ['-ec', script], { cwd, env: { ...process.env, PATH }, stdio: 'pipe' });
  const [alone, trimmed] = ['alone.glb', 'web.glb'].map((name) => {
    const [file] = JSON.parse(run(['compare', 'hero.glb', name, '--json'], { cwd }).stdout).files;
    const gzip = gzipSync(readFileSync(join(cwd, name))).length;
    return { gzip, share: file.world.error / file.size };
  });
  assert.ok(trimmed.gzip < alone.gzip, `${trimmed.gzip} against ${alone.gzip}`);
  assert.ok(trimmed.share < alone.share + 0.001, `it moves by ${trimmed.share} of its size`);
});
