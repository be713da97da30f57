// .keytrim-spent: a Unity clip's tolerance is spent once, also by a teammate in a fresh clone.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { writeFiles } from '../support/program.mjs';
import { clip, project } from './fixtures.mjs';
import { source } from './option-table.mjs';

const WAVE = clip({ values: Array.from({ length: 90 }, (_, i) => Math.sin(i / 7).toFixed(5)) });
const GAME = { 'ProjectSettings/ProjectVersion.txt': '', 'Assets/My Clips/wave.anim': WAVE };
const CLIP = 'Assets/My Clips/wave.anim';
const bound = (amount) => ['--curve-tolerance', `${amount}abs`];
const codes = (report) => report.files[0].warning_codes;

test('a clone with other line ends, and the clip moved, spends only what is left', () => {
  const p = project(GAME);
  p.succeed('Assets', '--in-place', ...bound(0.002));
  const windows = (name) => `\uFEFF${String(p.read(name)).replaceAll('\n', '\r\n')}`;
  const clone = project({
    '.keytrim-spent': windows('.keytrim-spent'),
    'Assets/moved.anim': windows(CLIP),
    'source.txt': WAVE,
  });
  for (const amount of [0.002, 0.005, 0.005, 0.1]) {
    assert.ok(
      codes(clone.json('Assets', '--in-place', ...bound(amount))).includes('already-spent'),
    );
    clone.succeed('compare', 'source.txt', 'Assets/moved.anim', ...bound(amount));
  }
  assert.ok(clone.read('Assets/moved.anim').length < windows(CLIP).length);
});

test('undo takes its lines back, and leaves those of others', () => {
  const p = project({ ...GAME, 'Assets/other.anim': WAVE });
  const before = p.snapshot();
  p.succeed('Assets/other.anim', '--in-place', ...bound(0.02));
  const once = p.snapshot();
  p.succeed(CLIP, '--in-place', ...bound(0.02));
  assert.match(String(p.read('.keytrim-spent')), /^Assets\/My%20Clips\/wave\.anim [\da-f]{64} \{/m);
  for (const state of [once, before]) {
    p.succeed('undo');
    assert.deepEqual(p.snapshot(), state);
  }
});

test('under -o the list lies with the output, and a lossless run carries it on', () => {
  const p = project(GAME);
  p.succeed('Assets', '-o', 'plain');
  p.succeed('Assets', '-o', 'once', ...bound(0.02));
  p.succeed('once', '-o', 'copy');
  assert.deepEqual(
    ['.', 'plain', 'once', 'copy'].map((at) => existsSync(p.path(`${at}/.keytrim-spent`))),
    [false, false, true, true],
  );
  assert.equal(p.json('copy', ...bound(0.02)).files[0].lossy, false);
});

// The files are never changed: every later release must read them in the same way.
test('the list of its first release keeps its meaning', () => {
  const names = ['.keytrim-spent', 'wave.anim'];
  const p = project(
    Object.fromEntries(names.map((at) => [at, source(`tests/cli/spent-v1/${at}`)])),
  );
  assert.deepEqual(
    [0.02, 0.2].map((amount) => p.json('wave.anim', ...bound(amount)).files[0].lossy),
    [false, true],
  );
});

test('a damaged list is told with its line, and nothing is written', () => {
  const p = project(GAME);
  for (const [text, message] of [
    ['keytrim spent 1\n<<<<<<< HEAD\n', /\.keytrim-spent: line 2: .*merge conflict/],
    ['keytrim spent 2\n', /line 1: not a list/],
  ]) {
    writeFiles(p.cwd, { '.keytrim-spent': text });
    p.refuse(message, 'Assets', '--in-place', ...bound(0.02));
  }
});
