// --curve-tolerance on Unity clips. Distances and angles are checked by a player written here.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { asset, baked, keysOf, readKeys, split } from './clip.mjs';
import { trim, trimFaithfully } from './trim.mjs';

/** A gzip stream ends with the CRC and the length. */
const crc32 = (text) => gzipSync(text).subarray(-8).readUInt32LE();

const wave = (t) => Math.sin(2 * t) + 0.3 * Math.sin(5 * t);
const path = (t) => [wave(t), wave(t + 1), wave(t + 2)];
const angles = (t) => path(t).map((x) => 60 * x);

function multiply([x, y, z, w], [a, b, c, d]) {
  return [
    w * a + x * d + y * c - z * b,
    w * b - x * c + y * d + z * a,
    w * c + x * b - y * a + z * d,
    w * d - x * a - y * b - z * c,
  ];
}

function quaternion(degrees) {
  const [x, y, z] = degrees.map((angle, axis) => {
    const half = (angle * Math.PI) / 360;
    return [0, 1, 2].map((c) => (c === axis ? Math.sin(half) : 0)).concat(Math.cos(half));
  });
  return multiply(y, multiply(x, z));
}

/** What an unweighted curve plays. */
function play(keys, time) {
  const next = keys.findIndex((key) => key.time[0] > time);
  if (next < 1) return keys.at(next).value;
  const [a, b] = [keys[next - 1], keys[next]];
  const span = b.time[0] - a.time[0];
  const u = (time - a.time[0]) / span;
  // From the nearer key, so that rounding cannot take a value that ends at 0 below it.
  const blend = (x) => x * x * (3 - 2 * x);
  return a.value.map((from, c) => {
    const rise = b.value[c] - from;
    const level = u < 0.5 ? from + rise * blend(u) : b.value[c] - rise * blend(1 - u);
    return level + span * u * (1 - u) * (a.outSlope[c] * (1 - u) - b.inSlope[c] * u);
  });
}

const distance = (p, q) => Math.hypot(...p.map((x, c) => x - q[c]));

function angle(p, q) {
  const turn = multiply(p, [-q[0], -q[1], -q[2], q[3]]);
  return (Math.atan2(Math.hypot(...turn.slice(0, 3)), Math.abs(turn[3])) * 360) / Math.PI;
}

/** Trims a clip whose curves make one value, and measures that value at 40 times a frame. */
function measure(clip, flags, metric) {
  const before = readKeys(asset(clip));
  const { keys: after, stdout } = trim(clip, [...flags, '--json']);
  let error = 0;
  for (let time = 0; time <= before[0].at(-1).time[0]; time += 1 / 1200) {
    const [p, q] = [before, after].map((curves) => curves.flatMap((keys) => play(keys, time)));
    error = Math.max(error, metric(p, q));
  }
  const reported = JSON.parse(stdout).files[0].curve.error;
  return { error, reported, share: after.flat().length / before.flat().length };
}

const turning = baked(120, (t) => quaternion(angles(t)));
const flipping = turning.map((key, i) =>
  i < 60 ? key : { ...key, value: key.value.map((x) => -x), slope: key.slope.map((x) => -x) },
);
const eulerAngle = (p, q) => angle(quaternion(p), quaternion(q));

const UNITS = {
  'a position': [{ position: [{ keys: baked(120, path) }] }, '5mm', 0.005, distance],
  "the editor's position": [
    { editor: split(baked(120, path), 'm_LocalPosition') },
    '5mm',
    0.005,
    distance,
  ],
  'a humanoid position': [{ float: split(baked(120, path), 'RootT') }, '0.5cm', 0.005, distance],
  'a quaternion': [{ rotation: [{ keys: turning }] }, '0.5deg', 0.5, angle],
  'a quaternion that changes sign': [{ rotation: [{ keys: flipping }] }, '0.5deg', 0.5, angle],
  'a humanoid quaternion': [{ float: split(turning, 'LeftHandQ') }, '0.5deg', 0.5, angle],
  'a humanoid quaternion that changes sign': [
    { float: split(flipping, 'RootQ') },
    '0.5deg',
    0.5,
    angle,
  ],
  'Euler angles': [{ euler: [{ keys: baked(120, angles) }] }, '0.5deg', 0.5, eulerAngle],
  "the editor's Euler angles": [
    { editor: split(baked(120, angles), 'localEulerAnglesRaw') },
    '0.5deg',
    0.5,
    eulerAngle,
  ],
  'a share of the range': [
    { float: [{ keys: baked(120, (t) => 50 * Math.sin(3 * t)) }] },
    '1%',
    1,
    distance,
  ],
};

