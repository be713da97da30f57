#!/usr/bin/env node
// usage: sweep.mjs KEYTRIM FOLDER [--share SHARE] [-- MORE FLAGS]
// Runs keytrim on every glTF 2.0 file below a folder and judges each output.
import { execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Asset } from './gltf/asset.mjs';
import { readClips } from './gltf/clip.mjs';
import { Scene } from './gltf/scene.mjs';
import { openPlayable } from './gltf/unpacked.mjs';
import { judge } from './gltf/verdict.mjs';

const {
  values,
  positionals: [keytrim, folder, ...more],
} = parseArgs({
  allowPositionals: true,
  options: { share: { type: 'string', default: '0' } },
});
if (!folder) {
  console.error('usage: sweep.mjs KEYTRIM FOLDER [--share SHARE] [-- MORE FLAGS]');
  process.exit(2);
}

const flag = (name) => more.join(' ').match(new RegExp(`--${name}[ =](\\S+)`))?.[1];
const constants = flag('constants') ?? 'two';
const defaults =
  constants === 'two' &&
  !['--for', '--meshopt', '--quantize', '--dedup', '--pack'].some((name) => more.includes(name));
const players = [...more.join(' ').matchAll(/--for[ =](\S+)/g)].map(([, name]) => name);
const nlerp =
  !players.length || players.some((name) => !['three', 'model-viewer', 'babylon'].includes(name));
const promises = {
  planted: Number(flag('planted') ?? 0.25),
  dropRest: constants === 'drop',
  defaults,
  nlerp,
};

const scratch = mkdtempSync(join(tmpdir(), 'keytrim-sweep-'));
const copy = join(scratch, 'inputs');
cpSync(folder, copy, { recursive: true, dereference: true });
execFileSync('chmod', ['-R', 'u+w', scratch]);
const files = readdirSync(copy, { recursive: true })
  .filter((name) => statSync(join(copy, name)).isFile())
  .sort();

/** Puts back the files in and below a subfolder that no longer match the originals, and names them. */
const restore = (subfolder) =>
  files.filter((name) => {
    if (subfolder !== '.' && !name.startsWith(`${subfolder}/`)) return false;
    const [path, bytes] = [join(copy, name), readFileSync(join(folder, name))];
    if (existsSync(path) && readFileSync(path).equals(bytes)) return false;
    writeFileSync(path, bytes);
    return true;
  });

/** The bytes of a file and its external buffers, less the names that link them, which depend on where it is written. */
function footprint(asset) {
  const [buffers, images] = ['buffers', 'images'].map((key) =>
    (asset.json[key] ?? []).filter(({ uri }) => uri && !uri.startsWith('data:')),
  );
  const names = [...buffers, ...images].map(({ uri }) => uri).join('');
  return buffers.reduce(
    (sum, { uri }) => sum + asset.resource(uri).length,
    asset.bytes.length - Buffer.byteLength(names),
  );
}

const counts = { passed: 0, failed: 0 };
for (const [n, file] of files.filter((name) => /\.(glb|gltf|vrma?)$/i.test(name)).entries()) {
  const before = Asset.open(join(folder, file));
  if (!before.json.asset?.version?.startsWith('2')) continue;
  // Beside the input a .gltf must spare the input's buffers; elsewhere it must still find its images.
  const outputs = [join(copy, dirname(file), `trimmed-${basename(file)}`)];
  if (/\.gltf$/i.test(file)) outputs.push(join(scratch, 'elsewhere', `${n}`, basename(file)));
  try {
    const tolerance =
      Number(values.share) && Number(values.share) * new Scene(before, readClips(before)).size;
    for (const output of outputs) {
      mkdirSync(dirname(output), { recursive: true });
      execFileSync(
        keytrim,
        [
          join(copy, file),
          '-o',
          output,
          ...(tolerance ? ['--tolerance', `${tolerance}m`] : []),
          ...more,
        ],
        { stdio: 'pipe' },
      );
      const damaged = restore(dirname(file));
      if (damaged.length) throw new Error(`the run changed ${damaged.join(', ')}`);
      const after = Asset.open(output);
      const { faults } = await judge(before, openPlayable(keytrim, output), {
        tolerance,
        ...promises,
      });
      if (footprint(after) > footprint(before) && flag('minimize') !== 'keys')
        faults.push('the file grew');
      if (faults.length)
        throw new Error(
          `${output === outputs[0] ? '' : 'written to another folder, '}${faults.join('; ')}`,
        );
    }
    counts.passed++;
  } catch (failure) {
    restore(dirname(file));
    counts.failed++;
    console.log(`${file}: ${failure.message.trim()}`);
  }
}
rmSync(scratch, { recursive: true });
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exit(counts.failed || !counts.passed ? 1 : 0);
