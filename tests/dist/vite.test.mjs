// keytrim/vite, in fresh projects that have the npm tarball installed.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { figure } from '../../examples/figure/figure.mjs';
import { launchBrowser } from '../support/browser.mjs';
import { assertFaithful } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { succeed, writeFiles } from '../support/program.mjs';
import { filesInManual, installNpm } from './packages.mjs';
import { serve, viteBuild, viteDev, VITES } from './servers.mjs';

const ARM = swayingArm().glb();
const trimmed = (input, ...flags) => succeed(['-', '-o', '-', ...flags], { input }).stdoutBytes;
const download = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());

const configWith = (options) => `import keytrim from 'keytrim/vite';
  export default { plugins: [keytrim(${JSON.stringify(options)})], build: { assetsInlineLimit: 0 } };`;

function project(files, options = { tolerance: '1mm' }, vite = 'vite') {
  const cwd = installNpm({ vite });
  writeFiles(cwd, {
    'vite.config.js': configWith(options),
    'index.html': '<script type="module" src="/main.js"></script>',
    'main.js': '',
    ...files,
  });
  return cwd;
}

function built(cwd, name) {
  const names = readdirSync(join(cwd, 'dist'), { recursive: true });
  const found = names.filter((path) => new RegExp(`(^|/)${name}[-\\w]*\\.glb$`).test(path));
  assert.equal(found.length, 1, `${name} in ${names}`);
  return readFileSync(join(cwd, 'dist', found[0]));
}

test('a three.js project set up by the manual plays the trimmed model', async (t) => {
  const cwd = installNpm({ vite: 'vite', three: 'three' });
  const hero = figure().glb();
  writeFiles(cwd, { ...filesInManual('vite.md'), 'src/hero.glb': hero });
  const expected = trimmed(hero, '--tolerance', '0.1%', '--for', 'three');
  const browser = await launchBrowser();
  t.after(() => browser.close());
  viteBuild(cwd);
  for (const url of [await viteDev(t, cwd), await serve(t, join(cwd, 'dist'))]) {
    const page = await browser.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    const request = page.waitForRequest((request) => request.resourceType() === 'fetch');
    await page.goto(url);
    assert.ok(expected.equals(await download((await request).url())));
    // A blank canvas gives one picture, and a model that stands still one more.
    const pictures = new Set();
    for (let tries = 0; pictures.size < 4 && tries < 100; tries++) {
      pictures.add((await page.locator('canvas').screenshot()).toString('base64'));
    }
    assert.deepEqual([pictures.size, errors], [4, []]);
    await page.close();
  }
});

for (const [version, vite] of Object.entries(VITES)) {
  test(`Vite ${version} gets imported and public models trimmed, built and in development`, async (t) => {
    const [other, split] = [swayingArm({ clips: ['nod'] }).glb(), swayingArm()];
    const files = {
      'main.js': `import url from './imported.glb';
        console.log(url, new URL('./named.glb', import.meta.url).href);`,
      'imported.glb': ARM,
      'named.glb': other,
      'public/the models/arm.glb': ARM,
      'public/split.gltf': split.gltf('split.bin'),
      'public/split.bin': split.binary(),
    };
    const cwd = project(files, undefined, vite);
    const [small, smallOther] = [ARM, other].map((model) => trimmed(model, '--tolerance', '1mm'));
    assert.match(viteBuild(cwd).stdout, /keytrim: imported.glb: .* kB → .* moves at most/);
    assert.deepEqual(
      ['imported', 'named', 'arm'].map((name) => built(cwd, name)),
      [small, smallOther, small],
    );
    const pair = ['public', 'dist'].map((folder) => join(cwd, folder, 'split.gltf'));
    const { before, after } = await assertFaithful(...pair, { tolerance: 0.001 });
    assert.ok(after.keys < before.keys);
    assert.ok(readFileSync(join(cwd, 'imported.glb')).equals(ARM));

    const url = await viteDev(t, cwd);
    assert.ok(small.equals(await download(`${url}the%20models/arm.glb`)));
    for (const name of ['split.gltf', 'split.bin']) {
      assert.ok(readFileSync(join(cwd, 'dist', name)).equals(await download(url + name)));
    }
  });
}

test('the cache serves until the model or the settings change', () => {
  const cwd = project({ 'public/arm.glb': ARM });
  const cache = join(cwd, 'node_modules/.vite/keytrim');
  const entries = () => {
    viteBuild(cwd);
    const names = readdirSync(cache).filter((name) => name.endsWith('.json'));
    return names.map((name) => statSync(join(cache, name)).mtimeMs);
  };
  assert.deepEqual(entries(), entries());
  const other = swayingArm({ clips: ['nod'] }).glb();
  writeFiles(cwd, { 'public/arm.glb': other });
  assert.equal(entries().length, 2);
  writeFiles(cwd, { 'keytrim.json': '{ "quantize": true }' });
  assert.equal(entries().length, 3);
  assert.ok(built(cwd, 'arm').equals(trimmed(other, '--tolerance', '1mm', '--quantize')));
});

test('keytrim.json and its overrides apply, and `exclude` leaves a model alone', () => {
  const settings = { tolerance: '1mm', overrides: [{ files: 'props/*', tolerance: '1cm' }] };
  const models = ['near', 'props/far', 'raw'].map((name) => [`public/${name}.glb`, ARM]);
  const files = { 'keytrim.json': JSON.stringify(settings), ...Object.fromEntries(models) };
  const cwd = project(files, { exclude: '**/raw.glb' });
  viteBuild(cwd);
  assert.deepEqual(
    ['near', 'far', 'raw'].map((name) => built(cwd, name)),
    [trimmed(ARM, '--tolerance', '1mm'), trimmed(ARM, '--tolerance', '1cm'), ARM],
  );
});

test('a broken model or a misspelt setting fails the build, by its file', () => {
  const cwd = project({ 'public/arm.glb': ARM.subarray(0, 999) });
  assert.match(viteBuild(cwd, 1).stderr, /public\/arm\.glb: /);
  writeFiles(cwd, { 'public/arm.glb': ARM, 'keytrim.json': '{\n"tolerence": "1mm" }' });
  assert.match(viteBuild(cwd, 1).stderr, /keytrim\.json: line 2: .*tolerance/);
});
