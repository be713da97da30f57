// What a player would show, tried on random scenes. To look into a failure, keep its files:
// KEYTRIM_SEEDS=17 KEYTRIM_KEEP=1 node tests/properties/scenes.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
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

for (const seed of seeds(40)) {
  const random = new Random(seed * 104729);
  const bytes = randomScene(random);
  const [flags, share] = [random.pick(FLAGS), random.pick([0.001, 0.003, 0.02])];

  test(`seed ${seed}, at ${share} ${flags.join(' ')}`, async () => {
    const tolerance = Number((share * sizeOf(bytes)).toPrecision(3));
    const lossless = await trimFaithfully(bytes, { flags });
    const lossy = await trimFaithfully(bytes, { tolerance, flags });
    const figure = flags.includes('keys') ? 'keys' : flags.includes('--meshopt') ? 'gzip' : 'bytes';
    assert.ok(lossy.after[figure] < lossless.after[figure], `the tolerance saved no ${figure}`);
    if (!flags.includes('--constants')) assertEndsStay(lossy);

    const compared = (limit) =>
      run(['compare', lossy.input, lossy.output, `--tolerance=${limit}m`]);
    const { status, stdout } = compared(tolerance);
    assert.equal(status, 0, stdout);
    if (lossy.error > 0.1 * tolerance) assert.equal(compared(0.9 * lossy.error).status, 1);
  });
}
