// Builds small glTF files. It needs no package, so the example's generator uses it too.
//
//   const model = new Model();
//   const [hips, knee] = model.chain(2);
//   model.skinned([hips, knee]);
//   model.clip('bend', [baked(knee, 'rotation', frames(31), (t) => turn([0, 0, 1], t))]);
//   model.json.extras = { anything: 'else' };
//   writeFileSync(path, model.glb());

/**
 * @typedef {Record<string, any>} Json
 * @typedef {ArrayLike<number> | number[][]} Numbers flat, or one array for each element
 * @typedef {object} Track
 * @property {number} [node]
 * @property {string} path a node's property, or a JSON pointer for KHR_animation_pointer
 * @property {Numbers | number} times or an accessor; tracks with the same array share one
 * @property {Numbers | number} values or an accessor
 * @property {string} [interpolation]
 * @property {string} [type] the accessor's, for a pointer; SCALAR by default
 * @property {number} [componentType] an integer type makes the values normalized
 */

export const [BYTE, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT] = [5120, 5121, 5122, 5123];
export const [UNSIGNED_INT, FLOAT] = [5125, 5126];

/** @type {Record<string, number>} */
const WIDTHS = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT2: 4, MAT3: 9, MAT4: 16 };
/** @type {Record<string, string>} */
const PATH_TYPES = { translation: 'VEC3', rotation: 'VEC4', scale: 'VEC3' };
/** @type {Record<number, { Storage: any, unit: number }>} */
const COMPONENTS = {
  [BYTE]: { Storage: Int8Array, unit: 127 },
  [UNSIGNED_BYTE]: { Storage: Uint8Array, unit: 255 },
  [SHORT]: { Storage: Int16Array, unit: 32767 },
  [UNSIGNED_SHORT]: { Storage: Uint16Array, unit: 65535 },
  [UNSIGNED_INT]: { Storage: Uint32Array, unit: 1 },
  [FLOAT]: { Storage: Float32Array, unit: 1 },
};

/** `count` key times from 0. @param {number} count */
export const frames = (count, perSecond = 30) =>
  Array.from({ length: count }, (_, frame) => Math.fround(frame / perSecond));

/** The quaternion of a turn. @param {number[]} axis of any length @param {number} radians */
export function turn(axis, radians) {
  const factor = Math.sin(radians / 2) / Math.hypot(...axis);
  return [...axis.map((x) => x * factor), Math.cos(radians / 2)];
}

/**
 * A track with a key at each of `times`.
 * @param {number | undefined} node
 * @param {string} path
 * @param {number[]} times
 * @param {(time: number, key: number) => number[]} valueAt
 * @returns {Track}
 */
export const baked = (node, path, times, valueAt) => ({
  node,
  path,
  times,
  values: times.map(valueAt),
});

/** @param {ArrayLike<number>} values @param {number} width */
function boundsOf(values, width) {
  const [min, max] = [Array(width).fill(Infinity), Array(width).fill(-Infinity)];
  for (let i = 0; i < values.length; i++) {
    min[i % width] = Math.min(min[i % width], values[i]);
    max[i % width] = Math.max(max[i % width], values[i]);
  }
  return { min, max };
}

/** @param {Uint8Array} bytes @param {number | string} fill */
const padded = (bytes, fill) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, fill)]);

/** A GLB file around any JSON text. @param {string} text @param {Uint8Array} binary */
export function packGlb(text, binary) {
  const words = (/** @type {number[]} */ ...list) => Buffer.from(Uint32Array.from(list).buffer);
  const [json, data] = [padded(Buffer.from(text), ' '), padded(binary, 0)];
  const chunks = [words(json.length, 0x4e4f534a), json];
  if (data.length) chunks.push(words(data.length, 0x004e4942), data);
  const length = chunks.reduce((sum, chunk) => sum + chunk.length, 12);
  return Buffer.concat([words(0x46546c67, 2, length), ...chunks]);
}