for (const [name, [clip, flag, tolerance, metric]] of Object.entries(UNITS)) {
  test(`${name} stays within ${flag}, and the largest error is reported`, () => {
    const { error, reported, share } = measure(clip, ['--curve-tolerance', flag], metric);
    assert.ok(error <= tolerance && error > 0.4 * tolerance, `error ${error}`);
    assert.ok(Math.abs(reported / error - 1) < 0.005, `${reported} reported, ${error} measured`);
    assert.ok(share < 0.25, `${share} of the keys stay`);
  });
}

test('selectors narrow a tolerance, and the last match wins', () => {
  const clip = {
    rotation: [{ keys: turning }],
    position: [{ keys: baked(120, path) }],
    scale: [{ keys: baked(120, path) }],
    float: ['blendShape.Smile', 'm_Alpha'].map((attribute) => ({
      attribute,
      keys: baked(120, wave),
    })),
    editor: split(baked(120, path), 'm_LocalScale').slice(0, 1),
  };
  const trimmed = (...rules) =>
    trim(
      clip,
      rules.flatMap((rule) => ['--curve-tolerance', rule]),
    )
      .times.map((times) => Number(times.length < 120))
      .join('');
  assert.equal(trimmed('1mm'), '010000');
  assert.equal(trimmed('1deg'), '100000');
  assert.equal(trimmed('1%'), '111111');
  assert.equal(trimmed('rotation=1%'), '100000');
  assert.equal(trimmed('position=1%'), '010000');
  assert.equal(trimmed('scale=1%'), '001001');
  assert.equal(trimmed('m_LocalScale=1%'), '001001');
  assert.equal(trimmed('m_LocalScale.*=1%'), '001001');
  // A vector key goes whole or not at all, and its copies stay in step with it.
  assert.equal(trimmed('m_LocalScale.x=1%'), '000000');
  assert.equal(trimmed('blendShape.*=0.01abs'), '000100');
  assert.equal(trimmed('1%', 'blendShape.*=0abs'), '111011');
  assert.equal(trimmed('blendShape.*=0abs', '1%'), '111111');
});

test('part of a quaternion has no angle, and stays lossless under degrees', () => {
  const clip = { float: split(turning, 'RootQ').slice(0, 3) };
  assert.equal(trim(clip, ['--curve-tolerance', '1deg']).text, asset(clip));
});

test('curves with no key or one are left as they are under any unit', () => {
  const curves = (value) => [{ keys: [] }, { keys: keysOf([value]) }];
  const clip = {
    rotation: curves([0, 0, 0, 1]),
    euler: curves([0, 0, 0]),
    position: curves([0, 0, 0]),
    float: curves(0.5),
  };
  const flags = ['1%', '1mm', '1deg'].flatMap((bound) => ['--curve-tolerance', bound]);
  assert.equal(trim(clip, flags).text, asset(clip));
});

test('refitting keeps fewer keys than --keep-values, which only deletes', () => {
  const clip = { float: [{ keys: baked(300, wave) }] };
  const refitted = trimFaithfully(clip, { tolerance: 0.001 });
  const deleted = trimFaithfully(clip, { tolerance: 0.001, flags: ['--keep-values'] });
  assert.equal(deleted.verdict.onlyKeysDeleted, true);
  assert.ok(deleted.verdict.keysAfter < 100);
  assert.ok(refitted.verdict.keysAfter < 0.7 * deleted.verdict.keysAfter);
  const inner = refitted.keys[0].slice(1, -1);
  assert.deepEqual(new Set(inner.map((key) => key.tangentMode[0])), new Set([0]));
});

