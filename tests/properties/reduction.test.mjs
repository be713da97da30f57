// Promises that hold for any model, tried on random ones. To look into a failure, keep its files:
// KEYTRIM_SEEDS=17 KEYTRIM_KEEP=1 node tests/properties/reduction.test.mjs
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { compareMotion, shellsOf } from '../judge/gltf/motion.mjs';
import { Scene } from '../judge/gltf/scene.mjs';
import { ROUNDING } from '../judge/gltf/verdict.mjs';
import { clipsOf, open, trimFaithfully } from '../support/judge.mjs';
import { succeed } from '../support/program.mjs';
import { DEEP, LONG, randomCase, SMALL } from './cases.mjs';
import { seeds } from './random.mjs';

const TRACKS_TRIED_ALONE = 4;

const twinOf = (track, { tracks }) =>
  tracks.find(({ node, path }) => node === track.node && path === track.path);

/** Runs keytrim and returns the bytes that it writes. */
const bytesOf = (input, flags) => succeed([input, '-o', '-', ...flags]).stdoutBytes;

function assertNoGrowth({ input, output, before, after }, flags) {
  if (flags.includes('keys')) assert.ok(after.keys <= before.keys, 'the file gained keys');
  else assert.ok(readFileSync(output).length <= readFileSync(input).length, 'the file grew');
}

function assertKeysAreOriginal({ input, output }) {
  const keyOf = ({ times, values }, key) => {
    const width = values.length / times.length;
    return values.slice(key * width, (key + 1) * width);
  };
  const originals = clipsOf(input);
  clipsOf(output).forEach(({ tracks }, c) => {
    for (const track of tracks.filter(({ interpolation }) => interpolation !== 'CUBICSPLINE')) {
      const original = twinOf(track, originals[c]);
      const known = new Set(Array.from(original.times, (_, key) => `${keyOf(original, key)}`));
      const isKnown = (_, key) => known.has(`${keyOf(track, key)}`);
      assert.ok(track.times.every(isKnown), `a value of node ${track.node}'s ${track.path} is new`);
    }
  });
}

/** Players mask and layer tracks, so no track may rely on another to cancel its error. */
function assertTracksHoldAlone({ input, output, tolerance }, random) {
  const [originals, trimmed] = [input, output].map(clipsOf);
  const scene = new Scene(open(input), originals);
  const c = random.integer(0, originals.length - 1);
  const clip = { ...originals[c], shells: shellsOf(scene, originals[c]) };
  for (let tries = 0; tries < TRACKS_TRIED_ALONE; tries++) {
    const track = random.pick(clip.tracks);
    const tracks = clip.tracks.flatMap((t) => (t === track ? (twinOf(t, trimmed[c]) ?? []) : t));
    const { error, extent } = compareMotion(scene, [clip], [{ tracks }]);
    const what = `node ${track.node}'s ${track.path} in clip ${c}`;
    const bound = tolerance + ROUNDING * extent;
    assert.ok(error <= bound, `${what} alone errs by ${error / tolerance} of the tolerance`);
  }
}

/** Whether a track hides a part, which keytrim measures shown too, and the judge does not. */
function hidesByTrack(input) {
  const { nodes } = open(input).json;
  const hides = ({ node, path, values }) =>
    path === 'scale' &&
    values.some((value, i) => Math.abs(value) < 0.1 * Math.abs(nodes[node].scale?.[i % 3] ?? 1));
  return clipsOf(input).some(({ tracks }) => tracks.some(hides));
}

/** The two look at slightly different times, and keytrim poses in floats. */
function assertReportAgrees({ input, stdout, error, size, tolerance, before, after }) {
  const [file] = JSON.parse(stdout).files;
  assert.deepEqual([file.before.keys, file.after.keys], [before.keys, after.keys]);
  assert.ok(Math.abs(file.size - size) <= 1e-4 * size, `size ${file.size}, not ${size}`);
  const reported = file.status === 'unchanged' ? 0 : file.world.error;
  assert.ok(reported <= tolerance, `reported ${reported}, allowed ${tolerance}`);
  const gap = hidesByTrack(input) ? error - reported : Math.abs(reported - error);
  assert.ok(gap <= 0.02 * error + 1e-5 * size, `reported ${reported}, judged ${error}`);
}

async function checkLossless({ bytes, flags }) {
  const result = await trimFaithfully(bytes, { flags });
  assertNoGrowth(result, flags);
  assertKeysAreOriginal(result);
  const unchanged = bytesOf(result.output, flags).equals(readFileSync(result.output));
  assert.ok(unchanged, 'a second run changed the file');
}

async function checkLossy({ bytes, share, lossyFlags, random }) {
  const { size, surfaces } = new Scene(open(bytes), clipsOf(bytes));
  const tolerance = Number((share * size).toPrecision(3));
  // Without a mesh keytrim would choose a wider shell than the judge, and leave it nothing to find.
  const flags = surfaces.length ? lossyFlags : [...lossyFlags, '--shell', '2%'];
  const result = await trimFaithfully(bytes, {
    tolerance,
    flags: [...flags, '--json', '--jobs=1'],
  });
  assertNoGrowth(result, flags);
  assertReportAgrees(result);
  assertTracksHoldAlone(result, random);
  const quantized = flags.includes('--quantize') || flags.includes('--meshopt');
  if (flags.includes('--keep-values') && !quantized) assertKeysAreOriginal(result);
  const threaded = bytesOf(result.input, [...flags, `--tolerance=${tolerance}m`, '--jobs=3']);
  assert.ok(threaded.equals(readFileSync(result.output)), '--jobs changed the output');
}

// Rounding that long levers carry, and that adds up along a chain, once passed the bound in these.
test('lossless holds along deep chains', () => checkLossless(randomCase(195, DEEP)));
test('lossless holds at long levers', () => checkLossless(randomCase(216, LONG)));

test('a joint that dips to the ground between keys is held there', () =>
  checkLossy(randomCase(14, LONG)));
test('a long track keeps a hold that lies within its rounding', () =>
  checkLossy(randomCase(44, LONG)));

for (const [name, shape, count] of [
  ['small rigs', SMALL, 60],
  ['deep rigs', DEEP, 8],
  ['long clips', LONG, 3],
]) {
  describe(name, () => {
    for (const seed of seeds(count)) {
      const drawn = randomCase(seed, shape);
      const { flags, lossyFlags, share } = drawn;
      test(`seed ${seed}, lossless ${flags.join(' ')}`, () => checkLossless(drawn));
      test(`seed ${seed}, at ${share} ${lossyFlags.join(' ')}`, () => checkLossy(drawn));
    }
  });
}
