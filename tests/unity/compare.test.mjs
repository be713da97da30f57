// keytrim compare on two Unity files.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { asset, baked, keysOf } from './clip.mjs';
import { compare, trimFaithfully } from './trim.mjs';

const GATE = ['--curve-tolerance', '0.01abs'];
const fade = (values, rest) => ({ float: [{ path: 'Lamp', keys: keysOf(values, rest) }] });
const peakOf = (...args) =>
  JSON.parse(compare(...args.slice(0, 2), ['--json', ...(args[2] ?? [])]).stdout).files[0].curve;

test('the largest error is found between keys, with its clip, curve and time', () => {
  const bumped = fade([0, 0]);
  bumped.float[0].keys[0].outSlope = 1;
  const peak = peakOf(fade([0, 0]), bumped);
  assert.ok(Math.abs(peak.error - 4 / 27) < 1e-5 && Math.abs(peak.time - 1 / 3) < 1e-3);
  assert.match(JSON.stringify(peak), /"Take".*Lamp:m_Alpha/);
});

test('it agrees with the judge on a trimmed clip', () => {
  const clip = { position: [{ keys: baked(200, (t) => [Math.sin(3 * t), t, 0]) }] };
  const { text, verdict } = trimFaithfully(clip, { tolerance: 0.01 });
  assert.ok(Math.abs(peakOf(clip, text).error / verdict.maxDifference - 1) < 0.02);
});

test('--curve-tolerance makes it a gate', () => {
  assert.equal(compare(fade([0, 1]), fade([0, 1.005]), GATE).status, 0);
  assert.equal(compare(fade([0, 1]), fade([0, 1.02]), GATE).status, 1);
  assert.equal(compare(fade([0, 1]), fade([0, 1.02])).status, 0);
  assert.equal(compare(fade([0, 1]), fade([0, 1.005]), ['--curve-tolerance', '1mm']).status, 1);
});

test('rotations are compared as the angle between them', () => {
  const turned = (section, value, order) => ({ [section]: [{ keys: keysOf([value]), order }] });
  const degrees = (a, b) => peakOf(a, b, ['--curve-tolerance', '1deg'])?.error ?? 0;
  assert.equal(
    degrees(turned('rotation', [0, 0.6, 0, 0.8]), turned('rotation', [0, -0.6, 0, -0.8])),
    0,
  );
  assert.ok(Math.abs(degrees(turned('euler', [0, 1, 0]), turned('euler', [0, 359, 0])) - 2) < 1e-4);
  assert.ok(
    Math.abs(degrees(turned('euler', [90, 90, 0]), turned('euler', [90, 90, 0], 3)) - 120) < 1e-3,
  );
});

test('weights, steps, wrap modes, toggles, objects and NaN all count', () => {
  const beside = (curve) => ({ float: [curve, { attribute: 'hold', keys: keysOf([0, 0, 0, 1]) }] });
  const toggle = (value) => ({ float: [{ attribute: 'm_Enabled', keys: keysOf([value]) }] });
  const pairs = [
    [fade([0, 1]), fade([0, 1], { outWeight: 0.9 })],
    [fade([0, 1], { slope: 'Infinity' }), fade([0, 1], { slope: '-Infinity' })],
    [fade([0, 1]), fade([0, 1], { slope: 'NaN' })],
    [beside({ keys: keysOf([0, 1]) }), beside({ keys: keysOf([0, 1]), wrap: 1 })],
    [toggle(0), toggle(0.001)],
    [{ reference: [{ keys: keysOf([1, 2]) }] }, { reference: [{ keys: keysOf([1, 3]) }] }],
  ];
  for (const [a, b] of pairs) {
    assert.equal(compare(a, b, GATE).status, 1);
    assert.equal(compare(b, b, GATE).status, 0);
  }
});

test('clips and curves are matched whatever their order', () => {
  const curves = [
    { path: 'A', keys: keysOf([0, 1]) },
    { path: 'B', keys: keysOf([2, 3]) },
    { path: 'B', classID: 20, keys: keysOf([4, 5]) },
  ];
  const first = asset({ name: 'Idle', float: curves }, { name: 'Run', ...fade([0, 9]) });
  const second = asset(
    { name: 'Run', ...fade([0, 9]) },
    { name: 'Idle', unity: 4, float: [...curves].reverse() },
  );
  assert.equal(compare(first, second, GATE).status, 0);
});

test('whatever is unmatched is listed, and fails the gate', () => {
  const curve = (path, keys = keysOf([0, 1])) => ({ path, keys });
  const first = asset({ float: [curve('Both'), curve('Old'), curve('Emptied')] }, { name: 'Idle' });
  const second = asset(
    { float: [curve('Both', keysOf([0, 1, 1])), curve('New'), curve('Emptied', [])] },
    { name: 'Run' },
  );
  const { status, said } = compare(first, second, GATE);
  assert.equal(status, 1);
  assert.match(said, /Old:m_Alpha" is only in the first file/);
  assert.match(said, /New:m_Alpha" is only in the second file/);
  assert.match(said, /Emptied:m_Alpha" has keys only in the first file/);
  assert.match(said, /"Idle" is only in the first file/);
  assert.match(said, /"Run" is only in the second file/);
  assert.match(said, /lasts 1 s in the first file and 2 s in the second/);
});

test('--clip leaves the other clips out', () => {
  const file = (end) =>
    asset({ name: 'Idle', ...fade([0, 1]) }, { name: 'Run', ...fade([0, end]) });
  assert.equal(compare(file(1), file(2), [...GATE, '--clip', 'Idle']).status, 0);
  assert.equal(compare(file(1), file(2), [...GATE, '--clip', 'Run']).status, 1);
});

test('lone clips are compared although their names differ, and that is said', () => {
  const { status, said } = compare(fade([0, 1]), { name: 'Copy', ...fade([0, 1]) }, GATE);
  assert.equal(status, 0);
  assert.match(said, /"Take" is compared with "Copy"/);
});