test('a weighted curve is measured as it plays, and refitted tangents lose their weights', () => {
  const keys = baked(90, wave).map((key) => ({ ...key, inWeight: 0.9, outWeight: 0.05 }));
  const [after] = trimFaithfully({ float: [{ keys }] }, { tolerance: 0.01 }).keys;
  assert.ok(after.length < 20);
  assert.deepEqual(
    [0, 1, -1].map((i) => after.at(i).weightedMode[0]),
    [1, 0, 2],
  );
});

test('ends, holds and --keep-times keep their values, and no value leaves the range', () => {
  const keys = baked(150, (t) => Math.min(Math.max(50 + 60 * Math.sin(2 * t), 0), 100));
  const clip = { float: [{ attribute: 'blendShape.Smile', keys }] };
  const [before] = readKeys(asset(clip));
  const [after] = trim(clip, ['--curve-tolerance', '1abs', '--keep-times', '1.5']).keys;
  const valueAt = (curve, time) => curve.find((key) => key.time[0] === time).value[0];
  for (const time of [0, 1.5, before.at(-1).time[0]])
    assert.equal(valueAt(after, time), valueAt(before, time));
  for (const { time, value } of after) {
    assert.ok(value[0] >= 0 && value[0] <= 100);
    if (valueAt(before, time[0]) % 100 === 0) assert.equal(value[0], valueAt(before, time[0]));
  }
});

test('noise around a constant leaves one key, or two where the length needs them', () => {
  const noise = { keys: baked(60, (t) => 0.5 + 1e-5 * Math.sin(900 * t)) };
  const { times } = trimFaithfully({ float: [noise, noise] }, { tolerance: 0.001 });
  assert.deepEqual(
    times.map((curve) => curve.length),
    [1, 2],
  );
});

test('steps, toggles, integers and references stay exact', () => {
  const ramp = keysOf([0, 1, 2, 3, 4], { slope: 1 });
  const fractions = keysOf([0.5, 0.51, 0.52, 0.53, 0.54], { slope: 0.01 });
  const clip = {
    unity: 2022,
    float: [
      { keys: fractions.map((key) => ({ ...key, slope: 'Infinity' })) },
      { keys: fractions.map((key) => ({ ...key, slope: 'NaN' })) },
      { keys: fractions, attribute: 'm_IsActive' },
      { keys: ramp, attribute: 'lives' },
      { keys: fractions, attribute: 'flagged', flags: 1 },
      { keys: fractions, attribute: 'bound', path: 'Hero' },
    ],
    integers: [[crc32('Hero'), crc32('bound')]],
    reference: [{ keys: keysOf([1, 2, 3, 4]) }],
  };
  assert.equal(trim(clip, ['--curve-tolerance', '10abs']).text, asset(clip));
  const floats = {
    float: [
      { keys: ramp, attribute: 'm_Color.a' },
      { keys: fractions, attribute: 'bound' },
    ],
  };
  assert.deepEqual(trim(floats, ['--curve-tolerance', '0.001abs']).times, [
    [0, 4],
    [0, 4],
  ]);
});

test('a step in the middle of a smooth curve stays where it is', () => {
  const keys = baked(90, wave);
  keys[45].outSlope = 'Infinity';
  const [times] = trimFaithfully({ float: [{ keys }] }, { tolerance: 1 }).times;
  assert.deepEqual(
    times,
    [0, 45, 46, 89].map((frame) => Math.fround(+(frame / 30).toPrecision(8))),
  );
});

test('a tolerance under the bulge of flat slopes still holds', () => {
  const clip = {
    float: [{ keys: keysOf([0.5, 0.5, 0.5], { inSlope: -0.00009, outSlope: 0.00009 }) }],
  };
  assert.deepEqual(trim(clip).times, [[0, 2]]);
  assert.deepEqual(trim(clip, ['--curve-tolerance', '0.000001abs']).times, [[0, 1, 2]]);
});

