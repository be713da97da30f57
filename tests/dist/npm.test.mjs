// The npm tarball in an empty project: its command line, and its module in Node and in a page.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launchBrowser } from '../support/browser.mjs';
import { swayingArm } from '../support/model.mjs';
import { ROOT, run, succeed, temporaryFolder, writeFiles } from '../support/program.mjs';
import {
  assertLicenses,
  assertStudio,
  exec,
  installNpm,
  packageFile,
  testMainJob,
  VERSION,
} from './packages.mjs';
import { recordedClip } from './samples.mjs';

const project = installNpm();
const installed = join(project, 'node_modules/keytrim');
const bin = join(project, 'node_modules/.bin/keytrim');
writeFiles(project, { 'module.js': "export * from 'keytrim';" });
const { trim, compare, KeytrimError } = await import(pathToFileURL(join(project, 'module.js')));

const ARM = swayingArm({ clips: ['sway', 'nod'] }).glb();
const CLIP = Buffer.from(recordedClip());
const natively = (input, flags) => succeed(['-', '-o', '-', ...flags], { input }).stdoutBytes;

test('the package runs no script, needs no other, and carries its licences', () => {
  const manifest = JSON.parse(fs.readFileSync(join(installed, 'package.json')));
  assert.equal(manifest.version, VERSION);
  assert.deepEqual([manifest.scripts, manifest.dependencies], [undefined, undefined]);
  assertLicenses(installed, ['wasi-libc', 'libc++', 'libclang-rt']);
  assertStudio(installed);
});

test('it installs beside any version of its optional peers', () => {
  const peers = { vite: '5.4.0', gltfpack: '0.18.0', '@gltf-transform/core': '3.0.0' };
  const cwd = temporaryFolder({ 'package.json': '{}' });
  const tarballs = Object.entries(peers).map(([name, version]) => {
    const folder = temporaryFolder({ 'package.json': JSON.stringify({ name, version }) });
    return exec(['npm', 'pack', '--silent', folder], { cwd }).stdout.trim();
  });
  exec(['npm', 'install', '--offline', ...tarballs, packageFile(/^keytrim-.*\.tgz$/)], { cwd });
});

test('installing the repository itself fails, and says how to build the package', () => {
  // Without the development packages, which npm would first download.
  const { devDependencies, ...manifest } = JSON.parse(fs.readFileSync(join(ROOT, 'package.json')));
  const source = temporaryFolder({ 'package.json': JSON.stringify(manifest) });
  for (const name of ['.npmrc', 'scripts'])
    fs.cpSync(join(ROOT, name), join(source, name), { recursive: true });
  const git =
    'git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm a';
  exec(['sh', '-ec', git], { cwd: source });
  const cwd = temporaryFolder({ 'package.json': '{}' });
  const install = ['npm', 'install', '--offline', `git+${pathToFileURL(source)}`];
  assert.match(exec(install, { cwd, status: 1 }).stderr, /Clang[^]*make npm/);
  exec([...install, '--ignore-scripts'], { cwd });
  assert.match(exec(['node_modules/.bin/keytrim'], { cwd, status: 1 }).stderr, /make npm/);
});

describe('the command line', () => {
  testMainJob(() => [bin]);

  test('npx prints what the native program does, and ends with the same status', () => {
    writeFiles(project, { 'arm.glb': ARM, 'broken.glb': ARM.subarray(0, 99) });
    const lines = [
      '--help',
      'arm.glb --tolerance 1mm -v',
      'arm.glb --check',
      'broken.glb',
      'no.glb',
    ];
    for (const args of lines.map((line) => line.split(' '))) {
      const { status, stdout, stderr } = run(args, { cwd: project });
      const ours = exec(['npx', '--offline', 'keytrim', ...args], { cwd: project, status });
      assert.deepEqual([ours.stdout, ours.stderr], [stdout, stderr]);
    }
  });

  test('standard input and output carry more than a pipe holds', () => {
    const model = swayingArm();
    model.view(new Uint32Array(500_000).map((_, i) => i));
    const input = model.glb();
    assert.ok(exec([bin, '-', '-o', '-'], { input }).stdoutBytes.equals(natively(input, [])));
  });

  test('in place, a file keeps its mode and a link stays a link', () => {
    const cwd = temporaryFolder({ '模型/arm.glb': ARM });
    const [file, link] = [join(cwd, '模型/arm.glb'), join(cwd, 'link.glb')];
    fs.chmodSync(file, 0o640);
    fs.symlinkSync('模型/arm.glb', link);
    exec([bin, 'link.glb', '--in-place'], { cwd });
    assert.ok(fs.readFileSync(file).equals(natively(ARM, [])));
    assert.equal(fs.statSync(file).mode & 0o777, 0o640);
    assert.ok(fs.lstatSync(link).isSymbolicLink());
    succeed(['undo'], { cwd });
    assert.ok(fs.readFileSync(file).equals(ARM));
  });

  test('it waits for the lock that the native program takes, and heeds Ctrl+C', async () => {
    const cwd = temporaryFolder({ 'arm.glb': ARM });
    fs.mkdirSync(join(cwd, '.keytrim'));
    const held = fs.openSync(join(cwd, '.keytrim/lock'), 'w');
    exec(['flock', '-x', '0'], { stdio: [held, 'pipe', 'pipe'] });
    const child = spawn(bin, ['arm.glb', '--in-place'], { cwd });
    const [message] = await once(child.stderr, 'data');
    child.kill('SIGINT');
    assert.deepEqual(await once(child, 'exit'), [null, 'SIGINT']);
    fs.closeSync(held);
    assert.match(String(message), /wait/i);
    assert.ok(fs.readFileSync(join(cwd, 'arm.glb')).equals(ARM));
  });
});

