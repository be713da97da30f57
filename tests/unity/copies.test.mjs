// The editor's copies of the curves that play: derived under a tolerance, or dropped.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { succeed } from '../support/program.mjs';
import { asset, baked, keysOf, split } from './clip.mjs';
import { trim } from './trim.mjs';

const moving = baked(61, (t) => [Math.sin(3 * t), 0.3 * Math.cos(7 * t), 0.1 * t * t]);
const position = [{ path: 'Hips', keys: moving }];
const copies = split(moving, 'm_LocalPosition', 'Hips');
const MILLIMETRE = ['--curve-tolerance', '1mm'];

/** One component of an unweighted curve at a time. */
function play(keys, time, c) {
  const next = keys.findIndex((key, k) => k > 0 && key.time[0] >= time);
  const [a, b] = [keys[next - 1], keys[next]];
  const span = b.time[0] - a.time[0];
  const u = (time - a.time[0]) / span;
  const [from, to] = [a.value[c], b.value[c]];
  const bend = (1 - u) * a.outSlope[c] - u * b.inSlope[c];
  return from + u * u * (3 - 2 * u) * (to - from) + u * (1 - u) * span * bend;
}

function assertFollow([runtime, ...editor]) {
  assert.equal(editor.length, 3);
  for (let time = 0; time <= 2; time += 1 / 128) {
    editor.forEach((keys, c) => {
      const gap = Math.abs(play(keys, time, 0) - play(runtime, time, c));
      assert.ok(gap < 1e-4, `component ${c} is ${gap} away at ${time} s`);
    });
  }
}

for (const flags of [MILLIMETRE, ['--tolerance', '1mm', '--find-rigs']]) {
  test(`under ${flags.join(' ')} the copies play as the trimmed curve does`, () => {
    const { keys } = trim({ position, editor: copies }, flags);
    assert.ok(keys[0].length < 30);
    assert.ok(keys.every((curve) => curve.length <= keys[0].length));
    assertFollow(keys);
  });
}

test('the summary counts the keys that play apart from the editor’s', () => {
  const { input, keys } = trim({ position, editor: copies }, MILLIMETRE);
  const [{ before, after }] = JSON.parse(succeed([input, '--json', ...MILLIMETRE]).stdout).files;
  assert.deepEqual([before.keys, before.editor_keys], [244, 183]);
  assert.equal(after.keys - after.editor_keys, keys[0].length);
});

test('--drop-editor-curves removes the copies, and leaves the rest of the text', () => {
  const { text } = trim({ position, editor: copies }, ['--drop-editor-curves']);
  assert.equal(text, asset({ position }));
});

test('it keeps them all if one has no curve to be rebuilt from', () => {
  const clip = { position, editor: [...copies, { attribute: 'lone', keys: keysOf([0.5, 1.5]) }] };
  const { text, said } = trim(clip, ['--drop-editor-curves']);
  assert.equal(text, asset(clip));
  assert.match(said, /keeps its editor curves/);
});

test('copies that differ from what plays are neither dropped nor written over', () => {
  const edited = structuredClone(copies);
  edited[0].keys[30].value += 0.5;
  const clip = { position, editor: edited };
  for (const flags of [['--drop-editor-curves'], ['--tolerance', '1mm', '--find-rigs']]) {
    const { text, said } = trim(clip, flags);
    assert.equal(text, asset(clip));
    assert.match(said, /m_LocalPosition\.x" differ from the curves that play/);
  }
});

test('Euler angles are dropped only if they turn as the quaternions do', () => {
  const half = (t) => (20 * t * Math.PI) / 360;
  const rotation = [{ keys: baked(9, (t) => [Math.sin(half(t)), 0, 0, Math.cos(half(t))]) }];
  const keeps = (speed) => {
    const eulerEditor = split(
      baked(9, (t) => [speed * t, 0, 0]),
      'localEulerAngles',
    );
    return trim({ rotation, eulerEditor }, ['--drop-editor-curves']).keys.length > 1;
  };
  assert.deepEqual([20, 50].map(keeps), [false, true]);
});
