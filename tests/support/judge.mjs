// Holds keytrim's output against the judge; tests/judge/README.md lists what it checks.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Asset } from '../judge/gltf/asset.mjs';
import { readClips } from '../judge/gltf/clip.mjs';
import { Scene } from '../judge/gltf/scene.mjs';
import { judge } from '../judge/gltf/verdict.mjs';
import { ROOT, succeed, temporaryFolder } from './program.mjs';

/** A glTF file from its path or its bytes, with `json`, `bytes` and `accessor(index)`. */
export const open = (file) => (typeof file === 'string' ? Asset.open(file) : new Asset(file));

/** A file's clips: `{ name, start, end, tracks: [{ node, path, times, values, ... }] }`. */
export const clipsOf = (file) => readClips(open(file));

/** The model's size in metres. */
export function sizeOf(file) {
  const asset = open(file);
  return new Scene(asset, readClips(asset)).size;
}

const SLERP_PLAYERS = ['three', 'model-viewer', 'babylon'];

/** What the judge may expect of a run with these command-line flags. */
export function promisesOf(flags) {
  const valueOf = (name) => (flags.includes(name) ? flags[flags.indexOf(name) + 1] : undefined);
  const constants = valueOf('--constants') ?? 'two';
  const liberties = ['--meshopt', '--meshopt-version', '--quantize', '--dedup'].some((name) =>
    flags.includes(name),
  );
  const players = flags.flatMap((flag, i) => (flag === '--for' ? [flags[i + 1]] : []));
  return {
    planted: Number(valueOf('--planted') ?? 0.25),
    dropRest: ['drop', 'unused'].includes(constants),
    defaults: constants === 'two' && !liberties && !players.length,
    nlerp: !players.length || players.some((name) => !SLERP_PLAYERS.includes(name)),
  };
}

/**
 * Asserts that `after` breaks no promise, and returns the judge's report: `error`, `plantedError`,
 * `size`, and `before` and `after` with `keys`, `bytes` and `gzip`. Files are paths or bytes.
 * `promises` may hold `tolerance` in metres and what `promisesOf` returns.
 */
export async function assertFaithful(before, after, promises = {}) {
  const report = await judge(open(before), open(after), promises);
  assert.deepEqual(report.faults, []);
  return report;
}

/**
 * Trims a Model, the bytes of a GLB or the file at a path, and asserts that the output is faithful.
 * `tolerance` is in metres. Returns the judge's report, the process's output and both paths.
 */
export async function trimFaithfully(source, { tolerance = 0, flags = [] } = {}) {
  const isPath = typeof source === 'string';
  const folder = temporaryFolder(isPath ? {} : { 'in.glb': source.glb?.() ?? source });
  const input = isPath ? source : join(folder, 'in.glb');
  const output = join(folder, `out.${input.split('.').at(-1)}`);
  const bound = tolerance ? ['--tolerance', `${tolerance}m`] : [];
  const { stdout, stderr } = succeed([input, '-o', output, ...bound, ...flags]);
  const report = await assertFaithful(input, output, { tolerance, ...promisesOf(flags) });
  return { ...report, input, output, stdout, stderr };
}

/**
 * The judge's report on two Unity files, by path: `ok`, `keysBefore`, `keysAfter`,
 * `stillRemovable`, `maxDifference` and `firstProblem`. `tolerance` is in each curve's own unit.
 */
export function judgeUnity(before, after, tolerance) {
  const bound = tolerance === undefined ? [] : ['--tolerance', `${tolerance}`];
  const script = join(ROOT, 'tests/judge/unity.mjs');
  return JSON.parse(spawnSync(process.execPath, [script, before, after, ...bound]).stdout);
}
