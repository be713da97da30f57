// The lossless rules, and the twelve cases in which ClipTidy's literal ones change a clip.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { asset, keysOf, SECTIONS, VERSIONS } from './clip.mjs';
import { trim, trimFaithfully } from './trim.mjs';

/** A moving curve that holds the clip's length, so that the others need not. */
const holder = (end = 1000) => ({
  attribute: 'hold',
  keys: [
    { time: 0, value: 0 },
    { time: end, value: 1 },
  ],
});

/** The times that stay of one float curve beside a holder. */
const kept = (keys, curve = {}) =>
  trimFaithfully({ float: [{ keys, ...curve }, holder()] }).times[0];

/** A run of one value that a step then ends, so that its last key is a middle key. */
const run = (...keys) => [...keys.map((key) => ({ value: 0, ...key })), { time: 999, value: 1 }];

test('a middle key goes if it equals both neighbours, and a last key if it equals the one before', () => {
  assert.deepEqual(kept(keysOf([1, 1, 1, 1, 2, 3, 3, 3])), [0, 3, 4, 5]);
});

test('values must be exactly equal, however they are spelled', () => {
  assert.deepEqual(kept(keysOf([1, '1.0000001', 1, 2])), [0, 1, 2, 3]);
  assert.deepEqual(kept(keysOf(['.5', '0.50', '5e-01', '+0.5000000001', 2])), [0, 3, 4]);
  assert.deepEqual(kept(keysOf([0, '-0', 0, 2])), [0, 2, 3]);
});

test('zero, infinite, NaN and tiny slopes are flat', () => {
  const slopes = [0, 'Infinity', '-Infinity', '∞', '-∞', 'NaN', 0.00009, 0.00011];
  const float = slopes.map((slope) => ({ keys: keysOf([5, 5, 5], { slope }) }));
  const { times } = trimFaithfully({ float: [...float, holder()] });
  assert.deepEqual(
    times.map((curve) => curve.length),
    [1, 1, 1, 1, 1, 1, 1, 3, 2],
  );
});

test('case 1: of flat curves that end together, one keeps the length', () => {
  const flat = { keys: keysOf([1, 1, 1]) };
  assert.deepEqual(trimFaithfully({ float: [flat, flat, flat] }).times, [[0], [0], [0, 2]]);
});

test('case 2: a copy does not hold the length for another', () => {
  const flat = [{ keys: keysOf([1, 1]) }];
  for (const moving of ['float', 'editor', 'eulerEditor']) {
    const clip = { float: flat, editor: flat, eulerEditor: flat, [moving]: [holder(1)] };
    assert.deepEqual(trimFaithfully(clip).times, [
      [0, 1],
      [0, 1],
      [0, 1],
    ]);
  }
});

test('case 3: a repeated last sprite keeps its extra frame', () => {
  const reference = [{ keys: keysOf([1, 2, 2]) }];
  const beside = (end) => ({ reference, float: [holder(end)], editor: [holder(end)] });
  assert.deepEqual(trimFaithfully(beside(2)).times[1], [0, 1, 2]);
  assert.deepEqual(trimFaithfully(beside(2.01)).times[1], [0, 1, 2]);
  assert.deepEqual(trimFaithfully(beside(3)).times[1], [0, 1]);
});

test('case 4: a curve that loops or ping-pongs keeps its last key', () => {
  assert.deepEqual(kept(keysOf([0, 1, 1, 1]), { wrap: 1 }), [0, 1, 3]);
  assert.deepEqual(kept(keysOf([0, 1, 1, 1]), { wrap: 0 }), [0, 1, 3]);
});

test('case 5: nearly flat slopes do not merge into a span that bulges', () => {
  const times = kept(run(...keysOf(Array(601).fill(0), { slope: 0.00009 })));
  assert.deepEqual(times.slice(0, 3), [0, 2, 4]);
});

test('case 6: weights count toward the bulge', () => {
  const keys = (weights) =>
    run({ time: 0, outSlope: 0.00009, ...weights }, { time: 0.5 }, { time: 1 });
  assert.deepEqual(kept(keys({})), [0, 1, 999]);
  assert.deepEqual(kept(keys({ outWeight: 1 })), [0, 0.5, 1, 999]);
});

test('case 7: a step stays if the slope behind it would wake', () => {
  const keys = (end) =>
    run({ time: 0, outSlope: 0.00009 }, { time: 1, slope: 'Infinity' }, { time: end });
  assert.deepEqual(kept(keys(100)), [0, 1, 100, 999]);
  assert.deepEqual(kept(keys(2)), [0, 2, 999]);
  assert.deepEqual(kept(keys(2), { attribute: 'm_IsActive' }), [0, 1, 2, 999]);
  assert.deepEqual(kept(keys(2), { attribute: 'm_Enabled' }), [0, 1, 2, 999]);
});

test('case 8: NaN does not reach a segment that had none', () => {
  const keys = (outSlope) => run({ time: 0, outSlope: 'NaN' }, { time: 1, outSlope }, { time: 2 });
  assert.deepEqual(kept(keys(0)), [0, 1, 2, 999]);
  assert.deepEqual(kept(keys('NaN')), [0, 2, 999]);
});

