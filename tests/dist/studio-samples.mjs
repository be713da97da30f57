// Small files whose look on the studio's stage is known.
import * as ktx from 'three/addons/libs/ktx-parse.module.js';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { asset, baked as bakedKeys, HEADER } from '../unity/clip.mjs';

const TIMES = frames(31);
const SQUARE = {
  positions: [-0.5, 0, 0, 0.5, 0, 0, 0.5, 1, 0, -0.5, 1, 0],
  indices: [0, 1, 2, 0, 2, 3],
};
const each = (value) => Array(4).fill(value);

/** A bump that is gone at both ends. A tolerance of 1% removes it, which leaves 0.9% of error. */
const bump = (t) => 0.009 * Math.sin(Math.PI * t) ** 2;
const rise = (t) => [0, 0.5 * t + bump(t), 0];

/** Squares of 1 m that rise with the bump, each by another means. */
export const SQUARES = {
  node(model) {
    const node = model.node({ name: 'square', mesh: model.mesh(SQUARE) });
    return baked(node, 'translation', TIMES, rise);
  },
  skin(model) {
    const joint = model.node({ name: 'joint' });
    // Clear of the ground, where the joint would be planted.
    const positions = SQUARE.positions.map((x, i) => (i % 3 === 1 ? x - 0.5 : x));
    const mesh = model.mesh({
      ...SQUARE,
      positions,
      joints: each([0, 0, 0, 0]),
      weights: each([1, 0, 0, 0]),
    });
    model.node({ mesh, skin: model.skin([joint]) });
    return baked(joint, 'translation', TIMES, rise);
  },
  morph(model) {
    const node = model.node({ mesh: model.mesh({ ...SQUARE, morphs: [each([0, 1, 0])] }) });
    return baked(node, 'weights', TIMES, (t) => [rise(t)[1]]);
  },
  pointer(model) {
    const track = SQUARES.node(model);
    return { ...track, path: `/nodes/${track.node}/translation`, type: 'VEC3' };
  },
};

/** @param {keyof SQUARES} kind */
export function square(kind, clips = ['rise']) {
  const model = new Model();
  const track = SQUARES[kind](model);
  for (const name of clips) model.clip(name, [track]);
  return model;
}

/** A KTX2 image of one UASTC block in its mode for a single colour: 5 bits, then R, G, B and A. */
export function greenImage() {
  const block = new Uint8Array(16);
  new DataView(block.buffer).setBigUint64(0, (0xff00ff00n << 5n) | 0x17n, true);
  const image = ktx.createDefaultContainer();
  const levels = [{ levelData: block, uncompressedByteLength: 16 }];
  Object.assign(image, { pixelWidth: 4, pixelHeight: 4, levelCount: 1, levels });
  Object.assign(image.dataFormatDescriptor[0], {
    colorModel: ktx.KHR_DF_MODEL_UASTC,
    texelBlockDimension: [3, 3, 0, 0],
    bytesPlane: [16, 0, 0, 0, 0, 0, 0, 0],
    samples: [
      {
        bitOffset: 0,
        bitLength: 127,
        channelType: 0,
        samplePosition: [0, 0, 0, 0],
        sampleLower: 0,
        sampleUpper: 2 ** 32 - 1,
      },
    ],
  });
  return ktx.write(image);
}

/** A square that shows a KTX2 image. */
export function texturedSquare(uri) {
  const model = square('node');
  const [primitive] = model.json.meshes[0].primitives;
  const source = model.add('images', { uri });
  const index = model.add('textures', { extensions: { KHR_texture_basisu: { source } } });
  model.use('KHR_texture_basisu');
  primitive.attributes.TEXCOORD_0 = model.accessor(each([0.5, 0.5]), 'VEC2');
  primitive.material = model.add('materials', {
    pbrMetallicRoughness: { baseColorTexture: { index }, metallicFactor: 0 },
  });
  return model;
}

const HUMAN_BONES = ['hips', 'spine', 'head'].concat(
  ['left', 'right'].flatMap((side) =>
    ['UpperLeg', 'LowerLeg', 'Foot', 'UpperArm', 'LowerArm', 'Hand'].map((part) => side + part),
  ),
);

/** A VRM whose hips carry a square, and a VRM animation that raises them. Their names differ. */
export function avatar() {
  const [model, motion] = [new Model(), new Model()];
  const humanoid = (file, prefix) => {
    const parent = file.node({ name: `${prefix}hips`, translation: [0, 1, 0] });
    const nodeOf = (bone) =>
      bone === 'hips' ? parent : file.node({ name: prefix + bone, parent });
    return { humanBones: Object.fromEntries(HUMAN_BONES.map((b) => [b, { node: nodeOf(b) }])) };
  };
  const meta = { name: 'square', authors: ['none'], licenseUrl: 'https://vrm.dev/licenses/1.0/' };
  model.use('VRMC_vrm');
  model.json.extensions = {
    VRMC_vrm: { specVersion: '1.0', meta, humanoid: humanoid(model, 'J_') },
  };
  model.node({ parent: 0, mesh: model.mesh(SQUARE) });
  motion.use('VRMC_vrm_animation');
  motion.json.extensions = {
    VRMC_vrm_animation: { specVersion: '1.0', humanoid: humanoid(motion, '') },
  };
  motion.clip('rise', [baked(0, 'translation', TIMES, (t) => [0, 1 + rise(t)[1], 0])]);
  return { 'avatar.vrm': model.glb(), 'rise.vrma': motion.glb() };
}

