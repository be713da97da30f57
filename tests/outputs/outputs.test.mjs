// Pins the bytes that keytrim writes, so that a commit that changes them shows it in hashes.txt.
// `make hashes` renews that file.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { SUITES } from './inputs.mjs';

const HASHES = new URL('hashes.txt', import.meta.url);

/** A line for each file: its hash, its size, its name, and how it was made. */
function describe(folder, names, how) {
  return names.map((name) => {
    const bytes = readFileSync(join(folder, name));
    const hash = createHash('sha256').update(bytes).digest('hex').slice(0, 16);
    return `${hash} ${String(bytes.length).padStart(7)} ${name} ${how}`;
  });
}

const lines = SUITES.flatMap(({ files, modes }) => {
  const [inputs, names] = [temporaryFolder(files), Object.keys(files)];
  const outputs = modes.flatMap((mode) => {
    const folder = temporaryFolder();
    succeed([inputs, '-o', folder, ...mode.split(' ').filter(Boolean)]);
    return describe(folder, names, mode || '(lossless)');
  });
  return [...describe(inputs, names, '(input)'), ...outputs];
});

if (process.env.KEYTRIM_RENEW) writeFileSync(HASHES, `${lines.join('\n')}\n`);

test('every output has its pinned bytes; if a change is meant, run `make hashes`', () => {
  assert.deepEqual(lines, readFileSync(HASHES, 'utf8').trimEnd().split(/\r?\n/));
});
