// The Windows zip, under wine.
import assert from 'node:assert/strict';
import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { swayingArm } from '../support/model.mjs';
import { ROOT, succeed, temporaryFolder } from '../support/program.mjs';
import {
  assertLicenses,
  assertStudio,
  exec,
  installWindows,
  PUBLIC_NAMES,
  testMainJob,
} from './packages.mjs';

const folder = installWindows();
const program = ['wine', join(folder, 'keytrim.exe')];
const keytrim = (args, options) => exec([...program, ...args], options);
const headersOf = (name) => exec(['x86_64-w64-mingw32-objdump', '-p', join(folder, name)]).stdout;

const ARM = swayingArm().glb();
const TRIMMED = succeed(['-', '-o', '-'], { input: ARM }).stdoutBytes;
const assertHolds = (path, bytes) => assert.ok(readFileSync(path).equals(bytes), path);

testMainJob(() => program);

test("the program and the DLL need only Windows' own libraries", () => {
  for (const name of ['keytrim.exe', 'keytrim.dll']) {
    const needed = [...headersOf(name).matchAll(/DLL Name: (.*)/g)].map((match) => match[1]);
    const isForeign = (dll) => !/^(kernel32|msvcrt|shell32|advapi32)\.dll$/i.test(dll);
    assert.ok(needed.length > 0);
    assert.deepEqual(needed.filter(isForeign), []);
  }
  assertLicenses(folder, ['mingw-w64', 'gcc']);
  assertStudio(folder);
});

test('the DLL exports the functions of the header, and the example runs on it', () => {
  const exported = [...headersOf('keytrim.dll').matchAll(/^\t\[ *\d+\] (\w+)$/gm)];
  assert.deepEqual(exported.map((match) => match[1]).sort(), PUBLIC_NAMES);
  const compile = ['x86_64-w64-mingw32-gcc-win32', join(ROOT, 'examples/trim_file.c')];
  exec([...compile, '-Iinclude', 'lib/keytrim.lib', '-o', 'example.exe'], { cwd: folder });
  const cwd = temporaryFolder({ 'in.glb': ARM });
  exec(['wine', join(folder, 'example.exe'), 'in.glb', 'out.glb'], { cwd });
  assertHolds(join(cwd, 'out.glb'), TRIMMED);
});

for (const [kind, path] of Object.entries({
  'a non-ASCII path': 'Größe 模型/ходьба 🦊.glb',
  'a path of over 260 characters': `${'a folder with a long name/'.repeat(14)}arm.glb`,
})) {
  test(`${kind} is read, written, trimmed in place and restored`, () => {
    const cwd = temporaryFolder({ [path]: ARM });
    const typed = path.replaceAll('/', '\\');
    const report = JSON.parse(keytrim([typed, '-o', `${typed}.out`, '--json'], { cwd }).stdout);
    assert.equal(report.files[0].input.replaceAll('\\', '/'), path);
    assertHolds(join(cwd, `${path}.out`), TRIMMED);
    keytrim([path.split('/')[0], '--in-place'], { cwd });
    assertHolds(join(cwd, path), TRIMMED);
    keytrim(['undo'], { cwd });
    assertHolds(join(cwd, path), ARM);
  });
}

test('a .gltf finds its buffer from a path with a drive letter', () => {
  const arm = swayingArm();
  const cwd = temporaryFolder({
    'in/arm.gltf': arm.gltf('b%C3%A4r.bin'),
    'in/bär.bin': arm.binary(),
  });
  const absolute = (path) => `Z:${join(cwd, path).replaceAll('/', '\\')}`;
  keytrim([absolute('in/arm.gltf'), '-o', absolute('small.gltf')], { cwd });
  succeed(['compare', 'in/arm.gltf', 'small.gltf', '--tolerance', '0.01mm'], { cwd });
});

test("it expands wildcards in paths, as Windows' shells do not, and not in options", () => {
  const cwd = temporaryFolder({ 'in/a.glb': ARM, 'in/B.GLB': ARM, 'in/c.vrm': ARM, sweep: '' });
  keytrim(['in\\*.glb', '-o', 'out\\', '--clip', 'sw*'], { cwd });
  assert.deepEqual(readdirSync(join(cwd, 'out')).sort(), ['B.GLB', 'a.glb']);
  assert.match(keytrim(['in\\*.gltf'], { cwd, status: 2 }).stderr, /\*\.gltf/);
});

test('standard input and output pass bytes unchanged', () => {
  const arm = swayingArm();
  arm.view(Buffer.from('\r\n \n \x1a'));
  const input = arm.glb();
  const expected = succeed(['-', '-o', '-'], { input }).stdoutBytes;
  assert.ok(expected.includes('\r\n \n \x1a'));
  assert.ok(keytrim(['-', '-o', '-'], { input }).stdoutBytes.equals(expected));
});

// Wine keeps an access list as a mode, of which only the bits for other users are faithful.
test('a file that is replaced keeps its access list', () => {
  const cwd = temporaryFolder({ 'arm.glb': ARM });
  chmodSync(join(cwd, 'arm.glb'), 0o600);
  keytrim(['arm.glb', '--in-place'], { cwd });
  assertHolds(join(cwd, 'arm.glb'), TRIMMED);
  assert.equal(statSync(join(cwd, 'arm.glb')).mode & 0o007, 0);
});

test('a journal made on Linux is undone on Windows', () => {
  const cwd = temporaryFolder({ 'Assets/arm.glb': ARM });
  succeed(['Assets', '--in-place'], { cwd });
  keytrim(['undo'], { cwd });
  assertHolds(join(cwd, 'Assets/arm.glb'), ARM);
});
