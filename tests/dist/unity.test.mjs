// The Unity package: its files, and its C# under Mono on the library that it ships. No Unity runs
// here, so unity/StandIn.cs takes the editor's place.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, temporaryFolder } from '../support/program.mjs';
import {
  assertLicenses,
  assertStudio,
  exec,
  HAS_MACOS,
  HAS_ZIG,
  llvm,
  packageFile,
  PUBLIC_NAMES,
  VERSION,
} from './packages.mjs';

const cwd = temporaryFolder();
exec(['tar', '-xzf', packageFile(/^org\.keytrim\.editor-.*\.tgz$/)], { cwd });
const folder = join(cwd, 'package');
const paths = readdirSync(folder, { recursive: true });
const read = (path) => readFileSync(join(folder, path), 'utf8');

test('it has a manifest and its licences, and says that Unity has not run it', () => {
  const { version, description } = JSON.parse(read('package.json'));
  assert.equal(version, VERSION);
  assert.match(description, /untested in Unity/);
  assert.match(read('README.md'), /untested in Unity/);
  assertLicenses(folder, ['mingw-w64', 'gcc']);
  assertStudio(join(folder, 'Documentation~'));
});

test('every asset has a .meta file with a GUID of its own', () => {
  const assets = paths.filter((path) => !/~|\.meta$/.test(path));
  const guids = assets.map((path) => read(`${path}.meta`).match(/^guid: ([0-9a-f]{32})$/m)[1]);
  assert.equal(new Set(guids).size, paths.filter((path) => path.endsWith('.meta')).length);
  assert.match(read('Plugins/Windows/keytrim.dll.meta'), /OS: Windows/);
  assert.match(read('Plugins/Linux/libkeytrim.so.meta'), /OS: Linux/);
});

test('the plug-ins offer what the C# imports, and need only the C library', () => {
  const imports = read('Editor/Core/Native.cs').match(/keytrim_\w+(?=\()/g);
  const isUnknown = (name) => !PUBLIC_NAMES.includes(name);
  assert.deepEqual(imports.filter(isUnknown), []);
  assert.ok(existsSync(join(folder, 'Plugins/Windows/keytrim.dll')));
  const { stdout } = exec(['readelf', '--dynamic', join(folder, 'Plugins/Linux/libkeytrim.so')]);
  for (const name of stdout.match(/(?<=\(NEEDED\).*\[).*(?=\])/g)) {
    assert.match(name, /^(lib(c|m|pthread)\.so|ld-linux)/);
  }
});

test('the Linux plug-in asks for no glibc after 2.28', { skip: !HAS_ZIG }, () => {
  const plugin = join(folder, 'Plugins/Linux/libkeytrim.so');
  const minors = exec(['readelf', '--version-info', plugin]).stdout.match(/(?<=GLIBC_2\.)\d+/g);
  assert.ok(Math.max(...minors) <= 28, `${minors}`);
});

test('the macOS plug-in has both processors', { skip: !HAS_MACOS }, () => {
  const plugin = join(folder, 'Plugins/macOS/libkeytrim.dylib');
  assert.match(llvm('lipo', '-archs', plugin), /^(?=.*x86_64)(?=.*arm64)/);
  assert.match(read('Plugins/macOS/libkeytrim.dylib.meta'), /CPU: AnyCPU[^]*OS: OSX/);
});

const sources = paths.filter((path) => path.endsWith('.cs')).map((path) => join(folder, path));
const tests = join(ROOT, 'tests/dist/unity');
const own = readdirSync(tests).map((name) => join(tests, name));
exec(['mcs', '-warn:4', '-warnaserror', '-debug', '-out:tests.exe', ...sources, ...own], { cwd });

const env = { LD_LIBRARY_PATH: join(folder, 'Plugins/Linux') };
const mono = (...args) =>
  exec(['mono', '--debug', join(cwd, 'tests.exe'), ...args], { cwd: temporaryFolder(), env })
    .stdout;

test('the C# lays its structs out as the header does', () => {
  const checks = mono('layout')
    .trim()
    .split('\n')
    .map((line) => {
      const [name, size, field, offset] = line.split(' ');
      const type = `keytrim${name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}`;
      const whole = field === 'struct_size' ? ` && sizeof(${type}) == ${size}` : '';
      return `_Static_assert(offsetof(${type}, ${field}) == ${offset}${whole}, "${line}");`;
    });
  assert.ok(checks.length > 100);
  const folder = temporaryFolder({ 'layout.c': ['#include <keytrim.h>', ...checks].join('\n') });
  exec(['cc', '-fsyntax-only', `-I${join(ROOT, 'include')}`, 'layout.c'], { cwd: folder });
});

for (const name of mono().trim().split('\n')) {
  test(`under Mono: ${name}`, () => assert.equal(mono(name), 'passed\n'));
}
