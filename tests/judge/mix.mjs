#!/usr/bin/env node
// usage: mix.mjs KEYTRIM FOLDER [--share SHARE] [-- MORE FLAGS]
// Trims each GLB of a folder that has several clips, and mixes pairs of them in three.js as games do.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { AnimationClip, AnimationUtils } from 'three';
import { Asset } from './gltf/asset.mjs';
import { readClips } from './gltf/clip.mjs';
import { Scene } from './gltf/scene.mjs';
import { farthest, load, record } from './gltf/three.mjs';
import { openPlayable } from './gltf/unpacked.mjs';

const {
  values,
  positionals: [keytrim, folder, ...more],
} = parseArgs({
  allowPositionals: true,
  options: { share: { type: 'string', default: '0' } },
});
const PAIRS = 4;
const LOSSLESS = 1e-4;
const { makeClipAdditive } = AnimationUtils;

/** The clip's tracks on the upper body, or all the others. */
function masked({ scene }, clip, upper) {
  const [bones, names] = [[], new Set()];
  scene.traverse((node) => node.isBone && bones.push(node));
  bones
    .find(({ name }) => /spine|chest|torso|abdomen/i.test(name))
    ?.traverse(({ name }) => names.add(name));
  return new AnimationClip(
    '',
    clip.duration,
    clip.tracks.filter(({ name }) => names.has(name.split('.')[0]) === upper),
  );
}

// Each way's limit in tolerances, and its layers. An additive layer joins three poses, each with its own error.
const WAYS = {
  alone: [1, (a) => [[a]]],
  'half and half': [
    1.5,
    (a, b) => [
      [a, 0.5],
      [b, 0.5],
    ],
  ],
  'five over one': [
    1.5,
    (a, b) => [
      [a, 1],
      [b, 5],
    ],
  ],
  'upper-body mask': [1.5, (a, b, model) => [[masked(model, a, false)], [masked(model, b, true)]]],
  additive: [5, (a, b) => [[a], [makeClipAdditive(b.clone())]]],
  'additive against another clip': [5, (a, b) => [[a], [makeClipAdditive(b.clone(), 0, a)]]],
  // This one changes the loaded clips, so it comes last.
  'additive without a copy': [5, (a, b) => [[a], [makeClipAdditive(b)]]],
};

/** Whether the source itself plays right in this way: not if its reference lacks tracks, or its clips share arrays. */
function isSound(name, a, b, played) {
  if (name === 'additive against another clip')
    return b.tracks.every((track) => a.tracks.some((other) => other.name === track.name));
  return name !== 'additive without a copy' || farthest(played[name][0], played.additive[0]) === 0;
}

const scratch = mkdtempSync(join(tmpdir(), 'keytrim-mix-'));
const counts = { passed: 0, failed: 0 };
for (const file of readdirSync(folder)
  .filter((name) => name.endsWith('.glb'))
  .sort()) {
  const before = Asset.open(join(folder, file));
  const count = before.json.animations.length;
  if (count < 2) continue;
  const { size } = new Scene(before, readClips(before));
  const tolerance = Number(values.share) * size;
  execFileSync(
    keytrim,
    [
      join(folder, file),
      '-o',
      join(scratch, file),
      ...(tolerance ? ['--tolerance', `${tolerance}m`] : []),
      ...more,
    ],
    { stdio: 'pipe' },
  );
  const assets = [before, openPlayable(keytrim, join(scratch, file))];

  const worst = {};
  for (const first of new Set(
    Array.from({ length: PAIRS }, (_, i) => Math.floor((i * count) / PAIRS)),
  )) {
    const models = await Promise.all(assets.map(load));
    const pairOf = ({ clips }) => [clips[first], clips[(first + 1) % count]];
    const played = {};
    for (const [name, [, layers]] of Object.entries(WAYS)) {
      played[name] = models.map((model) => record(model, layers(...pairOf(model), model)));
      if (isSound(name, ...pairOf(models[0]), played))
        worst[name] = Math.max(worst[name] ?? 0, farthest(...played[name]));
    }
  }
  const faults = Object.entries(worst).filter(
    ([name, error]) => !(error <= (WAYS[name][0] * tolerance || LOSSLESS * size)),
  );
  counts[faults.length ? 'failed' : 'passed']++;
  if (faults.length)
    console.log(
      `${file}: ${faults.map(([name, error]) => `${name} ${((100 * error) / size).toPrecision(3)}%`).join('; ')} of the size`,
    );
}
rmSync(scratch, { recursive: true });
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exit(counts.failed || !counts.passed ? 1 : 0);
