// A new Vite and three.js project, set up by the README alone, and the recipes of docs/web.md.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { figure } from '../../examples/figure/figure.mjs';
import { gltfpack } from '../judge/gltf/rivals.mjs';
import { launchBrowser } from '../support/browser.mjs';
import { open } from '../support/judge.mjs';
import { succeed } from '../support/program.mjs';
import { followReadme } from './project.mjs';
import { serve, viteBuild, viteDev } from './servers.mjs';

const HERO = figure().glb();
const cwd = followReadme(HERO, 2);

test('the commands of the table hold the tolerance, and beat gltfpack alone', async () => {
  const names = ['web.glb', 'packed.glb'];
  for (const name of names) succeed(['compare', 'hero.glb', name, '--tolerance', '0.1%'], { cwd });
  const files = [
    (await gltfpack(HERO, '-cc')).bytes,
    ...names.map((name) => readFileSync(join(cwd, name))),
  ];
  const [alone, web, packed] = files.map((bytes) => gzipSync(bytes).length);
  assert.ok(packed < web && packed < alone, `${[alone, web, packed]}`);
});

test('the page gets a compressed model, and on a click loads a packed clip and plays it', async (t) => {
  const [model, clip] = ['hero.glb', 'hero.Walk.glb'].map(
    (name) => open(join(cwd, 'public', name)).json,
  );
  assert.ok(model.extensionsRequired.includes('EXT_meshopt_compression') && !model.animations);
  assert.ok(clip.extensionsRequired.includes('KEYTRIM_animation') && !clip.meshes);

  const browser = await launchBrowser();
  t.after(() => browser.close());
  viteBuild(cwd);
  for (const url of [await viteDev(t, cwd), await serve(t, join(cwd, 'dist'))]) {
    const page = await browser.newPage();
    const [complaints, models] = [[], new Set()];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on(
      'console',
      (line) =>
        /THREE\.(PropertyBinding|GLTFLoader)/.test(line.text()) && complaints.push(line.text()),
    );
    page.on(
      'request',
      (request) => request.url().endsWith('.glb') && models.add(request.url().slice(url.length)),
    );
    await page.goto(url);
    await page.waitForFunction(() => window.onclick);
    const picture = async () => (await page.locator('canvas').screenshot()).toString('base64');
    await picture();
    assert.equal(await picture(), await picture());
    assert.deepEqual([...models], ['hero.glb']);

    await page.locator('canvas').click();
    const pictures = new Set();
    for (let tries = 0; pictures.size < 4 && tries < 100; tries++) pictures.add(await picture());
    assert.deepEqual([pictures.size, complaints], [4, []]);
    assert.deepEqual([...models], ['hero.glb', 'hero.Walk.glb']);
    await page.close();
  }
});