test('the output does not depend on --jobs', () => {
  const float = Array.from({ length: 20 }, (_, i) => ({ keys: baked(150, (t) => wave(t + i)) }));
  const [one, four] = ['1', '4'].map(
    (jobs) => trim({ float }, ['--curve-tolerance', '1%', '--jobs', jobs]).text,
  );
  assert.equal(one, four);
});

const everyMoment = (keys, end) =>
  Array.from({ length: end * 240 + 1 }, (_, i) => play(keys, i / 240));

test('a hold stays still, in one component as in all, after an ease that is within the bound', () => {
  const ease = (t) => Math.min(t - 1, 0) ** 4 + Math.max(t - 2, 0) ** 4;
  const clip = { position: [{ keys: baked(91, (t) => [ease(t), wave(t), 0]) }] };
  const [after] = trim(clip, ['--curve-tolerance', '2cm']).keys;
  assert.ok(after.length < 12);
  for (const [x] of everyMoment(after, 3).slice(240, 481)) assert.ok(Math.abs(x) <= 1e-5, `${x}`);
});

test('a scale stays 0 between keys of 0, however near, and never turns negative', () => {
  const pop = (t) => [1, 1, 1].fill(Math.max(Math.abs(t - 1) - 0.05, 0) ** 4);
  const keys = baked(61, pop).map((key) => ({ ...key, slope: key.slope.map((x) => x / 2) }));
  const [after] = trim({ scale: [{ keys }] }, ['--curve-tolerance', '0.05abs']).keys;
  assert.ok(after.length < 10);
  const played = everyMoment(after, 2).map(([x]) => x);
  assert.ok(
    played.every((x) => x >= 0),
    `${Math.min(...played)}`,
  );
  assert.deepEqual(new Set(played.slice(233, 248)), new Set([0]));
});

test('neighbouring quaternion keys stay under half a turn apart', () => {
  const clip = { rotation: [{ keys: baked(121, (t) => quaternion([0, 180 * t, 0])) }] };
  const [after] = trim(clip, ['--curve-tolerance', '20deg']).keys;
  assert.equal(after.length, 6);
  for (const [i, { value }] of after.slice(1).entries())
    assert.ok(value.reduce((sum, x, c) => sum + x * after[i].value[c], 0) > 0);
});

test('stepped tangents on still axes do not keep the moving one from being trimmed', () => {
  const keys = [0, 1, 2, 3, 4].map((time) => ({
    time,
    value: [5, 10 * time, 0],
    slope: ['Infinity', 10, '-Infinity'],
  }));
  assert.deepEqual(trimFaithfully({ euler: [{ keys }] }, { tolerance: 0.01 }).times, [[0, 4]]);
});

test('degrees reach a muscle through its default range, and a warning tells what they missed', () => {
  const keys = baked(61, (t) => 0.6 * Math.sin(5 * t));
  const clip = { float: [{ attribute: 'Spine Front-Back', classID: 95, keys }] };
  const missed = trim(clip, ['--curve-tolerance', '1mm']);
  assert.match(missed.said, /no tolerance reached 61 keys.*muscle=0\.5deg would reach 61/);
  // The spine bends by 40 degrees each way.
  const { text, times } = trim(clip, ['--curve-tolerance', 'muscle=0.5deg']);
  assert.ok(times[0].length < 20);
  assert.equal(text, trim(clip, ['--curve-tolerance', `${0.5 / 40}abs`]).text);
});

test('a tolerance selects by path', () => {
  const keys = baked(61, (t) => [Math.sin(3 * t), 0, 0]);
  const clip = { position: ['Hips/Arm', 'Hips/Leg'].map((path) => ({ path, keys })) };
  const { times } = trim(clip, ['--curve-tolerance', '*/Arm:position=1mm']);
  assert.ok(times[0].length < 20);
  assert.equal(times[1].length, 61);
});
