#!/usr/bin/env node
// usage: sweep-unity.mjs KEYTRIM FOLDER [--tolerance X] [--at-most RATIO]
// Runs keytrim on every Unity text asset in a folder and judges each output. RATIO is keys kept over keys before.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

const {
  values: { tolerance, 'at-most': atMost },
  positionals: [keytrim, folder],
} = parseArgs({
  allowPositionals: true,
  options: { tolerance: { type: 'string' }, 'at-most': { type: 'string', default: '1' } },
});
if (!folder) {
  console.error('usage: sweep-unity.mjs KEYTRIM FOLDER [--tolerance X] [--at-most RATIO]');
  process.exit(2);
}

const judge = fileURLToPath(new URL('unity.mjs', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'keytrim-sweep-'));
const counts = { passed: 0, failed: 0, before: 0, after: 0 };
for (const file of readdirSync(folder).sort()) {
  const [input, output] = [join(folder, file), join(scratch, file)];
  if (!readFileSync(input).subarray(0, 8).includes('%YAML')) continue;
  try {
    execFileSync(
      keytrim,
      [input, '-o', output, ...(tolerance ? ['--curve-tolerance', `${tolerance}abs`] : [])],
      { stdio: 'pipe' },
    );
    const report = JSON.parse(
      spawnSync('node', [judge, input, output, ...(tolerance ? ['--tolerance', tolerance] : [])])
        .stdout,
    );
    if (!report.ok) throw new Error(report.error ?? JSON.stringify(report.firstProblem));
    if (report.stillRemovable) throw new Error(`${report.stillRemovable} redundant keys are left`);
    counts.before += report.keysBefore;
    counts.after += report.keysAfter;
    counts.passed++;
  } catch (failure) {
    counts.failed++;
    console.log(`${file}: ${failure.message.trim()}`);
  }
}
rmSync(scratch, { recursive: true });
const kept = counts.after / counts.before;
console.log(
  `${counts.passed} passed, ${counts.failed} failed; ${counts.after} of ${counts.before} keys kept, ratio ${kept.toFixed(3)}`,
);
process.exit(!counts.failed && kept <= Number(atMost) ? 0 : 1);