/** A Unity clip that swings an arm, and the prefab of that arm. */
export function unityArm() {
  const names = ['Body', 'Arm', 'Hand'];
  const objects = names.map(
    (name, i) => `--- !u!1 &${10 + i}
GameObject:
  m_Component:
  - component: {fileID: ${20 + i}}
  m_Name: ${name}
--- !u!4 &${20 + i}
Transform:
  m_GameObject: {fileID: ${10 + i}}
  m_LocalRotation: {x: 0, y: 0, z: 0, w: 1}
  m_LocalPosition: {x: 0, y: ${i && 0.5}, z: 0}
  m_LocalScale: {x: 1, y: 1, z: 1}
  m_Children:${i < 2 ? `\n  - {fileID: ${21 + i}}` : ' []'}
  m_Father: {fileID: ${i && 19 + i}}
`,
  );
  const keys = bakedKeys(61, (t) => turn([0, 0, 1], Math.sin(2 * t)));
  return {
    'swing.anim': asset({ rotation: [{ path: 'Arm', keys }] }),
    'body.prefab': HEADER + objects.join(''),
  };
}

/** A humanoid clip and one for a user interface. Neither moves a Transform. */
export function unityOthers() {
  const keys = bakedKeys(61, (t) => 0.5 * Math.sin(2 * t));
  return {
    'bow.anim': asset({ float: [{ attribute: 'Spine Front-Back', classID: 95, keys }] }),
    'fade.anim': asset({ float: [{ path: 'Panel', attribute: 'm_Alpha', classID: 225, keys }] }),
  };
}

/** Two squares with a clip each. At 0.1% the head is the worst, and at 1% the toe, at 0.5 s. */
export function headAndToe() {
  const model = new Model();
  const [head, toe] = [0, 1].map((x) =>
    model.node({ name: x ? 'toe' : 'head', mesh: model.mesh(SQUARE), translation: [0, 0, x] }),
  );
  const still = (node) => baked(node, 'translation', TIMES, () => [0, 0, node]);
  const lift = (node, height) =>
    baked(node, 'translation', TIMES, (t) => [0, 0.5 * t + height(t), node]);
  const blip = (at, height) => (t) => (Math.abs(t - at) < 0.01 ? height : 0);
  model.clip('Idle', [lift(head, blip(0.2, 0.0008)), still(toe)]);
  model.clip('Walk', [still(head), lift(toe, blip(0.5, 0.008))]);
  return model;
}

/**
 * A face far from its node's origin. The morph target `blink` moves one corner a long way, and
 * `twitch` has the larger error in weight but barely moves anything.
 */
export function face() {
  const model = new Model();
  const positions = SQUARE.positions.map((x, i) => (i % 3 === 1 ? x + 10 : x));
  const corner = (y) => [
    [0, 0, 0],
    [0, 0, 0],
    [0, y, 0],
    [0, 0, 0],
  ];
  const mesh = model.mesh({ ...SQUARE, positions, morphs: [corner(0.001), corner(1)] });
  model.json.meshes[mesh].extras = { targetNames: ['twitch', 'blink'] };
  const weights = (t) => [0.5 * t + bump(t), 0.5 * t + bump(t) / 2];
  model.clip('talk', [baked(model.node({ name: 'face', mesh }), 'weights', TIMES, weights)]);
  return model;
}

/** A square whose material has only a specular-glossiness form, in green. */
export function glossySquare() {
  const model = square('node');
  const name = 'KHR_materials_pbrSpecularGlossiness';
  const extensions = { [name]: { diffuseFactor: [0, 1, 0, 1], glossinessFactor: 0.2 } };
  model.use(name);
  model.json.meshes[0].primitives[0].material = model.add('materials', { extensions });
  return model;
}

/** A model whose only primitive is stored by an extension that three.js does not know. */
export function foreignMesh() {
  const model = square('node');
  model.use('ACME_mesh');
  model.json.extensionsRequired = ['ACME_mesh'];
  model.json.meshes[0].primitives = [{ extensions: { ACME_mesh: {} } }];
  return model;
}

/** A swaying arm beside a mesh of noise, which gzips to about 22 kB. */
export function heavyArm() {
  const model = swayingArm({ keys: 301, clips: ['sway', 'nod'] });
  const positions = Array.from({ length: 6000 }, (_, i) => Math.sin(i * i));
  model.node({ mesh: model.mesh({ positions }) });
  return model;
}

/** A square that turns about its middle, with its node's origin 20 m away. */
export function farPivot() {
  const model = new Model();
  const parent = model.node({ name: 'socket' });
  const positions = SQUARE.positions.map((x, i) => (i % 3 ? x : x - 20));
  model.node({
    name: 'ball',
    parent,
    translation: [20, 0, 0],
    mesh: model.mesh({ ...SQUARE, positions }),
  });
  model.clip('look', [
    baked(parent, 'rotation', TIMES, (t) => turn([0, 0, 1], t / 20 + bump(t) / 3)),
  ]);
  return model;
}