/** A glTF document in the making. Methods that add something return its index. */
export class Model {
  /** Free to change before the file is written. @type {Json} */
  json = { asset: { version: '2.0' }, scene: 0, scenes: [{ nodes: [] }] };
  /** @type {Buffer[]} */
  #pieces = [];
  #length = 0;
  /** @type {Map<Numbers, number>} */
  #timelines = new Map();
  /** @type {(number | undefined)[]} */
  #parents = [];

  /** Appends to a top-level list. @param {string} list @param {Json} item @returns {number} */
  add(list, item) {
    return (this.json[list] ??= []).push(item) - 1;
  }

  /** Lists an extension as used. @param {string} name */
  use(name) {
    this.json.extensionsUsed = [...new Set([...(this.json.extensionsUsed ?? []), name])];
  }

  /** @param {ArrayBufferView} data @param {Json} [fields] */
  view({ buffer, byteOffset, byteLength }, fields) {
    const view = { buffer: 0, byteOffset: this.#length, byteLength, ...fields };
    const piece = padded(new Uint8Array(buffer, byteOffset, byteLength), 0);
    this.#pieces.push(piece);
    this.#length += piece.length;
    return this.add('bufferViews', view);
  }

  /**
   * An accessor in a view of its own. If it is `normalized`, give numbers from -1 to 1.
   * @param {Numbers} numbers
   * @param {string} type
   * @param {Json} [fields] of the accessor; `bounds: true` stands for its min and max
   */
  accessor(numbers, type, { componentType = FLOAT, bounds = false, ...fields } = {}) {
    const { Storage, unit } = COMPONENTS[componentType];
    const flat = Array.isArray(numbers) ? numbers.flat() : numbers;
    const data = fields.normalized
      ? Storage.from(flat, (/** @type {number} */ x) => Math.round(x * unit))
      : new Storage(flat);
    return this.add('accessors', {
      bufferView: this.view(data),
      componentType,
      type,
      count: data.length / WIDTHS[type],
      ...(bounds && boundsOf(data, WIDTHS[type])),
      ...fields,
    });
  }

  /** @param {Json} [fields] of the node; without a `parent` index it is a root of the scene */
  node({ parent, ...fields } = {}) {
    const index = this.add('nodes', fields);
    this.#parents[index] = parent;
    if (parent === undefined) this.json.scenes[0].nodes.push(index);
    else (this.json.nodes[parent].children ??= []).push(index);
    return index;
  }

  /**
   * Nodes named joint0, joint1 and so on, each `step` above its parent.
   * @param {number} count
   * @param {{ step?: number, name?: string, parent?: number }} [options]
   */
  chain(count, { step = 0.25, name = 'joint', parent } = {}) {
    return Array.from({ length: count }, (_, i) => {
      const translation = [0, parent === undefined ? 0 : step, 0];
      return (parent = this.node({ name: `${name}${i}`, translation, parent }));
    });
  }

  /**
   * A mesh of one primitive: triangles if it has `indices`, else points.
   * @param {object} parts
   * @param {Numbers} parts.positions
   * @param {Numbers} [parts.normals]
   * @param {Numbers} [parts.indices]
   * @param {Numbers} [parts.joints] four for each vertex, like `weights`
   * @param {Numbers} [parts.weights]
   * @param {Numbers[]} [parts.morphs] the displacements of each morph target
   * @param {number} [parts.material]
   */
  mesh({ positions, normals, indices, joints, weights, morphs, material }) {
    const places = (/** @type {Numbers} */ list) => this.accessor(list, 'VEC3', { bounds: true });
    const primitive = {
      attributes: {
        POSITION: places(positions),
        NORMAL: normals && this.accessor(normals, 'VEC3'),
        JOINTS_0: joints && this.accessor(joints, 'VEC4', { componentType: UNSIGNED_SHORT }),
        WEIGHTS_0: weights && this.accessor(weights, 'VEC4'),
      },
      indices: indices && this.accessor(indices, 'SCALAR', { componentType: UNSIGNED_INT }),
      mode: indices ? undefined : 0,
      targets: morphs?.map((morph) => ({ POSITION: places(morph) })),
      material,
    };
    return this.add('meshes', { primitives: [primitive] });
  }

  /** Where a node rests, by translations alone. @param {number} node */
  origin(node) {
    const sum = [0, 0, 0];
    for (let /** @type {number | undefined} */ i = node; i !== undefined; i = this.#parents[i]) {
      for (let c = 0; c < 3; c++) sum[c] += this.json.nodes[i].translation?.[c] ?? 0;
    }
    return sum;
  }

  /** A skin that binds each joint, unturned, at its `origin`. @param {number[]} joints */
  skin(joints) {
    const binds = joints.map((joint) => {
      const [x, y, z] = this.origin(joint);
      return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1];
    });
    return this.add('skins', { joints, inverseBindMatrices: this.accessor(binds, 'MAT4') });
  }

