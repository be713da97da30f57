// Runs keytrim as a process, and gives tests folders to work in.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const KEYTRIM = resolve(process.env.KEYTRIM ?? join(ROOT, 'build/keytrim'));

/**
 * Runs keytrim to its end, whatever its exit status. Throws if it could not start, hung, or tripped
 * a sanitizer, whose exit status a test could mistake for one of keytrim's.
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options] `env` adds to the environment
 */
export function run(args, { env, ...options } = {}) {
  const child = spawnSync(KEYTRIM, args, {
    timeout: 300_000,
    maxBuffer: 2 ** 30,
    env: { ...process.env, ...env },
    ...options,
  });
  if (child.error) throw child.error;
  const stderr = String(child.stderr ?? '');
  assert.doesNotMatch(stderr, /(ERROR|WARNING): \w+Sanitizer|: runtime error: /, stderr);
  const { status, signal, stdout } = child;
  return { status, signal, stdout: String(stdout ?? ''), stdoutBytes: stdout, stderr };
}

/**
 * `run`, for a command that must exit 0.
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function succeed(args, options) {
  const result = run(args, options);
  const ending = result.signal ?? `exit status ${result.status}`;
  assert.equal(result.status, 0, `keytrim ${args.join(' ')}: ${ending}\n${result.stderr}`);
  return result;
}

/**
 * Writes files below a folder, making the folders that their names need.
 * @param {string} folder
 * @param {Record<string, string | Uint8Array>} files
 */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** @type {string | undefined} */
let scratch;

/**
 * A new folder that holds `files`. It goes when the process ends, unless KEYTRIM_KEEP is set.
 * @param {Record<string, string | Uint8Array>} [files]
 */
export function temporaryFolder(files = {}) {
  if (scratch === undefined) {
    const made = (scratch = mkdtempSync(join(tmpdir(), 'keytrim-')));
    if (!process.env.KEYTRIM_KEEP) process.on('exit', () => rmSync(made, { recursive: true }));
  }
  const folder = mkdtempSync(join(scratch, 't'));
  writeFiles(folder, files);
  return folder;
}
