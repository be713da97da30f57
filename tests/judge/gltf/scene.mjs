// The node hierarchy, its poses, and the vertices that it moves. Matrices are 3x4, column by column.
// @ts-nocheck
import { sample } from './clip.mjs';

// Every matrix and point is a Float64Array: the loops below run twice as fast on one kind of array.
const IDENTITY = Float64Array.of(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0);
const fromMat4 = (m, at = 0) =>
  Float64Array.from([0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14], (i) => m[at + i]);

function compose(t, q, s, out) {
  const x = q[0],
    y = q[1],
    z = q[2],
    w = q[3],
    k = 2 / (x * x + y * y + z * z + w * w || 1);
  ((out[0] = (1 - k * (y * y + z * z)) * s[0]),
    (out[1] = k * (x * y + z * w) * s[0]),
    (out[2] = k * (x * z - y * w) * s[0]));
  ((out[3] = k * (x * y - z * w) * s[1]),
    (out[4] = (1 - k * (x * x + z * z)) * s[1]),
    (out[5] = k * (y * z + x * w) * s[1]));
  ((out[6] = k * (x * z + y * w) * s[2]),
    (out[7] = k * (y * z - x * w) * s[2]),
    (out[8] = (1 - k * (x * x + y * y)) * s[2]));
  ((out[9] = t[0]), (out[10] = t[1]), (out[11] = t[2]));
  return out;
}

export function multiply(a, b, out) {
  for (let r = 0; r < 3; r++) {
    const x = a[r],
      y = a[3 + r],
      z = a[6 + r];
    out[r] = x * b[0] + y * b[1] + z * b[2];
    out[3 + r] = x * b[3] + y * b[4] + z * b[5];
    out[6 + r] = x * b[6] + y * b[7] + z * b[8];
    out[9 + r] = x * b[9] + y * b[10] + z * b[11] + a[9 + r];
  }
  return out;
}

/** Adds `weight` times the matrix applied to (x, y, z) to `out`. */
export function addPoint(m, x, y, z, weight, out) {
  out[0] += weight * (m[0] * x + m[3] * y + m[6] * z + m[9]);
  out[1] += weight * (m[1] * x + m[4] * y + m[7] * z + m[10]);
  out[2] += weight * (m[2] * x + m[5] * y + m[8] * z + m[11]);
}

/** One mesh primitive as drawn by one node. A rigid mesh is a skin with a single joint. */
function readSurface(asset, index, primitive) {
  const node = asset.json.nodes[index];
  const positions = asset.attribute(primitive, 'POSITION');
  if (!positions) return [];
  const count = positions.length / 3;
  const morphs = (primitive.targets ?? []).map(({ POSITION }) =>
    POSITION === undefined ? null : asset.accessor(POSITION),
  );
  const surface = { node: index, positions, count, morphs };

  if (node.skin === undefined || primitive.attributes.JOINTS_0 === undefined) {
    const influences = Array(count).fill([[0, 1]]);
    return instancesOf(asset, node).map((bind) => ({
      ...surface,
      joints: [index],
      binds: [bind],
      influences,
    }));
  }
  const { joints, inverseBindMatrices } = asset.json.skins[node.skin];
  const binds = joints.map((_, j) =>
    inverseBindMatrices === undefined
      ? IDENTITY
      : fromMat4(asset.accessor(inverseBindMatrices), j * 16),
  );
  const influences = Array.from({ length: count }, () => []);
  for (let set = 0; primitive.attributes[`JOINTS_${set}`] !== undefined; set++) {
    const ids = asset.attribute(primitive, `JOINTS_${set}`);
    asset.attribute(primitive, `WEIGHTS_${set}`).forEach((weight, i) => {
      if (weight > 0 && ids[i] < joints.length) influences[i >> 2].push([ids[i], weight]);
    });
  }
  for (const list of influences) {
    const sum = list.reduce((total, [, weight]) => total + weight, 0);
    for (const influence of list) influence[1] /= sum;
  }
  return [{ ...surface, joints, binds, influences }];
}

function instancesOf(asset, node) {
  const attributes = node.extensions?.EXT_mesh_gpu_instancing?.attributes;
  if (!attributes) return [IDENTITY];
  const part = (name, i, rest) =>
    name in attributes ? asset.accessor(attributes[name]).subarray(i * rest.length) : rest;
  return Array.from({ length: asset.json.accessors[Object.values(attributes)[0]].count }, (_, i) =>
    compose(
      part('TRANSLATION', i, [0, 0, 0]),
      part('ROTATION', i, [0, 0, 0, 1]),
      part('SCALE', i, [1, 1, 1]),
      new Float64Array(12),
    ),
  );
}

export const follows = ({ node, joints, morphs }, moves) =>
  (morphs.length > 0 && moves[node]) || joints.some((joint) => moves[joint]);