  /**
   * A node with a skinned mesh: for each joint, a triangle that reaches `reach` from it.
   * @param {number[]} joints
   */
  skinned(joints, reach = 0.1) {
    const positions = joints.flatMap((joint) => {
      const origin = this.origin(joint);
      return [0, 1, 2].map((axis) => origin.map((x, c) => (c === axis ? x + reach : x)));
    });
    const mesh = this.mesh({
      positions,
      indices: [...positions.keys()],
      joints: positions.map((_, vertex) => [Math.floor(vertex / 3), 0, 0, 0]),
      weights: positions.map(() => [1, 0, 0, 0]),
    });
    return this.node({ name: 'body', mesh, skin: this.skin(joints) });
  }

  /** @param {string | undefined} name @param {Track[]} tracks */
  clip(name, tracks) {
    const samplers = tracks.map((track) => ({
      input: this.#input(track.times),
      output: this.#output(track),
      interpolation: track.interpolation,
    }));
    const channels = tracks.map((track, sampler) => ({ sampler, target: this.#target(track) }));
    return this.add('animations', { name, samplers, channels });
  }

  /** @param {Track['times']} times */
  #input(times) {
    if (typeof times === 'number') return times;
    const input = this.#timelines.get(times) ?? this.accessor(times, 'SCALAR', { bounds: true });
    this.#timelines.set(times, input);
    return input;
  }

  /** @param {Track} track */
  #output({ values, path, type = PATH_TYPES[path] ?? 'SCALAR', componentType = FLOAT }) {
    if (typeof values === 'number') return values;
    const fields = componentType === FLOAT ? {} : { componentType, normalized: true };
    return this.accessor(values, type, fields);
  }

  /** @param {Track} track */
  #target({ node, path }) {
    if (!path.startsWith('/')) return { node, path };
    this.use('KHR_animation_pointer');
    return { path: 'pointer', extensions: { KHR_animation_pointer: { pointer: path } } };
  }

  /** The bytes of buffer 0. */
  binary() {
    return Buffer.concat(this.#pieces);
  }

  /** @param {string | undefined} uri */
  #document(uri) {
    return { ...(this.#length && { buffers: [{ byteLength: this.#length, uri }] }), ...this.json };
  }

  glb() {
    return packGlb(JSON.stringify(this.#document(undefined)), this.binary());
  }

  /** The text of a .gltf file. @param {string} [uri] where `binary()` goes; embedded by default */
  gltf(uri = `data:application/octet-stream;base64,${this.binary().toString('base64')}`) {
    return JSON.stringify(this.#document(uri), null, 2);
  }
}

/**
 * A skinned arm of four joints, baked on every frame. Its rotations sway, which takes a tolerance
 * to trim; its translations and scales are constant, which takes none.
 */
export function swayingArm({ keys = 61, clips = ['sway'] } = {}) {
  const model = new Model();
  const joints = model.chain(4);
  model.skinned(joints);
  const times = frames(keys);
  clips.forEach((name, c) => {
    const tracks = joints.flatMap((joint) => [
      baked(joint, 'translation', times, () => model.json.nodes[joint].translation),
      baked(joint, 'rotation', times, (t) => turn([1, 0, 2], 0.3 * Math.sin(2 * t + joint + c))),
      baked(joint, 'scale', times, () => [1, 1, 1]),
    ]);
    model.clip(name, tracks);
  });
  return model;
}
