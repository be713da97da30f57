#!/usr/bin/env node
// usage: bench-rigs.mjs KEYTRIM FOLDER [--planted SHARE] [--at-most RATIO]
// Trims each Unity clip of FOLDER/rigs.json within a world tolerance, judges it, and sets its runtime keys
// against the best pair of per-curve tolerances.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { judgeWorld } from './unity-world.mjs';

const {
  values,
  positionals: [keytrim, folder],
} = parseArgs({
  allowPositionals: true,
  options: {
    planted: { type: 'string', default: '0.25' },
    'at-most': { type: 'string', default: 'Infinity' },
  },
});
const scratch = mkdtempSync(join(tmpdir(), 'keytrim-rigs-'));
const ratios = [];
let broken = 0;
for (const [file, { rig: prefab, size, tolerance, perCurve }] of Object.entries(
  JSON.parse(readFileSync(join(folder, 'rigs.json'))),
)) {
  const [input, output, rig] = [
    join(folder, file),
    join(scratch, file),
    prefab && join(folder, prefab),
  ];
  const flags = [
    '--tolerance',
    `${tolerance}m`,
    '--planted',
    values.planted,
    '--shell',
    `${(size * 0.02).toFixed(9)}m`,
  ];
  try {
    execFileSync(
      keytrim,
      [input, '-o', output, ...flags, ...(rig ? ['--rig', rig] : ['--find-rigs'])],
      { stdio: 'pipe' },
    );
    const { error, keysBefore, keysAfter, faults } = judgeWorld(input, output, {
      rig,
      tolerance,
      planted: Number(values.planted),
    });
    if (faults.length) throw new Error(faults.join('; '));
    ratios.push(keysAfter / perCurve.keys);
    console.log(
      `${file.padEnd(28)} ${keysAfter} of ${keysBefore} keys against ${perCurve.keys}, ratio ${ratios.at(-1).toFixed(3)}, error ${error.toPrecision(3)}`,
    );
  } catch (failure) {
    broken++;
    console.log(`${file.padEnd(28)} BROKEN: ${failure.message.trim().split('\n').at(-1)}`);
  }
}
rmSync(scratch, { recursive: true });
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`geometric mean ${mean.toFixed(3)} over ${ratios.length} clips, ${broken} broken`);
process.exit(!broken && mean <= Number(values['at-most']) ? 0 : 1);
