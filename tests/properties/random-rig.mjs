// Random hierarchies, and the meshes that they move.

/** Per shape, the parent of node i among the nodes before it. */
const SHAPES = {
  chain: (random, i) => i - 1,
  tree: (random, i) => random.integer(0, i - 1),
  limbs: (random, i) => (random.chance(0.75) ? i - 1 : random.integer(0, i - 1)),
  forest: (random, i) => (random.chance(0.3) ? undefined : random.integer(0, i - 1)),
};

function restScale(random) {
  if (random.chance(0.75)) return undefined;
  const scale = [0, 1, 2].map(() => random.between(0.7, 1.4));
  if (random.chance(0.3)) scale[random.integer(0, 2)] *= -1;
  return scale;
}

function addJoints(model, random, { count, unit }) {
  const parentOf = SHAPES[random.pick(Object.keys(SHAPES))];
  // Exporters often put a rig in centimetres below a node that scales it.
  const [stage, length] = random.chance(0.25) ? [0.01, 100 * unit] : [1, unit];
  const [x, y, z] = random.vector(random.pick([0, 0, 20]) * unit);
  const matrix = [stage, 0, 0, 0, 0, 0, stage, 0, 0, -stage, 0, 0, x, y, z, 1];
  const root = model.node({ name: 'stage', matrix });
  const joints = [];
  for (let i = 0; i < count; i++) {
    const joint = model.node({
      name: `joint${i}`,
      parent: joints[parentOf(random, i)] ?? root,
      translation: random.vector(0.3 * length),
      rotation: random.chance(0.5) ? random.rotation() : undefined,
      scale: restScale(random),
    });
    joints.push(joint);
  }
  return { joints, length };
}

function cloud(random, count, reach) {
  return Array.from({ length: count }, () => random.vector(reach));
}

function morphsFor(random, positions, reach) {
  if (random.chance(0.6)) return undefined;
  const target = () => cloud(random, positions.length, reach * random.pick([0.001, 0.1, 1]));
  return Array.from({ length: random.integer(1, 6) }, target);
}

/** Up to four joints for a vertex of joint `own`, with weights that add up to exactly 1. */
function influences(random, own, jointCount) {
  const others = Array.from({ length: random.integer(0, 3) }, () =>
    random.integer(0, jointCount - 1),
  );
  const joints = [...new Set([own, ...others])];
  const weights = joints.map(() => random.integer(1, 16) / 64);
  weights[0] += 1 - weights.reduce((sum, weight) => sum + weight);
  return [joints, weights].map((list) => [...list, 0, 0, 0].slice(0, 4));
}

function addSkin(model, random, { joints, length }) {
  const owners = Array.from({ length: random.integer(8, 80) }, () =>
    random.integer(0, joints.length - 1),
  );
  const positions = owners.map((owner) => {
    const offset = random.vector(length * random.pick([0.05, 0.2, 0.6]));
    return model.origin(joints[owner]).map((x, c) => x + offset[c]);
  });
  const bound = owners.map((owner) => influences(random, owner, joints.length));
  const mesh = model.mesh({
    positions,
    joints: bound.map(([ids]) => ids),
    weights: bound.map(([, weights]) => weights),
    morphs: morphsFor(random, positions, 0.2 * length),
  });
  model.node({ name: 'body', mesh, skin: model.skin(joints) });
}

/** A rigid mesh, which may be instanced, or a camera, below a joint. */
function addProp(model, random, { joints, length }) {
  const node = { parent: random.pick(joints), translation: random.vector(0.2 * length) };
  if (random.chance(0.15)) {
    node.camera = model.add('cameras', {
      type: 'perspective',
      perspective: { yfov: 1, znear: 0.1 },
    });
  } else {
    const positions = cloud(random, 12, length * random.pick([0.05, 0.5, 2]));
    node.mesh = model.mesh({ positions, morphs: morphsFor(random, positions, 0.2 * length) });
  }
  if (node.mesh !== undefined && random.chance(0.2)) {
    const attributes = { TRANSLATION: model.accessor(cloud(random, 3, length), 'VEC3') };
    node.extensions = { EXT_mesh_gpu_instancing: { attributes } };
    model.use('EXT_mesh_gpu_instancing');
  }
  model.node(node);
}

/** Returns the joints, and the `length` that is about a metre to them. */
export function addRandomRig(model, random, count) {
  const rig = addJoints(model, random, { count, unit: random.pick([0.001, 1, 1, 1, 150]) });
  if (random.chance(0.7)) addSkin(model, random, rig);
  for (let props = random.pick([0, 0, 1, 3]); props > 0; props--) addProp(model, random, rig);
  return rig;
}
