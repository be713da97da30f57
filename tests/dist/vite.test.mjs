// keytrim/vite, in fresh projects that have the npm tarball installed.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chownSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { figure } from '../../examples/figure/figure.mjs';
import { assertFaithful, open } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { succeed, writeFiles } from '../support/program.mjs';
import { exec, filesInManual, installNpm } from './packages.mjs';
import { viteBuild, viteDev, VITES } from './servers.mjs';

const ARM = swayingArm().glb();
const trimmed = (input, ...flags) => succeed(['-', '-o', '-', ...flags], { input }).stdoutBytes;
const download = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());

const configWith = (options) => `import keytrim from 'keytrim/vite';
  export default { plugins: [keytrim(${JSON.stringify(options)})], build: { assetsInlineLimit: 0 } };`;

function project(files, options = { tolerance: '1mm' }, vite = 'vite') {
  const cwd = installNpm({ vite, gltfpack: 'gltfpack' });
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

/** The answer to a request with headers that fetch would not send. */
async function ask(url, headers) {
  const [response] = await once(get(url, { headers, agent: false }), 'response');
  return response.resume();
}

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

    const [model, origin] = [`${url}split.gltf`, 'http://localhost:3000'];
    assert.equal((await ask(model, { origin })).headers['access-control-allow-origin'], origin);
    assert.equal((await ask(model, { host: 'other.test' })).statusCode, 403);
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

test("the manual's settings compress meshes and pack, and a VRM keeps its extension", () => {
  const avatar = swayingArm();
  avatar.json.extensionsUsed = ['VRMC_springBone'];
  avatar.json.extensions = { VRMC_springBone: { specVersion: '1.0' } };
  const cwd = project({
    'vite.config.js': filesInManual('web.md')['vite.config.js'],
    'public/hero.glb': figure().glb(),
    'public/avatar.glb': avatar.glb(),
  });
  assert.match(viteBuild(cwd).stderr, /avatar.glb keeps its meshes: .*VRMC_springBone/);
  const [hero, kept] = ['hero', 'avatar'].map((name) => open(built(cwd, name)).json);
  assert.ok(hero.extensionsUsed.includes('KHR_mesh_quantization'));
  assert.ok(hero.extensions.KEYTRIM_animation);
  assert.deepEqual(Object.keys(kept.extensions).sort(), ['KEYTRIM_animation', 'VRMC_springBone']);
});

test("a buffer's URI may start at the site's root, or have a query", async () => {
  const arm = swayingArm();
  const uris = { 'models/rooted': '/rooted.bin', queried: 'queried.bin?v=2' };
  const cwd = project({
    ...Object.fromEntries(
      Object.entries(uris).map(([name, uri]) => [`public/${name}.gltf`, arm.gltf(uri)]),
    ),
    'public/source.gltf': arm.gltf('source.bin'),
    'public/source.bin': arm.binary(),
    'public/rooted.bin': arm.binary(),
    'public/queried.bin': arm.binary(),
    'public/remote.gltf': arm.gltf('https://localhost/arm.bin'),
  });
  assert.match(viteBuild(cwd).stderr, /remote.gltf is left as it is/);
  for (const [name, uri, buffer] of [
    ['models/rooted', '../rooted.bin', 'rooted.bin'],
    ['queried', 'queried.bin?v=2', 'queried.bin'],
  ]) {
    const json = JSON.parse(readFileSync(join(cwd, `dist/${name}.gltf`)));
    assert.equal(json.buffers[0].uri, uri);
    json.buffers[0].uri = buffer;
    writeFiles(cwd, { 'dist/plain.gltf': JSON.stringify(json) });
    const pair = ['public/source.gltf', 'dist/plain.gltf'].map((path) => join(cwd, path));
    const { before, after } = await assertFaithful(...pair, {
      tolerance: 0.001,
    });
    assert.ok(after.keys < before.keys);
  }
});

test('a buffer stays whole for a model that is excluded or imported, however it is named', () => {
  const arm = swayingArm();
  const files = {
    'main.js': "import url from './imported.gltf'; console.log(url);",
    'imported.gltf': arm.gltf('/two.bin'),
    'public/one.gltf': arm.gltf('one.bin'),
    'public/skins/red.gltf': arm.gltf('../one.bin?v=2'),
    'public/two.gltf': arm.gltf('two.bin'),
    'public/one.bin': arm.binary(),
    'public/two.bin': arm.binary(),
  };
  const cwd = project(files, { tolerance: '1mm', exclude: ['**/red.gltf', '**/imported.gltf'] });
  assert.match(viteBuild(cwd).stderr, /one.gltf is left as it is: it shares a buffer with .*red/);
  for (const name of ['one.bin', 'two.bin']) {
    assert.ok(readFileSync(join(cwd, 'dist', name)).equals(arm.binary()), name);
  }
});

test('ten times the models in public/ are read ten times as often', () => {
  const arm = swayingArm({ keys: 4 });
  const counting = `import fs from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    const { readFile } = fs.promises;
    let reads = 0;
    fs.promises.readFile = (path, ...rest) => ((reads += /public.*gltf$/.test(path)), readFile(path, ...rest));
    syncBuiltinESMExports();
    process.on('exit', () => console.log('reads', reads));
    ${configWith({})}`;
  const [few, many] = [3, 30].map((count) => {
    const cwd = project({ 'vite.config.js': counting });
    for (let i = 0; i < count; i++) {
      writeFiles(cwd, {
        [`public/${i}.gltf`]: arm.gltf(`${i}.bin`),
        [`public/${i}.bin`]: arm.binary(),
      });
    }
    return Number(viteBuild(cwd).stdout.match(/reads (\d+)/)[1]);
  });
  assert.ok(few >= 3 && many <= 10 * few, `${few} reads became ${many}`);
});

test("a keytrim.json above the repository, or another user's, makes no build lossy", () => {
  const lossy = '{ "tolerance": "1%" }';
  const top = project({
    'keytrim.json': lossy,
    'app/.git/HEAD': '',
    'app/index.html': '',
    'app/vite.config.js': configWith({}),
    'app/public/arm.glb': ARM,
  });
  const build = () =>
    exec([process.execPath, 'node_modules/vite/bin/vite.js', 'build', 'app'], { cwd: top });
  assert.match(build().stdout, /lossless/);
  writeFiles(top, { 'app/keytrim.json': lossy });
  assert.match(build().stdout, /moves at most/);
  // Only root can give a file away.
  if (process.getuid() !== 0) return;
  chownSync(join(top, 'app/keytrim.json'), 1, 1);
  const { stdout, stderr } = build();
  assert.match(stdout, /lossless/);
  assert.match(stderr, /belongs to another user/);
});