describe('the module', () => {
  for (const [input, options, line] of [
    [ARM, { tolerance: 0 }, '--tolerance 0'],
    [ARM, { tolerance: '2mm', meshopt: true, dedup: true }, '--tolerance 2mm --meshopt --dedup'],
    [ARM, { for: ['three', 'babylon'], meshopt: false }, '--for three --for babylon --no-meshopt'],
    [ARM, { tolerance: '2mm', pack: true }, '--tolerance 2mm --pack'],
    [ARM, { maxSize: '8k', quantize: true }, '--max-size 8k --quantize'],
    [ARM, { constants: 'drop', clip: ['nod'] }, '--constants drop --clip nod'],
    [ARM, { keepTimes: [0.5, 1], minimize: 'keys' }, '--keep-times 0.5,1 --minimize keys'],
    [
      ARM,
      { tolerance: '1%', joint: 'joint2=1mm', planted: 0.5, shell: '3cm', keepValues: true },
      '--tolerance 1% --joint joint2=1mm --planted 0.5 --shell 3cm --keep-values',
    ],
    [CLIP, { keepLastKeys: true, flatSlope: 0.01 }, '--keep-last-keys --flat-slope 0.01'],
    [CLIP, { curveTolerance: ['1%', '1mm'] }, '--curve-tolerance 1% --curve-tolerance 1mm'],
  ]) {
    test(`trim does as ${line}`, async () => {
      const { data, summary } = await trim(input, options);
      assert.ok(natively(input, line.split(' ')).equals(data));
      assert.equal(summary.after.file_bytes, data.length);
    });
  }

  test('a Unity clip that is given what it has spent gets only the rest', async () => {
    const options = { curveTolerance: '1%' };
    const { data, spent } = await trim(CLIP, options);
    assert.deepEqual(JSON.parse(spent), { version: 1, share: 0.01, transforms: true });
    const second = await trim(data, { ...options, spent });
    assert.ok(second.summary.warning_codes.includes('already-spent') && !second.summary.lossy);
    assert.equal(second.spent, spent);
    assert.equal((await trim(CLIP)).spent, undefined);
  });

  test('a .gltf takes and returns its buffers, and a rig lends its mesh', async () => {
    const arm = swayingArm();
    const text = new TextEncoder().encode(arm.gltf('the%20arm.bin'));
    const buffers = { 'the arm.bin': arm.binary() };
    const small = await trim(text.buffer, { buffers, tolerance: '1mm', rig: ARM });
    assert.ok(small.buffers['the arm.bin'].length < arm.binary().length);
    const options = { buffers, otherBuffers: small.buffers, tolerance: '1mm' };
    assert.equal((await compare(text, small.data, options)).summary.within_tolerance, true);
    await assert.rejects(trim(text), { code: 'IO', message: /the arm\.bin.*options\.buffers/ });
  });

  test('clips go to files of their own as on the command line, and come back', async () => {
    const { data, clipFiles } = await trim(ARM, { tolerance: '1mm', splitClips: 'arm.glb' });
    const cwd = temporaryFolder({ 'arm.glb': ARM });
    succeed(['arm.glb', '-o', 'out/', '--split-clips', '--tolerance', '1mm'], { cwd });
    assert.deepEqual(
      clipFiles.map(({ clip }) => clip),
      ['sway', 'nod'],
    );
    for (const file of [{ name: 'arm.glb', data }, ...clipFiles]) {
      assert.ok(fs.readFileSync(join(cwd, 'out', file.name)).equals(file.data), file.name);
    }
    const joined = await trim(data, { addClips: clipFiles });
    const { summary } = await compare(ARM, joined.data, { tolerance: '1mm' });
    assert.equal(summary.within_tolerance, true);
  });

  test('an added .gltf brings its own buffers', async () => {
    const other = swayingArm({ clips: ['wave'] });
    const file = { name: 'wave.gltf', data: Buffer.from(other.gltf('wave.bin')) };
    const addClips = [{ ...file, buffers: { 'wave.bin': other.binary() } }];
    const { summary } = await trim(ARM, { addClips });
    assert.deepEqual(
      summary.clips.map(({ name }) => name),
      ['sway', 'nod', 'wave'],
    );
    await assert.rejects(trim(ARM, { addClips: [file] }), { code: 'IO', message: /addClips/ });
  });

  test('`pack: false` gives standard glTF with the same keys', async () => {
    const packed = await trim(ARM, { tolerance: '1mm', pack: true });
    const plain = await trim(packed.data, { pack: false });
    assert.ok(natively(packed.data, ['--no-pack']).equals(plain.data));
    assert.equal(plain.summary.after.keys, packed.summary.after.keys);
  });

  test('compare measures, gates and draws', async () => {
    const { data, summary } = await trim(ARM, { tolerance: '5mm' });
    const verdict = await compare(ARM, data, { tolerance: '0.1mm', report: true });
    assert.equal(verdict.summary.within_tolerance, false);
    assert.ok(Math.abs(verdict.summary.world.error / summary.world.error - 1) < 0.02);
    assert.match(verdict.report, /^<!doctype html>/i);
  });

  test('a failure has a code and a cause', async () => {
    for (const [code, message, call] of [
      ['INVALID', /./, () => trim(ARM.subarray(0, 99))],
      ['ARGUMENT', /Uint8Array/, () => trim('arm.glb')],
      ['ARGUMENT', /unit|mm/, () => trim(ARM, { tolerance: 1 })],
      ['ARGUMENT', /inPlace/, () => trim(ARM, { inPlace: true })],
      ['ARGUMENT', /^meshopt/, () => trim(CLIP, { meshopt: true })],
      ['ARGUMENT', /^splitClips/, () => trim(CLIP, { splitClips: true })],
      ['ARGUMENT', /^addClips/, () => trim(ARM, { addClips: [ARM] })],
      ['ARGUMENT', /loader/, () => trim(ARM, { pack: true, for: 'godot' })],
      ['NO_MATCH', /sway/, () => trim(ARM, { clip: 'swey' })],
      ['NO_FIT', /./, () => trim(ARM, { maxSize: 10 })],
      ['CANCELLED', /./, () => trim(ARM, { tolerance: '1mm', onProgress: () => false })],
    ]) {
      await assert.rejects(call, KeytrimError);
      await assert.rejects(call, { code, message });
    }
  });

  test('its types fit the summaries that it returns, and catch a wrong option', async () => {
    const results = [trim(ARM, { tolerance: '1mm' }), trim(CLIP), compare(ARM, ARM)];
    const summaries = (await Promise.all(results)).map(({ summary }) => summary);
    writeFiles(project, {
      'types.ts': `import { trim, type Summary } from 'keytrim';
        export const summaries: Summary[] = ${JSON.stringify(summaries)};
        export const data: Uint8Array = (await trim(new ArrayBuffer(0), { tolerance: '1mm' })).data;
        // @ts-expect-error
        await trim(data, { tolerance: 1 });`,
    });
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--lib', 'es2022'];
    exec([join(ROOT, 'node_modules/.bin/tsc'), ...flags, 'types.ts'], { cwd: project });
  });

  test('in Chromium it writes the same bytes', async (t) => {
    const server = createServer(({ url }, response) => {
      const isFile = fs.readdirSync(installed).includes(url.slice(1));
      response.setHeader('Content-Type', url.endsWith('.js') ? 'text/javascript' : 'text/html');
      response.end(isFile ? fs.readFileSync(join(installed, url)) : '');
    }).listen(0, '127.0.0.1');
    t.after(() => server.close());
    const browser = await launchBrowser();
    t.after(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    const { data, within } = await page.evaluate(
      async (numbers) => {
        const { trim, compare } = await import('/browser.js');
        const bytes = Uint8Array.from(numbers);
        const { data } = await trim(bytes, { tolerance: '1mm', meshopt: true });
        const { summary } = await compare(bytes, data, { tolerance: '1mm' });
        return { data: [...data], within: summary.within_tolerance };
      },
      [...ARM],
    );
    assert.ok(natively(ARM, ['--tolerance', '1mm', '--meshopt']).equals(Buffer.from(data)));
    assert.equal(within, true);
  });
});
