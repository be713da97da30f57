// A random model with random options, from a seed.
import { Model } from '../support/model.mjs';
import { addRandomClip } from './random-clip.mjs';
import { addRandomRig } from './random-rig.mjs';
import { Random } from './random.mjs';

/** The ranges of joints, of keys in a clip and of clips. */
export const SMALL = { joints: [1, 12], keys: [2, 70], clips: [1, 3] };
export const DEEP = { joints: [30, 60], keys: [10, 40], clips: [1, 1] };
export const LONG = { joints: [2, 5], keys: [2500, 6000], clips: [1, 1] };

/** Each flag is drawn on its own, so that every combination turns up. */
function randomFlags(random) {
  const choices = [
    [0.25, '--minimize', 'keys'],
    [0.35, '--constants', random.pick(['one', 'drop'])],
    [0.25, '--quantize'],
    [0.25, '--dedup'],
    [0.3, '--meshopt'],
  ];
  return choices.flatMap(([share, ...flag]) => (random.chance(share) ? flag : []));
}

/** Flags that only mean something beside a tolerance. */
function randomLossyFlags(random) {
  const choices = [
    [0.3, '--planted', random.pick(['0.1', '0.5', '1'])],
    [0.2, '--keep-values'],
  ];
  return choices.flatMap(([share, ...flag]) => (random.chance(share) ? flag : []));
}

/** `share` is a tolerance, as a share of the size; `lossyFlags` go with it. */
export function randomCase(seed, { joints, keys, clips } = SMALL) {
  const random = new Random(seed * 7919 + joints[1]);
  const model = new Model();
  const rig = addRandomRig(model, random, random.integer(...joints));
  for (let left = random.integer(...clips); left > 0; left--) {
    addRandomClip(model, random, rig, random.integer(...keys));
  }
  const flags = random.chance(0.25) ? [] : randomFlags(random);
  return {
    bytes: model.glb(),
    share: random.pick([0.0001, 0.001, 0.001, 0.01, 0.03]),
    flags,
    lossyFlags: [...flags, ...randomLossyFlags(random)],
    random,
  };
}