test('case 9: every component of a vector key must be level', () => {
  const position = [
    {
      keys: keysOf([
        [1, 1, 1],
        [1, 1, 2],
        [1, 1, 3],
      ]),
    },
    { keys: keysOf(Array(3).fill([1, 1, 1]), { slope: [0, 1, 0] }) },
    { keys: keysOf(Array(3).fill([1, 1, 1]), { slope: [0, 'Infinity', 0] }) },
  ];
  assert.deepEqual(trimFaithfully({ position }).times, [[0, 1, 2], [0, 1, 2], [0]]);
});

test('case 10: the first key stays wherever it is', () => {
  assert.deepEqual(kept([3, 4, 5].map((time) => ({ time, value: 1 }))), [3]);
  assert.deepEqual(kept([-1, 0, 1].map((time) => ({ time, value: 1 }))), [-1]);
});

test('case 11: a reference key takes its line of pptrCurveMapping with it', () => {
  const reference = [{ keys: keysOf([1, 1, 1, 2]) }, { keys: keysOf([0, 0, 0, 1, 3]) }];
  const mapped = ({ text }) => [...text.matchAll(/- {fileID: (\d+)/g)].map((match) => +match[1]);
  assert.deepEqual(mapped(trimFaithfully({ reference })), [1, 1, 2, 0, 0, 1, 3]);
  const stale = [1, 1, 1, 2, 0, 0, 0, 1];
  assert.deepEqual(mapped(trimFaithfully({ reference, mapping: stale })), stale);
});

test('case 12: a curve with equal or unsorted times is left alone, with a warning', () => {
  for (const times of [
    [0, 1, 1, 2, 3],
    [0, 2, 1, 3, 4],
  ]) {
    const keys = times.map((time) => ({ time, value: 1 }));
    const result = trimFaithfully({ float: [{ keys, path: 'Lamp' }, holder()] });
    assert.deepEqual(result.times[0], times);
    assert.match(result.said, /Lamp:m_Alpha.*do not increase/);
  }
});

test('events and m_StopTime do not hold the length', () => {
  assert.deepEqual(trimFaithfully({ float: [{ keys: keysOf([1, 1]) }], events: [5] }).times, [
    [0, 1],
  ]);
});

for (const unity of VERSIONS) {
  test(`every section of a Unity ${unity} clip loses only the lines of its keys`, () => {
    const values = {
      rotation: [0, 0, 0, 1],
      euler: [0, 9, 0],
      position: [1, 2, 3],
      scale: [1, 1, 1],
    };
    const clipAt = (times) => {
      const curves = (name) => [
        { keys: times.map((time) => ({ time, value: values[name] ?? 7 })), wrap: 1 },
        { keys: [] },
      ];
      return {
        unity,
        ...Object.fromEntries(Object.keys(SECTIONS).map((name) => [name, curves(name)])),
      };
    };
    assert.equal(trimFaithfully(clipAt([0, 1, 2, 3])).text, asset(clipAt([0, 3])));
  });
}

test('--keep-last-keys keeps last keys, but not middle ones', () => {
  const clip = { float: [{ keys: keysOf([1, 1, 1]) }, holder()] };
  assert.deepEqual(trim(clip, ['--keep-last-keys']).times[0], [0, 2]);
});

test('--flat-slope decides which tangents are flat', () => {
  const clip = {
    float: [0.005, 0.00005, 0].map((slope) => ({ keys: keysOf([1, 1, 1], { slope }) })),
  };
  clip.float.push(holder());
  const counts = (flags) => trim(clip, flags).times.map((times) => times.length);
  assert.deepEqual(counts([]), [3, 1, 1, 2]);
  assert.deepEqual(counts(['--flat-slope', '0.01']), [1, 1, 1, 2]);
  assert.deepEqual(counts(['--flat-slope', '0']), [3, 3, 1, 2]);
});

test('--keep-times keeps the nearest key, and warns if that is far', () => {
  const clip = { float: [{ keys: keysOf([1, 1, 1, 1, 1]) }, holder(4)] };
  const { times, said } = trim(clip, ['--keep-times', 'Take=1,2.8']);
  assert.deepEqual(times[0], [0, 1, 3]);
  assert.match(said, /no key within half a frame of 2\.8 s/);
});

test('--clip leaves the other clips as they are', () => {
  const float = [{ keys: keysOf([1, 1, 1]) }];
  const text = asset({ name: 'Idle', float }, { name: 'Run', float });
  assert.deepEqual(trim(text, ['--clip', 'R*']).times, [
    [0, 1, 2],
    [0, 2],
  ]);
});

test('-v says why equal keys stayed', () => {
  const float = [
    { attribute: 'sloped', keys: keysOf([1, 1, 1], { slope: 1 }) },
    { attribute: 'looped', keys: keysOf([1, 1], { slope: 0 }), wrap: 1 },
    { attribute: 'longest', keys: keysOf([1, 1, 1, 1]) },
  ];
  const { stdout } = trim({ float }, ['-v']);
  assert.match(
    stdout,
    /sloped[^]*a tangent is not flat[^]*looped[^]*wraps[^]*longest[^]*holds the clip's length/,
  );
});
