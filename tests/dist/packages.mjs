// Installs the packages of dist/ in temporary folders, and gives each the job that all must do.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { figure } from '../../examples/figure/figure.mjs';
import { assertFaithful, judgeUnity } from '../support/judge.mjs';
import { ROOT, temporaryFolder } from '../support/program.mjs';
import { exec, packageFile } from './project.mjs';
import { recordedClip } from './samples.mjs';

export * from './project.mjs';

export const HEADER = readFileSync(join(ROOT, 'include/keytrim.h'), 'utf8');
export const VERSION = HEADER.match(/#define KEYTRIM_VERSION "(.*)"/)[1];

/** The functions that keytrim.h declares, sorted. */
export const PUBLIC_NAMES = [...HEADER.matchAll(/^KEYTRIM_API [^(]*?(\w+)\(/gm)]
  .map((match) => match[1])
  .sort();

/** What packaging/test-dist found that this machine can build. */
export const HAS_ZIG = process.env.KEYTRIM_HAS_ZIG === 'yes';
export const HAS_MACOS = HAS_ZIG && process.env.KEYTRIM_MACOS !== 'no';

/** Unpacks the Windows zip, and returns the folder that holds keytrim.exe. */
export function installWindows() {
  const cwd = temporaryFolder();
  exec(['unzip', '-q', packageFile(/\.zip$/)], { cwd });
  return join(cwd, readdirSync(cwd)[0]);
}

/** The names that a Linux library shows to programs, sorted. */
export function exportsOf(library) {
  const table = library.endsWith('.a') ? '--extern-only' : '--dynamic';
  const { stdout } = exec(['nm', table, '--defined-only', '--format=just-symbols', library]);
  return stdout.match(/^[^\s:]+$/gm).sort();
}

/** Asserts that a package holds keytrim's licence, and in licenses/ those of all that it links. */
export function assertLicenses(folder, runtimes) {
  const own = readdirSync(folder).find((name) => name.startsWith('LICENSE'));
  assert.match(readFileSync(join(folder, own), 'utf8'), /The keytrim authors/);
  const names = readdirSync(join(folder, 'licenses'));
  for (const library of ['draco', 'libdeflate', ...runtimes]) {
    const name = names.find((candidate) => candidate.startsWith(library));
    assert.ok(name, `no licence for ${library}`);
    assert.match(readFileSync(join(folder, 'licenses', name), 'utf8'), /copyright/i);
  }
}

/** Asserts that a package's folder holds the studio of dist/. */
export function assertStudio(folder) {
  const studio = readFileSync(packageFile(/^keytrim-studio-/));
  assert.ok(studio.equals(readFileSync(join(folder, 'keytrim-studio.html'))));
}

/** What one of LLVM's tools prints. */
export function llvm(tool, ...args) {
  const folder = exec(['llvm-config', '--bindir']).stdout.trim();
  return exec([join(folder, `llvm-${tool}`), ...args]).stdout;
}

/** The main job. `program` gives the words that start keytrim; it is asked once tests run. */
export function testMainJob(program) {
  const files = { 'figure.glb': figure().glb(), 'take.anim': Buffer.from(recordedClip()) };
  const keytrim = (cwd, ...args) => exec([...program(), ...args], { cwd });

  test('it trims a glTF file within a tolerance', async () => {
    const cwd = temporaryFolder(files);
    keytrim(cwd, 'figure.glb', '-o', 'small.glb', '--tolerance', '1mm');
    const paths = ['figure.glb', 'small.glb'].map((name) => join(cwd, name));
    const { before, after } = await assertFaithful(...paths, { tolerance: 0.001 });
    assert.ok(after.keys < before.keys / 2, `${before.keys} keys became ${after.keys}`);
  });

  test('it trims a Unity clip', () => {
    const cwd = temporaryFolder(files);
    keytrim(cwd, 'take.anim', '-o', 'small.anim');
    const verdict = judgeUnity(join(cwd, 'take.anim'), join(cwd, 'small.anim'));
    assert.ok(verdict.ok, verdict.firstProblem);
    assert.ok(verdict.keysAfter < verdict.keysBefore);
  });

  test('it trims a folder in place, and undoes that', () => {
    const cwd = temporaryFolder(files);
    const intact = () =>
      Object.entries(files).map(([name, bytes]) => readFileSync(join(cwd, name)).equals(bytes));
    keytrim(cwd, '.', '--in-place');
    assert.deepEqual(intact(), [false, false]);
    keytrim(cwd, 'undo');
    assert.deepEqual(intact(), [true, true]);
  });
}
