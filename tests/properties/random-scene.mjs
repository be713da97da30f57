// A random scene of a few limbs, from the ingredients that a measurement is apt to miss: hidden parts,
// holds, far placement, several clips, odd scales, feet on the ground and key times of their own.
import { baked, frames, Model, turn } from '../support/model.mjs';

const SECONDS = 2;
const BONE = 0.3;

/** A function of time from -1 to 1. It may ease into a hold and out again, or dwell at its ends. */
function randomWave(random) {
  const [rate, phase] = [random.between(1, 6), random.between(0, 7)];
  const wave = (time) => Math.sin(rate * time + phase);
  const [from, length] = [random.between(0, 1.2), random.between(0.3, 0.8)];
  const slowed = (time) => (Math.sign(time) * time ** 2) / (Math.abs(time) + 0.2);
  return random.pick([
    wave,
    (time) => wave(slowed(time < from ? time - from : Math.max(0, time - from - length))),
    (time) => Math.max(-1, Math.min(1, 1.6 * wave(time))),
  ]);
}

/** The scale of a part that is hidden for a while: 0, or the near 0 that exporters prefer. */
function randomPop(random) {
  const [low, start] = [random.pick([0, 0, 1e-4]), random.between(0.3, 1.3)];
  const rate = random.pick([2, 8, -3]);
  return (time) => Array(3).fill(Math.max(low, Math.min(1, (time - start) * rate)));
}

/** The node that limbs hang from: anywhere in the world, and at any scale. */
function addBase(model, random) {
  const distance = random.pick([0, 0, 0, 30, 300, 3000]);
  const factor = random.pick([1, 1, 0.01, 100]);
  const shape = random.pick([
    [1, 1, 1],
    [1, 1, 1],
    [-1, 1, 1],
    [3, 1, 0.5],
  ]);
  return model.node({
    name: 'base',
    translation: [distance * factor, 0, (-distance * factor) / 3],
    scale: shape.map((x) => x * factor),
  });
}

/** A chain that hangs down to the ground. Returns the tracks that could move it, without times. */
function addLimb(model, random, base, name) {
  const count = random.integer(2, 4);
  let parent = base;
  const joints = Array.from({ length: count }, (_, i) => {
    const translation = i ? [0, -BONE, 0] : [random.between(-1, 1), BONE * (count - 1), 0];
    return (parent = model.node({ name: `${name}${i}`, translation, parent }));
  });
  const motions = joints.map((node) => {
    const [axis, reach, wave] = [random.vector(1), random.pick([0.05, 0.6]), randomWave(random)];
    return { node, path: 'rotation', at: (time) => turn(axis, reach * wave(time)) };
  });
  const [root, last] = [joints[0], joints.at(-1)];
  const [rest, shift, drift] = [
    model.json.nodes[root].translation,
    random.vector(0.3),
    randomWave(random),
  ];
  motions.push({
    node: root,
    path: 'translation',
    at: (time) => rest.map((x, c) => x + (c === 1 ? 0 : shift[c]) * drift(time)),
  });

  const positions = [
    [0, 0, 0],
    [0.2, 0, 0],
    [0, 0.02, 0.1],
  ];
  const morphs = random.chance(0.4)
    ? [1, 2].map(() => positions.map(() => random.vector(0.1)))
    : undefined;
  const prop = model.node({
    name: `${name}-prop`,
    parent: last,
    mesh: model.mesh({ positions, morphs }),
  });
  if (morphs) {
    const waves = morphs.map(() => randomWave(random));
    motions.push({
      node: prop,
      path: 'weights',
      at: (time) => waves.map((wave) => (1 + wave(time)) / 2),
    });
  }
  if (random.chance(0.4)) {
    const node = random.pick(joints);
    if (random.chance(0.5)) model.json.nodes[node].scale = Array(3).fill(random.pick([0, 1e-4]));
    motions.push({ node, path: 'scale', at: randomPop(random) });
  } else if (random.chance(0.3)) {
    const [wave, most] = [randomWave(random), random.pick([1.5, 20])];
    const scaled = (power) => (time) => Array(3).fill(most ** (power * wave(time)));
    motions.push(
      { node: root, path: 'scale', at: scaled(1) },
      { node: joints[1], path: 'scale', at: scaled(-1) },
    );
  }
  if (random.chance(0.5)) model.json.skins = [...(model.json.skins ?? []), { joints }];
  return motions;
}

/** Each motion on the clip's frames, or now and then on times of its own. */
function bake(random, motions) {
  const shared = frames(30 * SECONDS + 1);
  return motions.map(({ node, path, at }) => {
    const own = () =>
      shared.map((time, key) => Math.fround(time + (key % 60 ? random.between(0, 0.02) : 0)));
    return baked(node, path, random.chance(0.15) ? own() : shared, at);
  });
}

/** One clip; a clip for each object, which play together; or clips that each take some motions. */
function splitIntoClips(random, motions) {
  const some = () => motions.filter((_, i) => i === 0 || random.chance(0.6));
  const nodes = [...new Set(motions.map(({ node }) => node))];
  return random.pick([
    () => [motions],
    () => nodes.map((own) => motions.filter(({ node }) => node === own)),
    () => [motions, some(), some()],
  ])();
}

export function randomScene(random) {
  const model = new Model();
  const base = addBase(model, random);
  const limbs = ['arm', 'leg'].slice(0, random.integer(1, 2));
  const motions = limbs.flatMap((name) => addLimb(model, random, base, name));
  splitIntoClips(random, motions).forEach((clip, c) => model.clip(`clip${c}`, bake(random, clip)));
  return model.glb();
}
