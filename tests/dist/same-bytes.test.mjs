// Every platform writes the bytes that Linux on x86-64 does. KEYTRIM_SAMPLES may name a folder of
// more files to try.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { describe, test } from 'node:test';
import { KEYTRIM, ROOT, temporaryFolder } from '../support/program.mjs';
import { exec, installNpm, installWindows } from './packages.mjs';
import { manySamples } from './samples.mjs';

const PLATFORMS = {
  aarch64: () => ['qemu-aarch64', join(ROOT, 'build/dist/linux-aarch64/keytrim')],
  Windows: () => ['wine', join(installWindows(), 'keytrim.exe')],
  WebAssembly: () => [join(installNpm(), 'node_modules/.bin/keytrim')],
};

const FLAGS = [
  '--constants two',
  '--meshopt',
  '--tolerance 0.1% --curve-tolerance 0.5% --curve-tolerance rotation=0.5deg',
  '--tolerance 1mm --minimize keys --curve-tolerance 0.001abs --curve-tolerance position=1mm',
  '--tolerance 0.02% --quantize --keep-values --constants one',
  '--tolerance 0.1% --meshopt --dedup --constants drop',
];

const folders = [temporaryFolder(await manySamples())];
if (process.env.KEYTRIM_SAMPLES) folders.push(resolve(process.env.KEYTRIM_SAMPLES));

/** The hash of each file that a run writes. */
function outputsOf(program, cwd, flags) {
  const output = temporaryFolder();
  exec([...program, '.', '-o', output, '-q', ...flags.split(' ')], { cwd });
  const names = readdirSync(output, { recursive: true });
  const files = names.filter((name) => statSync(join(output, name)).isFile());
  const hash = (name) =>
    createHash('sha1')
      .update(readFileSync(join(output, name)))
      .digest('hex');
  assert.ok(files.length > 0);
  return Object.fromEntries(files.map((name) => [name, hash(name)]));
}

test('keytrim calls no function that C libraries round differently', () => {
  const archive = join(dirname(KEYTRIM), 'libkeytrim_internal.a');
  const symbols = exec(['nm', '--undefined-only', '--print-file-name', archive]).stdout;
  // The angles that a report draws decide nothing.
  const stdout = symbols.replace(/^.*view_sampler.*$/gm, '');
  assert.match(stdout, / malloc$/m);
  const inexact = / (a?(sin|cos|tan)h?|atan2|sincos|exp\w*|log\w*|pow|cbrt|hypot)[fl]?$/gm;
  assert.equal(stdout.match(inexact), null);
});

const runs = folders.flatMap((cwd) =>
  FLAGS.map((flags) => ({ cwd, flags, expected: outputsOf([KEYTRIM], cwd, flags) })),
);

for (const [platform, install] of Object.entries(PLATFORMS)) {
  const skip = platform === 'aarch64' && process.env.KEYTRIM_AARCH64 === 'no';
  describe(platform, { skip }, () => {
    const program = install();
    for (const { cwd, flags, expected } of runs) {
      test(flags, () => assert.deepEqual(outputsOf(program, cwd, flags), expected));
    }
  });
}
