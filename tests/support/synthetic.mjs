// Made-up models that are large in one way at a time.
import { frames, Model, turn } from './model.mjs';

/** A smooth motion between -1 and 1 that differs for each `seed`. @type {(time: number, seed: number) => number} */
const sway = (time, seed) =>
  0.7 * Math.sin((1 + (seed % 7) / 2) * time + seed) + 0.3 * Math.sin(5.3 * time + 2 * seed);

/** `width` numbers for each time, end to end. @type {(times: number[], width: number, at: (time: number) => number[]) => Float32Array} */
function bake(times, width, at) {
  const values = new Float32Array(times.length * width);
  times.forEach((time, key) => values.set(at(time), key * width));
  return values;
}

/**
 * A skin of `count` vertices, spread over the joints and shared with each one's neighbour.
 * @type {(model: Model, joints: number[], count: number, morphCount: number) => number}
 */
function addSkin(model, joints, count, morphCount) {
  const origins = joints.map((joint) => model.origin(joint));
  const vertices = Array.from({ length: count }, (_, vertex) => vertex);
  const offset = (/** @type {number} */ seed) =>
    [1.1, 2.3, 3.7].map((x) => 0.05 * Math.sin(x * seed));
  const mesh = model.mesh({
    positions: bake(vertices, 3, (v) => offset(v).map((x, c) => x + origins[v % joints.length][c])),
    joints: bake(vertices, 4, (v) => [v % joints.length, (v + 1) % joints.length, 0, 0]),
    weights: bake(vertices, 4, () => [0.75, 0.25, 0, 0]),
    morphs: morphCount
      ? Array.from({ length: morphCount }, (_, m) => bake(vertices, 3, (v) => offset(v * (m + 2))))
      : undefined,
  });
  return model.node({ mesh, skin: model.skin(joints) });
}

/**
 * A creature of `limbs` chains, each a metre long, on one root. As in exported files, every joint
 * has three baked tracks, of which the rotation moves.
 */
export function creature({
  limbs = 4,
  depth = 5,
  keys = 120,
  clips = 1,
  vertices = 2000,
  morphs = 0,
}) {
  const model = new Model();
  const root = model.node({ name: 'root', translation: [0, 0, 0] });
  const chains = Array.from({ length: limbs }, (_, limb) =>
    model.chain(depth, { step: 1 / depth, name: `limb${limb}.`, parent: root }),
  );
  const joints = [root, ...chains.flat()];
  const body = addSkin(model, joints, vertices, morphs);
  const times = frames(keys);
  const [bend, ones] = [Math.min(0.5, 2 / Math.sqrt(depth)), bake(times, 3, () => [1, 1, 1])];

  for (let c = 0; c < clips; c++) {
    const tracks = joints.flatMap((node) => {
      const axis = [Math.sin(node), 0.3, Math.cos(node)];
      const rotation = bake(times, 4, (time) => turn(axis, bend * sway(time, node + 0.37 * c)));
      const translation = bake(times, 3, () => model.json.nodes[node].translation);
      const paths = Object.entries({ translation, rotation, scale: ones });
      return paths.map(([path, values]) => ({ node, path, times, values }));
    });
    if (morphs) {
      const weightsAt = (/** @type {number} */ time) =>
        Array.from({ length: morphs }, (_, m) => Math.max(0, sway(time, m)));
      tracks.push({ node: body, path: 'weights', times, values: bake(times, morphs, weightsAt) });
    }
    model.clip(`clip${c}`, tracks);
  }
  return model.glb();
}

/** One track that never changes. @param {number} keys */
export function constantTrack(keys) {
  const model = new Model();
  const times = frames(keys);
  const values = bake(times, 4, () => turn([0, 1, 0], 1));
  model.clip('still', [{ node: model.node(), path: 'rotation', times, values }]);
  return model.glb();
}
