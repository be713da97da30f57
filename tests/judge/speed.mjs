#!/usr/bin/env node
// usage: speed.mjs KEYTRIM FILE.glb... (needs Debian's gltfpack and time)
// Times whole processes in turn, three rounds, and prints the median seconds and peak megabytes of each as JSON.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [keytrim, ...files] = process.argv.slice(2);
if (!files.length) {
  console.error('usage: speed.mjs KEYTRIM FILE.glb...');
  process.exit(2);
}
const scratch = mkdtempSync(join(tmpdir(), 'keytrim-speed-'));
const [output, usage] = [join(scratch, 'out.glb'), join(scratch, 'usage')];
const RUNNERS = {
  lossless: (file) => [keytrim, file, '-o', output],
  tolerance: (file) => [keytrim, file, '-o', output, '--tolerance', '0.1%'],
  meshopt: (file) => [keytrim, file, '-o', output, '--tolerance', '0.1%', '--meshopt'],
  gltfpack: (file) => ['gltfpack', '-i', file, '-o', output, '-cc'],
  resample: (file) => [
    'node',
    fileURLToPath(new URL('resample.mjs', import.meta.url)),
    file,
    output,
  ],
};

function measure(runner) {
  const started = performance.now();
  const peaks = files.map((file) => {
    execFileSync('/usr/bin/time', ['-f', '%M', '-o', usage, ...runner(file)], { stdio: 'pipe' });
    return Number(readFileSync(usage, 'utf8'));
  });
  return {
    seconds: Math.round(performance.now() - started) / 1000,
    megabytes: Math.round(Math.max(...peaks) / 1024),
  };
}

const rounds = [1, 2, 3].map(() => Object.values(RUNNERS).map(measure));
rmSync(scratch, { recursive: true });
const median = (i) => rounds.map((round) => round[i]).sort((a, b) => a.seconds - b.seconds)[1];
console.log(
  JSON.stringify(Object.fromEntries(Object.keys(RUNNERS).map((name, i) => [name, median(i)]))),
);