/** The nodes, with those that rest at under a tenth of their largest keyed scale resting at that scale. */
function shown(nodes, clips) {
  const largest = new Map();
  const reach = (scale) => Math.max(...scale.map(Math.abs));
  for (const { node, path, values, interpolation } of clips.flatMap(({ tracks }) => tracks)) {
    const [first, step] = interpolation === 'CUBICSPLINE' ? [3, 9] : [0, 3];
    for (let at = first; path === 'scale' && at < values.length; at += step) {
      const scale = [...values.subarray(at, at + 3)];
      if (reach(scale) > reach(largest.get(node) ?? [0])) largest.set(node, scale);
    }
  }
  return nodes.map((node, i) =>
    reach(node.scale ?? [1]) < reach(largest.get(i) ?? [0]) / 10
      ? { ...node, scale: largest.get(i) }
      : node,
  );
}

export class Scene {
  constructor(asset, clips) {
    this.json = asset.json;
    this.nodes = shown(asset.json.nodes ?? [], clips);
    this.parents = this.nodes.map(() => -1);
    this.nodes.forEach(({ children = [] }, i) =>
      children.forEach((child) => (this.parents[child] = i)),
    );
    this.order = [...this.nodes.keys()].filter((i) => this.parents[i] < 0);
    for (const i of this.order) this.order.push(...(this.nodes[i].children ?? []));

    const tracks = clips.flatMap(({ tracks }) => tracks);
    this.moves = this.movedBy(tracks);
    this.surfaces = this.nodes
      .flatMap(({ mesh }, i) =>
        (asset.json.meshes?.[mesh]?.primitives ?? []).flatMap((p) => readSurface(asset, i, p)),
      )
      .filter((surface) => follows(surface, this.moves));
    this.size = this.#measure();
  }

  /** Per node, whether the tracks animate it or one of its ancestors. */
  movedBy(tracks) {
    const targets = new Set(tracks.map(({ node }) => node));
    const moves = [];
    for (const i of this.order) moves[i] = targets.has(i) || Boolean(moves[this.parents[i]]);
    return moves;
  }

  /** The longest side of the rest-pose box around all that is animated; 1 if that is a point. */
  #measure() {
    const { world } = new Pose(this, []);
    const [low, high] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
    const grow = (p) =>
      p.forEach((x, c) => ((low[c] = Math.min(low[c], x)), (high[c] = Math.max(high[c], x))));
    for (const { joints, binds, positions: p, influences } of this.surfaces) {
      const skin = joints.map((joint, j) => multiply(world[joint], binds[j], new Float64Array(12)));
      influences.forEach((list, v) => {
        const point = new Float64Array(3);
        for (const [j, weight] of list)
          addPoint(skin[j], p[v * 3], p[v * 3 + 1], p[v * 3 + 2], weight, point);
        if (list.length) grow(point);
      });
    }
    if (!this.surfaces.length)
      for (const i of this.order) if (this.moves[i]) grow(world[i].subarray(9));
    this.ground = low[1];
    const size = Math.max(...high.map((x, c) => x - low[c]));
    return size > 1e-9 ? size : 1;
  }
}

/** The scene's rest pose with some tracks laid over it. */
export class Pose {
  #local = new Float64Array(12);

  constructor(scene, tracks) {
    this.scene = scene;
    this.tracks = tracks.filter(({ node }) => scene.nodes[node]);
    this.world = scene.nodes.map(() => new Float64Array(12));
    this.state = scene.nodes.map((node) => {
      const mesh = scene.json.meshes?.[node.mesh];
      const weights = new Float64Array(mesh?.primitives[0].targets?.length ?? 0);
      weights.set((node.weights ?? mesh?.weights ?? []).slice(0, weights.length));
      return {
        translation: Float64Array.from(node.translation ?? [0, 0, 0]),
        rotation: Float64Array.from(node.rotation ?? [0, 0, 0, 1]),
        scale: Float64Array.from(node.scale ?? [1, 1, 1]),
        weights,
        matrix: node.matrix && fromMat4(node.matrix),
      };
    });
    for (const { node, path } of this.tracks)
      if (path !== 'weights') this.state[node].matrix = undefined;
    const moves = scene.movedBy(tracks);
    this.moving = scene.order.filter((i) => moves[i]);
    this.#place(scene.order);
  }

  at(time) {
    for (const track of this.tracks) sample(track, time, this.state[track.node][track.path] ?? []);
    return this.#place(this.moving);
  }

  #place(nodes) {
    for (const i of nodes) {
      const { translation, rotation, scale, matrix } = this.state[i];
      const local = matrix ?? compose(translation, rotation, scale, this.#local);
      if (this.scene.parents[i] < 0) this.world[i].set(local);
      else multiply(this.world[this.scene.parents[i]], local, this.world[i]);
    }
    return this;
  }
}
