// Runs keytrim on Unity text, and holds what it writes against the judge.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { judgeUnity } from '../support/judge.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { asset, readKeys } from './clip.mjs';

const textOf = (source) =>
  typeof source === 'string' || Buffer.isBuffer(source) ? source : asset(source);

/** Trims a clip or a file's text. `times` are those of the keys that stay, curve by curve. */
export function trim(source, flags = []) {
  const folder = temporaryFolder({ 'in.anim': textOf(source) });
  const [input, output] = [join(folder, 'in.anim'), join(folder, 'out.anim')];
  const { stdout, stderr } = succeed([input, '-o', output, ...flags]);
  const text = readFileSync(output, 'utf8');
  const keys = readKeys(text);
  const times = keys.map((curve) => curve.map((key) => key.time[0]));
  return { input, output, text, keys, times, stdout, said: stdout + stderr };
}

/** `trim`, asserting that the judge finds the same playback and no key left to remove. */
export function trimFaithfully(source, { tolerance, flags = [] } = {}) {
  const bound = tolerance ? ['--curve-tolerance', `${tolerance}abs`] : [];
  const result = trim(source, [...bound, ...flags]);
  const verdict = judgeUnity(result.input, result.output, tolerance);
  assert.equal(verdict.ok, true, JSON.stringify(verdict));
  assert.equal(verdict.stillRemovable, 0);
  return { ...result, verdict };
}

/** The message with which keytrim refuses a file. */
export function refusal(source) {
  const { status, stderr } = run([join(temporaryFolder({ 'in.anim': source }), 'in.anim')]);
  assert.equal(status, 2);
  return stderr;
}

/** Compares two clips or texts. */
export function compare(first, second, flags = []) {
  const cwd = temporaryFolder({ 'a.anim': textOf(first), 'b.anim': textOf(second) });
  const { status, stdout, stderr } = run(['compare', 'a.anim', 'b.anim', ...flags], { cwd });
  return { status, stdout, said: stdout + stderr };
}
