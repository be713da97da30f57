// What a player would show, tried on random scenes. To look into a failure, keep its files:
// KEYTRIM_SEEDS=17 KEYTRIM_KEEP=1 node tests/properties/scenes.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { trim } from '../rules/trim.mjs';
import { clipsOf, sizeOf, trimFaithfully } from '../support/judge.mjs';
import { run } from '../support/program.mjs';
import { randomScene } from './random-scene.mjs';
import { Random, seeds } from './random.mjs';

const FLAGS = [
  [],
  [],
  ['--minimize', 'keys'],
  ['--keep-values'],
  ['--quantize', '--dedup', '--constants', 'one'],
  ['--meshopt', '--dedup', '--constants', 'drop'],
];

/** Clips that are played one after another join where they did. */
function assertEndsStay({ input, output }) {
  const ends = ({ tracks }) =>
    tracks.map(({ values, width }) => [...values.slice(0, width), ...values.slice(-width)]);
  assert.deepEqual(clipsOf(output).map(ends), clipsOf(input).map(ends));
}

function sceneOf(seed) {
  const random = new Random(seed * 104729);
  const bytes = randomScene(random);
  const [flags, share] = [random.pick(FLAGS), random.pick([0.001, 0.003, 0.02])];
  return { bytes, flags, share, tolerance: Number((share * sizeOf(bytes)).toPrecision(3)) };
}

function figureOf(flags) {
  return flags.includes('keys') ? 'keys' : flags.includes('--meshopt') ? 'gzip' : 'bytes';
}

// This one needs no judge, and so can try more: KEYTRIM_SEEDS=1-1000 with --test-name-pattern=falls
test('no scene falls back to lossless, or grows', (t) => {
  const [fallbacks, ties] = [[], []];
  for (const seed of seeds(100)) {
    const { bytes, flags, tolerance } = sceneOf(seed);
    const [lossless, lossy] = [[], [`--tolerance=${tolerance}m`]].map((bound) =>
      trim(bytes, ...flags, ...bound),
    );
    const figure = figureOf(flags).replace('gzip', 'gzip_bytes');
    const saved = lossless.after[figure] - lossy.after[figure];
    const gaveUp = /could not be held|no key was removed/.test(lossy.warnings.join());
    if (gaveUp || !(saved >= 0)) fallbacks.push(seed);
    if (saved === 0) ties.push(seed);
  }
  assert.deepEqual(fallbacks, []);
  // Where nearly every key is needed, what clips share can outweigh the few that could go.
  t.diagnostic(`seeds whose lossless form is the smallest: ${ties.join(' ') || 'none'}`);
});

for (const seed of seeds(40)) {
  const { bytes, flags, share, tolerance } = sceneOf(seed);

  test(`seed ${seed}, at ${share} ${flags.join(' ')}`, async () => {
    const lossless = await trimFaithfully(bytes, { flags });
    const lossy = await trimFaithfully(bytes, { tolerance, flags });
    const figure = figureOf(flags);
    assert.ok(lossy.after[figure] < lossless.after[figure], `the tolerance saved no ${figure}`);
    if (!flags.includes('--constants')) assertEndsStay(lossy);

    const compared = (limit) =>
      run(['compare', lossy.input, lossy.output, `--tolerance=${limit}m`]);
    const { status, stdout } = compared(tolerance);
    assert.equal(status, 0, stdout);
    assert.equal(compared(2.5 * tolerance).status, 0, 'a looser tolerance fails');
    if (lossy.error > 0.1 * tolerance) assert.equal(compared(0.9 * lossy.error).status, 1);
  });
}
