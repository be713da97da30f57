// The figure's skeleton and skin, in metres. It faces +Z, and its left is +X.
import { add, fromDown, rotate, scale } from './vectors.mjs';

/**
 * @typedef {import('./vectors.mjs').Vector} Vector
 * @typedef {object} Bone
 * @property {string} name
 * @property {string | undefined} parent
 * @property {Vector} offset from the parent's joint
 * @property {Vector} tip from its own joint
 * @property {number} radius of the capsule around it
 */

export const SIDES = { Left: 1, Right: -1 };
export const HIPS_HEIGHT = 0.97;
export const LEG_OFFSET = [0.09, -0.05, 0];
export const [THIGH, SHIN] = [0.43, 0.42];
export const BALL = [0, -0.035, 0.13]; // from the ankle

/** @type {(...fields: [string, string | undefined, Vector, Vector, number]) => Bone} */
const bone = (name, parent, offset, tip, radius) => ({ name, parent, offset, tip, radius });

/** @param {[string, number]} side */
function limbs([side, x]) {
  const down = (/** @type {number} */ length) => [0, -length, 0];
  return [
    bone(`${side}Shoulder`, 'Chest', [0.03 * x, 0.17, 0], [0.16 * x, 0, 0], 0.055),
    bone(`${side}Arm`, `${side}Shoulder`, [0.16 * x, 0, 0], down(0.29), 0.045),
    bone(`${side}Forearm`, `${side}Arm`, down(0.29), down(0.25), 0.036),
    bone(`${side}Hand`, `${side}Forearm`, down(0.25), down(0.08), 0.032),
    bone(`${side}Fingers`, `${side}Hand`, down(0.08), down(0.07), 0.024),
    bone(`${side}Thigh`, 'Hips', [LEG_OFFSET[0] * x, LEG_OFFSET[1], 0], down(THIGH), 0.072),
    bone(`${side}Shin`, `${side}Thigh`, down(THIGH), down(SHIN), 0.052),
    bone(`${side}Foot`, `${side}Shin`, down(SHIN), BALL, 0.04),
    bone(`${side}Toes`, `${side}Foot`, BALL, [0, 0, 0.05], 0.035),
  ];
}

/** Parents come before their children. */
export const BONES = [
  bone('Hips', undefined, [0, HIPS_HEIGHT, 0], [0, 0.04, 0], 0.135),
  bone('Spine', 'Hips', [0, 0.12, 0], [0, 0.16, 0], 0.115),
  bone('Chest', 'Spine', [0, 0.16, 0], [0, 0.1, 0], 0.135),
  bone('Neck', 'Chest', [0, 0.23, 0], [0, 0.13, 0], 0.045),
  bone('Head', 'Neck', [0, 0.13, 0], [0, 0.06, 0.01], 0.095),
  ...Object.entries(SIDES).flatMap(limbs),
];

const [AROUND, RINGS] = [12, 10];

/** A capsule's vertices, ring by ring, from the bone's joint. @param {Bone} bone */
function capsule({ tip, radius }) {
  const aim = fromDown(tip);
  return Array.from({ length: RINGS * AROUND }, (_, i) => {
    const ring = Math.floor(i / AROUND);
    const atTip = ring >= RINGS / 2;
    const down = (Math.PI * (atTip ? ring - 1 : ring)) / (RINGS - 2);
    const [around, girth] = [(2 * Math.PI * i) / AROUND, Math.sin(down)];
    const normal = rotate(aim, [
      girth * Math.cos(around),
      Math.cos(down),
      girth * Math.sin(around),
    ]);
    return { normal, place: add(scale(normal, radius), scale(tip, atTip ? 1 : 0)), atTip };
  });
}

/** The triangles of the capsule whose vertices begin at `first`. @param {number} first */
function capsuleIndices(first) {
  return Array.from({ length: (RINGS - 1) * AROUND }, (_, i) => {
    const next = i - (i % AROUND) + ((i + 1) % AROUND);
    return [i, next, i + AROUND, next, next + AROUND, i + AROUND].map((index) => first + index);
  });
}

/**
 * Adds the skeleton and its skin to an empty model, so that node i is BONES[i].
 * @param {import('../../tests/support/model.mjs').Model} model
 */
export function addBody(model) {
  const nodes = new Map();
  for (const { name, parent, offset } of BONES) {
    nodes.set(name, model.node({ name, translation: offset, parent: nodes.get(parent) }));
  }
  const vertices = BONES.flatMap((bone, joint) =>
    capsule(bone).map(({ place, normal, atTip }) => {
      // The end at the joint follows the parent in part, so that the skin bends smoothly.
      const shared = !atTip && bone.parent ? 0.25 : 0;
      const joints = [joint, shared ? nodes.get(bone.parent) : 0, 0, 0];
      const weights = [1 - shared, shared, 0, 0];
      return { position: add(model.origin(joint), place), normal, joints, weights };
    }),
  );
  const clay = { baseColorFactor: [0.8, 0.45, 0.25, 1], metallicFactor: 0 };
  const mesh = model.mesh({
    positions: vertices.map(({ position }) => position),
    normals: vertices.map(({ normal }) => normal),
    joints: vertices.map(({ joints }) => joints),
    weights: vertices.map(({ weights }) => weights),
    indices: BONES.flatMap((_, joint) => capsuleIndices(joint * RINGS * AROUND)),
    material: model.add('materials', { name: 'Clay', pbrMetallicRoughness: clay }),
  });
  model.node({ name: 'Figure', mesh, skin: model.skin([...nodes.values()]) });
}
