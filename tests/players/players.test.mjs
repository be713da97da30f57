// Real players must show the same motion from keytrim's output as from the original.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { before, describe, test } from 'node:test';
import { clipsOf, open, trimFaithfully } from '../support/judge.mjs';
import * as babylon from './babylon.mjs';
import { farthestApart, plumedFigure } from './poses.mjs';
import * as three from './three.mjs';

// Players pose in floats, and play integer quaternions without normalizing them.
const PLAYER_ROUNDING = 0.00002;
const SAMPLES = 24;

const RUNS = {
  lossless: {},
  'lossless --meshopt': { flags: ['--meshopt'] },
  '2mm': { tolerance: 0.002 },
  '2mm --quantize': { tolerance: 0.002, flags: ['--quantize', '--constants', 'one'] },
  '2mm --meshopt': { tolerance: 0.002, flags: ['--meshopt'] },
  '2mm --meshopt-version 1': {
    tolerance: 0.002,
    flags: ['--meshopt', '--meshopt-version', '1'],
    only: three, // Babylon.js does not read KHR_meshopt_compression
  },
  '2mm, every liberty': {
    tolerance: 0.002,
    flags: ['--meshopt', '--dedup', '--constants', 'drop'],
  },
};

const original = plumedFigure();
const outputs = {};

/** Each clip of a file as a player shows it, from start to end, mostly between keys. */
async function playAll(player, bytes) {
  const played = [];
  for (const { name, end } of clipsOf(original)) {
    const times = Array.from({ length: SAMPLES }, (_, i) => (end * i) / (SAMPLES - 1));
    played.push({ name, ...(await player.play(bytes, name, times)) });
  }
  return played;
}

before(async () => {
  for (const [run, options] of Object.entries(RUNS)) {
    const { output, before, after } = await trimFaithfully(original, options);
    assert.ok(after.bytes < before.bytes / 2, `${run} trimmed too little to test anything`);
    const compressed = open(output).json.extensionsRequired?.some((name) =>
      /_meshopt_compression$/.test(name),
    );
    assert.equal(Boolean(compressed), Boolean(options.flags?.includes('--meshopt')));
    outputs[run] = readFileSync(output);
  }
});

for (const [playerName, player] of Object.entries({ 'three.js': three, 'Babylon.js': babylon })) {
  describe(playerName, () => {
    let expected;
    before(async () => (expected = await playAll(player, original)));

    test('moves the original in every clip', () => {
      for (const { name, poses } of expected) {
        assert.ok(farthestApart([poses[0]], [poses[SAMPLES / 2]]) > 0.1, name);
      }
    });

    for (const [run, { tolerance = 0, only = player }] of Object.entries(RUNS)) {
      if (only !== player) continue;
      test(`plays the output of ${run} like the original`, async () => {
        for (const [c, { name, seconds, poses }] of (
          await playAll(player, outputs[run])
        ).entries()) {
          assert.equal(seconds, expected[c].seconds, name);
          const error = farthestApart(expected[c].poses, poses);
          assert.ok(error <= tolerance + PLAYER_ROUNDING, `${name}: a vertex moved by ${error}`);
        }
      });
    }
  });
}
