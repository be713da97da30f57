#!/usr/bin/env node
// usage: bench.mjs KEYTRIM FOLDER RACE [--share 0.001] [--at-most RATIO]
// Runs keytrim over a folder's models, judges each output, and sets it against FOLDER/peers.json.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Asset } from './gltf/asset.mjs';
import { RACES } from './gltf/races.mjs';
import { openPlayable } from './gltf/unpacked.mjs';
import { judge } from './gltf/verdict.mjs';
import { weighPacked } from './gltf/weight.mjs';

const {
  values,
  positionals: [keytrim, folder, name],
} = parseArgs({
  allowPositionals: true,
  options: {
    share: { type: 'string', default: '0.001' },
    'at-most': { type: 'string', default: 'Infinity' },
  },
});
const race = RACES[name];
if (!race) {
  console.error(
    `usage: bench.mjs KEYTRIM FOLDER ${Object.keys(RACES).join('|')} [--share 0.001] [--at-most RATIO]`,
  );
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), 'keytrim-bench-'));
const ratios = [];
let broken = 0;
for (const [file, peers] of Object.entries(JSON.parse(readFileSync(join(folder, 'peers.json'))))) {
  const [input, output] = [join(folder, file), join(scratch, file)];
  const tuned = peers.tuned[values.share];
  const tolerance = race.rival ? tuned.tolerance : 0;
  const flags = race.rival
    ? [...race.flags, '--tolerance', `${tolerance}m`, '--planted', '1']
    : race.flags;
  try {
    const started = performance.now();
    execFileSync(keytrim, [input, '-o', output, ...flags], { stdio: 'pipe' });
    const milliseconds = performance.now() - started;
    const [original, trimmed] = [input, output].map(Asset.open);
    const playable = openPlayable(keytrim, output);
    const { before, error, faults, ...report } = await judge(original, playable, {
      tolerance,
      planted: 1,
      dropRest: race.dropRest,
    });
    const after = name === 'packed' ? weighPacked(trimmed) : report.after;
    const leftOver = trimmed.bytes.length - after.bytes - (original.bytes.length - before.bytes);
    if (leftOver > 1024 + 0.02 * before.bytes)
      faults.push(`${leftOver} bytes of old animation data are still in the file`);
    if (faults.length) throw new Error(faults.join('; '));
    const theirs = (race.rival ? tuned[race.rival] : peers.original)?.[race.figure];
    if (theirs) ratios.push(after[race.figure] / theirs);
    const against = theirs
      ? `against ${theirs}, ratio ${ratios.at(-1).toFixed(3)}`
      : '(no rival setting meets the tolerance)';
    console.log(
      `${file.padEnd(28)} ${after[race.figure]} ${race.figure} ${against}, error ${error.toPrecision(3)}, ${milliseconds.toFixed(0)} ms`,
    );
  } catch (failure) {
    broken++;
    console.log(`${file.padEnd(28)} BROKEN: ${failure.message.trim()}`);
  }
}
rmSync(scratch, { recursive: true });

const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(
  `${name}: geometric mean ${mean.toFixed(3)} over ${ratios.length} models, worst ${Math.max(...ratios).toFixed(3)}, ${broken} broken`,
);
process.exit(!broken && mean <= Number(values['at-most']) ? 0 : 1);
